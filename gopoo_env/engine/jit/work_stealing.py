"""The threaded `parallel_for`: work stealing through shared memory, without the GIL.

A step of a batch is too short to wake a thread for, so helper threads spin in `serve` between
steps. The caller posts a job in the work queue and assigns each thread a range of chunks. A thread
that has finished its own steals the others', so the caller never waits for a sleeping helper. A
thread reads the job only after claiming a chunk, and the job stays posted until all are done.
"""

# mypy: disable-error-code="call-arg"
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

WORK, JOB, COUNT, CHUNK, DONE = range(5)  # columns of the work queue's first row
UNCLAIMED, END = range(2)  # columns of a thread's row: chunks left, and the end of its range

_SIGNATURE = (types.int64,) * 4  # first, end, thread, the job's address
_helper = register_jitable(_nrt=False, error_model="numpy")


def _word(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(row.data, [arguments[1]])


@intrinsic
def _load(_: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_word(context, builder, signature, arguments), "acquire", 8)

    return types.int64(row, types.int64), generate


def _atomic(operation: str) -> Any:
    """An atomic operation on one int64 of the work queue, which returns the old value."""

    def typed(_: Any, row: Any, column: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            word = _word(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, word, arguments[2], "acq_rel")

        return types.int64(row, types.int64, types.int64), generate

    return intrinsic(typed)


_add, _exchange = _atomic("add"), _atomic("xchg")


@intrinsic
def _call(_: Any, work: Any, first: Any, end: Any, thread: Any, job: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = context.call_conv.get_function_type(types.none, _SIGNATURE)
        function = builder.inttoptr(arguments[0], kind.as_pointer())
        context.call_conv.call_function(builder, function, types.none, _SIGNATURE, arguments[1:])
        return context.get_dummy_value()

    return types.none(types.int64, *_SIGNATURE), generate


@_helper
def _run_chunks(work_queue: np.ndarray, thread: int) -> int:
    """Runs chunks until none is unclaimed, and returns how many it ran."""
    header, threads, done, turn = work_queue[0], len(work_queue) - 1, 0, 0
    while turn < threads:
        owner = thread + turn
        share = work_queue[1 + (owner - threads if owner >= threads else owner)]
        left = _add(share, UNCLAIMED, -1) if _load(share, UNCLAIMED) > 0 else 0
        if left > 0:
            first = (share[END] - left) * header[CHUNK]
            _call(
                header[WORK], first, min(first + header[CHUNK], header[COUNT]), thread, header[JOB]
            )
            done += 1
        # A thread's own chunks always come first, as those envs are in its core's cache.
        turn = 0 if left > 0 else turn + 1
    if done:
        _add(header, DONE, done)
    return done


@_helper
def _post(work_queue: np.ndarray, work: int, job: int, count: int, chunk: int) -> None:
    header, threads, chunks = work_queue[0], len(work_queue) - 1, (count + chunk - 1) // chunk
    if threads == 1 or chunks == 1:
        _call(work, 0, count, 0, job)
        return
    header[WORK], header[JOB], header[COUNT], header[CHUNK], header[DONE] = (
        work,
        job,
        count,
        chunk,
        0,
    )
    for thread in range(threads - 1, -1, -1):  # the caller's range last, or a helper would steal it
        first, end = chunks * thread // threads, chunks * (thread + 1) // threads
        work_queue[1 + thread, END] = end
        _exchange(work_queue[1 + thread], UNCLAIMED, end - first)
    _run_chunks(work_queue, 0)
    while _load(header, DONE) < chunks:
        pass


@intrinsic
def parallel_for(typing: Any, work_queue: Any, work: Any, count: Any, chunk: Any, job: Any) -> Any:
    """Posts two addresses: the job's, on the stack, and that of a function that calls `work`."""
    working = work.get_call_type(typing, (*_SIGNATURE[:3], job), {})
    post = typing.resolve_value_type(_post)
    posting = post.get_call_type(typing, (work_queue, *_SIGNATURE), {})

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            place = builder.alloca(arguments[4].type)
        builder.store(arguments[4], place)

        convention, module = context.call_conv, builder.module
        kind = convention.get_function_type(types.none, _SIGNATURE)
        entry = ir.Function(module, kind, module.get_unique_name("shared_work"))
        entry.linkage = "internal"
        inner = ir.IRBuilder(entry.append_basic_block())
        *bounds, address = convention.get_arguments(entry)
        posted = inner.load(inner.inttoptr(address, place.type))
        context.get_function(work, working)(inner, [*bounds, posted])
        convention.return_native_none(inner)

        addresses = [builder.ptrtoint(pointer, address.type) for pointer in (entry, place)]
        return context.get_function(post, posting)(
            builder, [arguments[0], *addresses, *arguments[2:4]]
        )

    return types.none(work_queue, work, types.int64, types.int64, job), generate


def serve(work_queue: np.ndarray, thread: int, polls: int) -> int:
    """A helper thread's loop. After `polls` idle polls in a row, returns how many chunks it ran."""
    left, chunks = polls, 0
    while left:
        done = _run_chunks(work_queue, thread)
        left, chunks = polls if done else left - 1, chunks + done
    return chunks
