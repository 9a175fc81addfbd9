"""SIMD versions of the hottest functions in `engine.bits`, which documents them.

Numba unrolls short loops into one move for each entry, and observations are made of short loops.
"""

import functools
import itertools
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from gopoo_env.engine.bits import seat_seen_at
from gopoo_env.engine.event_rows import SHIFTS
from gopoo_env.engine.record import SEATS

CACHE_LINE = 64
LANES = 16
TILE_ROWS = 5  # of LANES floats each, which AVX2's registers can hold
FUSED = ("contract",)  # lets a multiplication and an addition be one instruction
INT8, INT16, INT32, INT64 = map(ir.IntType, (8, 16, 32, 64))
ZERO = 0x80  # the index for which x86's byte shuffle writes a zero
# In row SEATS * players + seat: all the seats, clockwise from that one.
SEAT_ORDERS = np.array(
    [
        [seat_seen_at(steps, seat, players) % SEATS for steps in range(SEATS)]
        for players, seat in np.ndindex(SEATS + 1, SEATS)
    ],
    np.uint8,
)


def _run(context: Any, builder: Any, array_type: Any, array: Any, at: Any, length: int) -> Any:
    """A pointer to `length` entries of an array, as one vector."""
    vector = ir.VectorType(context.get_data_type(array_type.dtype), length)
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _store(context: Any, builder: Any, target: Any, arguments: Any, values: Any) -> Any:
    """Stores a vector of non-negative integers at arguments[0][arguments[1]:]."""
    length = values.type.count
    pointer = _run(context, builder, target, arguments[0], arguments[1], length)
    wanted = ir.VectorType(context.get_data_type(target.dtype), length)
    widen = builder.uitofp if isinstance(target.dtype, types.Float) else builder.zext
    builder.store(widen(values, wanted), pointer, align=1)
    return context.get_dummy_value()


def _broadcast(builder: Any, word: Any, lanes: Any) -> Any:
    first = builder.insert_element(lanes(None), builder.trunc(word, lanes.element), INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, lanes.count)(None))


def _flags(builder: Any, copies: Any, bits: Iterable[int]) -> Any:
    """For each lane, whether its own bit is set."""
    chosen = builder.and_(copies, copies.type([1 << bit for bit in bits]))
    return builder.icmp_unsigned("!=", chosen, copies.type(None))


@intrinsic(prefer_literal=True)
def copy_run(_: Any, target: Any, at: Any, source: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        run = _run(context, builder, source, arguments[2], INT64(0), length.literal_value)
        return _store(context, builder, target, arguments, builder.load(run, align=1))

    return types.none(target, types.int64, source, length), generate


def _scale(context: Any, builder: Any, signature: Any, arguments: Any, at: Any, count: int) -> Any:
    """Stores `count` entries of source x scale in the target, and returns that instruction."""
    into, counts, factors = (
        _run(context, builder, kind, array, at, count)
        for kind, array in zip(signature.args[:3], arguments, strict=False)
    )
    values = builder.load(counts, align=1)
    if values.type != into.type.pointee:
        values = builder.sitofp(values, into.type.pointee)
    return builder.store(builder.fmul(values, builder.load(factors, align=1)), into, align=1)


@intrinsic(prefer_literal=True)
def scale_run(_: Any, target: Any, source: Any, scale: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        for first in range(0, length.literal_value, LANES):
            count = min(LANES, length.literal_value - first)
            _scale(context, builder, signature, arguments, INT64(first), count)
        return context.get_dummy_value()

    return types.none(target, source, scale, length), generate


@intrinsic
def scale_past_cache(_: Any, target: Any, source: Any, scale: Any, length: Any) -> Any:
    """It needs no fence: another thread reads the result only after an atomic operation."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with cgutils.for_range_slice(builder, INT64(0), arguments[3], INT64(4)) as (first, _):
            store = _scale(context, builder, signature, arguments, first, 4)
            store.align = 16
            store.set_metadata("nontemporal", builder.module.add_metadata([INT32(1)]))
        return context.get_dummy_value()

    return types.none(target, source, scale, types.int64), generate


def _in_tiles(builder: Any, length: Any, size: int, emit: Callable[[Any, int], None]) -> None:
    """Covers range(length) by `emit(first, size)`, and what is left over by `emit(first, 1)`."""
    middle = builder.sub(length, builder.urem(length, INT64(size)))
    for start, end, step in ((INT64(0), middle, size), (middle, length, 1)):
        with cgutils.for_range_slice(builder, start, end, INT64(step)) as (first, _):
            emit(first, step)


@intrinsic
def add_product(_: Any, target: Any, left: Any, row_step: Any, column_step: Any, right: Any) -> Any:
    """Each tile of the target is summed in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        into, factors, by_row, by_column, terms = arguments
        shape = context.make_array(target)(context, builder, into).shape
        height, width = cgutils.unpack_tuple(builder, shape)
        depth = builder.extract_value(context.make_array(right)(context, builder, terms).shape, 0)

        def run(kind: Any, array: Any, row: Any, step: Any, column: Any, lanes: int) -> Any:
            at = builder.add(builder.mul(row, step), column)
            return _run(context, builder, kind, array, at, lanes)

        def add_tile(top: Any, count: int, column: Any, lanes: int) -> None:
            rows = [builder.add(top, INT64(below)) for below in range(count)]
            runs = [run(target, into, row, width, column, lanes) for row in rows]
            totals = [cgutils.alloca_once_value(builder, builder.load(r, align=1)) for r in runs]
            with cgutils.for_range(builder, depth) as loop:
                term = builder.load(run(right, terms, loop.index, width, column, lanes), align=1)
                inner = builder.mul(loop.index, by_column)
                for row, total in zip(rows, totals, strict=True):
                    factor = builder.load(run(left, factors, row, by_row, inner, 1), align=1)
                    copies = builder.shuffle_vector(
                        factor, factor, ir.VectorType(INT32, lanes)(None)
                    )
                    product = builder.fmul(copies, term, flags=FUSED)
                    builder.store(builder.fadd(builder.load(total), product, flags=FUSED), total)
            for total, each in zip(totals, runs, strict=True):
                builder.store(builder.load(total), each, align=1)

        def add_rows(top: Any, count: int) -> None:
            _in_tiles(builder, width, LANES, functools.partial(add_tile, top, count))

        _in_tiles(builder, height, TILE_ROWS, add_rows)
        return context.get_dummy_value()

    return types.none(target, left, types.int64, types.int64, right), generate


@intrinsic(prefer_literal=True)
def spread_bits(_: Any, target: Any, at: Any, bits: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entries = range(length.literal_value)
        octets = builder.bitcast(arguments[2], ir.VectorType(INT8, 8))
        owners = ir.VectorType(INT32, len(entries))([entry // 8 for entry in entries])
        flags = _flags(
            builder,
            builder.shuffle_vector(octets, octets, owners),
            [entry % 8 for entry in entries],
        )
        return _store(context, builder, target, arguments, flags)

    return types.none(target, types.int64, types.int64, length), generate


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _padded_length(length: Any) -> int:
    return -(-length.literal_value // 8) * 8


@intrinsic(prefer_literal=True)
def copy_padded(_: Any, target: Any, at: Any, source: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        run = _run(context, builder, source, arguments[2], INT64(0), _padded_length(length))
        return _store(context, builder, target, arguments, builder.load(run, align=1))

    return types.none(target, types.int64, source, length), generate


@intrinsic(prefer_literal=True)
def flags_padded(_: Any, target: Any, at: Any, source: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        run = _run(context, builder, source, arguments[2], INT64(0), _padded_length(length))
        counts = builder.load(run, align=1)
        flags = builder.icmp_signed(">", counts, counts.type(None))
        return _store(context, builder, target, arguments, flags)

    return types.none(target, types.int64, source, length), generate


def _look_up(builder: Any, name: str, rows: np.ndarray, row: Any) -> Any:
    """One row of a constant lookup table, as a vector."""
    vector = ir.VectorType(ir.IntType(8 * rows.itemsize), rows.shape[-1])
    lookup = builder.module.globals.get(name)
    if lookup is None:
        data = cgutils.make_bytearray(rows.tobytes())
        lookup = cgutils.global_constant(builder.module, name, data)
        lookup.align = CACHE_LINE
    return builder.load(builder.gep(builder.bitcast(lookup, vector.as_pointer()), [row]), align=1)


def _viewpoint(builder: Any, seat: Any, players: Any) -> Any:
    """The index of this seat's row in SEAT_ORDERS."""
    return builder.add(builder.mul(players, INT64(SEATS)), seat)


@intrinsic(prefer_literal=True)
def one_hot_padded(_: Any, target: Any, at: Any, position: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = np.eye(1 + length.literal_value, _padded_length(length), -1, np.int16)
        row = builder.add(arguments[2], INT64(1))
        flags = _look_up(builder, f"one_hot_{length.literal_value}", rows, row)
        return _store(context, builder, target, arguments, flags)

    return types.none(target, types.int64, types.int64, length), generate


@intrinsic
def flag_seated(_: Any, target: Any, at: Any, players: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = _look_up(builder, "seated", np.tri(SEATS + 1, SEATS, -1, np.int16), arguments[2])
        return _store(context, builder, target, arguments, flags)

    return types.none(target, types.int64, types.int64), generate


@intrinsic
def flag_seat(_: Any, target: Any, at: Any, other: Any, seat: Any, players: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        others = np.arange(-1, SEATS)[:, None]
        rows = (SEAT_ORDERS[:, None] == others).astype(np.int16)
        first = builder.mul(_viewpoint(builder, *arguments[3:]), INT64(len(others)))
        row = builder.add(first, builder.add(arguments[2], INT64(1)))
        return _store(context, builder, target, arguments, _look_up(builder, "seat", rows, row))

    return types.none(target, types.int64, types.int64, types.int64, types.int64), generate


@intrinsic(prefer_literal=True)
def rows_by_seat_padded(
    _: Any, target: Any, at: Any, source: Any, seat: Any, players: Any, length: Any
) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        each, viewpoint = length.literal_value, _viewpoint(builder, *arguments[3:5])
        for steps in range(SEATS):
            starts = each * SEAT_ORDERS[:, steps, None]
            start = _look_up(builder, f"row_{each}_{steps}", starts, viewpoint)
            start = builder.zext(builder.extract_element(start, INT32(0)), INT64)
            run = _run(context, builder, source, arguments[2], start, _padded_length(length))
            place = [arguments[0], builder.add(arguments[1], INT64(each * steps))]
            _store(context, builder, target, place, builder.load(run, align=1))
        return context.get_dummy_value()

    return types.none(target, types.int64, source, types.int64, types.int64, length), generate


def _by_seat(context: Any, builder: Any, source: Any, arguments: Any, steps: list[int]) -> Any:
    """The entries of arguments[2] for the seats `steps` clockwise from the observer, as int16."""
    width = source.dtype.bitwidth // 8
    entries = builder.load(_run(context, builder, source, arguments[2], INT64(0), SEATS), align=1)
    entries = builder.bitcast(entries, ir.VectorType(INT8, SEATS * width))
    spread = [byte % (SEATS * width) for byte in range(16)]
    entries = builder.shuffle_vector(entries, entries, ir.VectorType(INT32, 16)(spread))
    # For each byte of the result, the index of its source byte, or ZERO.
    picks = np.full((len(SEAT_ORDERS), 8, 2), ZERO, np.uint8)
    picks[:, : len(steps), :width] = width * SEAT_ORDERS[:, steps, None] + np.arange(width)
    name, viewpoint = (
        f"picks_{width}_{''.join(map(str, steps))}",
        _viewpoint(builder, *arguments[3:5]),
    )
    chosen = _look_up(builder, name, picks.reshape(-1, 16), viewpoint)
    kind = ir.FunctionType(chosen.type, [chosen.type] * 2)
    shuffle = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.ssse3.pshuf.b.128")
    eight = builder.bitcast(builder.call(shuffle, [entries, chosen]), ir.VectorType(INT16, 8))
    return builder.shuffle_vector(
        eight, eight, ir.VectorType(INT32, len(steps))([*range(len(steps))])
    )


@intrinsic
def copy_by_seat(_: Any, target: Any, at: Any, source: Any, seat: Any, players: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rotated = _by_seat(context, builder, source, arguments, [*range(SEATS)])
        return _store(context, builder, target, arguments, rotated)

    return types.none(target, types.int64, source, types.int64, types.int64), generate


@intrinsic(prefer_literal=True)
def spread_by_seat(
    _: Any, target: Any, at: Any, source: Any, seat: Any, players: Any, length: Any
) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        each = length.literal_value
        for first in range(0, SEATS * each, 8):
            entries = range(first, min(first + 8, SEATS * each))
            copies = _by_seat(context, builder, source, arguments, [n // each for n in entries])
            flags = _flags(builder, copies, [n % each for n in entries])
            place = [arguments[0], builder.add(arguments[1], INT64(first))]
            _store(context, builder, target, place, flags)
        return context.get_dummy_value()

    return types.none(target, types.int64, source, types.int64, types.int64, length), generate


@intrinsic
def run_at(_: Any, array: Any, at: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        run = context.make_array(array)(context, builder, arguments[0])
        run.data = builder.gep(run.data, [arguments[1]])
        run.nitems, run.shape = arguments[2], cgutils.pack_array(builder, [arguments[2]])
        return impl_ret_borrowed(context, builder, array, run._getvalue())

    return array(array, types.int64, types.int64), generate


@intrinsic
def nth_bit(_: Any, bits: Any, n: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(INT64, [INT64, INT64])
        deposit = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
        lone_bit = builder.call(deposit, [builder.shl(INT64(1), arguments[1]), arguments[0]])
        return builder.cttz(lone_bit, ir.IntType(1)(0))

    return types.int64(types.int64, types.int64), generate


@intrinsic(prefer_literal=True)
def prefetch(_: Any, row: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, INT32, INT32, INT32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        data = builder.bitcast(
            context.make_array(row)(context, builder, arguments[0]).data, pointer
        )
        for offset in range(0, length.literal_value * row.dtype.bitwidth // 8, CACHE_LINE):
            for_writing, keep_close, is_data = INT32(1), INT32(3), INT32(1)
            builder.call(
                fetch, [builder.gep(data, [INT64(offset)]), for_writing, keep_close, is_data]
            )
        return context.get_dummy_value()

    return types.none(row, length), generate


@intrinsic
def opaque_index(_: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        same = builder.asm(ir.FunctionType(INT64, [INT64]), "", "=r,0", arguments, False)
        builder.assume(builder.icmp_signed(">=", same, INT64(0)))
        return same

    return types.int64(types.int64), generate


@intrinsic
def unpack_entry(_: Any, entry: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        columns = list(itertools.pairwise(SHIFTS))
        lanes = ir.VectorType(INT32, len(columns))
        copies = _broadcast(builder, arguments[0], lanes)
        shifted = builder.lshr(copies, lanes([start for start, _ in columns]))
        values = builder.and_(shifted, lanes([(1 << end - start) - 1 for start, end in columns]))
        if row.dtype.bitwidth < INT32.width:
            values = builder.trunc(
                values, ir.VectorType(ir.IntType(row.dtype.bitwidth), len(columns))
            )
        return _store(context, builder, row, [arguments[1], INT64(0)], values)

    return types.none(types.int64, row), generate


def simd_rules() -> dict[str, Any]:
    """The substitutes that this CPU can run, by the name of the rule that each replaces."""
    rules: list[Any] = [copy_run, scale_run, spread_bits, copy_padded, flags_padded, one_hot_padded]
    rules += [rows_by_seat_padded, flag_seat, flag_seated, run_at, scale_past_cache, add_product]
    rules += [count_bits, prefetch, opaque_index, unpack_entry]
    _, cpu, features = cpu_target.target_context.codegen().magic_tuple()
    if "+ssse3" in features.split(","):
        rules += [copy_by_seat, spread_by_seat]
    if "+bmi2" in features.split(",") and cpu not in ("znver1", "znver2"):  # their pdep is slow
        rules.append(nth_bit)
    return {rule.__name__: rule for rule in rules} if sys.byteorder == "little" else {}
