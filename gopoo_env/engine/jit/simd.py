"""CPU versions of the hottest rules in `bits`, as vector instructions.

Numba unrolls short loops into one move for each entry, and observations are made of short loops.
"""

import sys
from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from gopoo_env.engine.record import SEATS

CACHE_LINE = 64
LANES = 16
INT32, INT64 = ir.IntType(32), ir.IntType(64)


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


@intrinsic(prefer_literal=True)
def scale_run(_: Any, target: Any, source: Any, scale: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        for first in range(0, length.literal_value, LANES):
            count = min(LANES, length.literal_value - first)
            into, counts, factors = (
                _run(context, builder, kind, array, INT64(first), count)
                for kind, array in zip(signature.args[:3], arguments, strict=False)
            )
            values = builder.load(counts, align=1)
            if not isinstance(source.dtype, types.Float):
                values = builder.sitofp(values, into.type.pointee)
            builder.store(builder.fmul(values, builder.load(factors, align=1)), into, align=1)
        return context.get_dummy_value()

    return types.none(target, source, scale, length), generate


@intrinsic(prefer_literal=True)
def spread_bits(_: Any, target: Any, at: Any, bits: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = length.literal_value
        lane = ir.IntType(8 if count <= 8 else 16 if count <= 16 else 32)
        lanes = ir.VectorType(lane, count)
        first = builder.insert_element(lanes(None), builder.trunc(arguments[2], lane), INT32(0))
        copies = builder.shuffle_vector(first, first, ir.VectorType(INT32, count)(None))
        return _store(context, builder, target, arguments, _flags(builder, copies, range(count)))

    return types.none(target, types.int64, types.int64, length), generate


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _turned(context: Any, builder: Any, source: Any, arguments: Any) -> Any:
    """The four entries of arguments[2] as one integer, rotated to start at a seat."""
    width = source.dtype.bitwidth
    whole = ir.IntType(SEATS * width)
    pointer = _run(context, builder, source, arguments[2], INT64(0), SEATS)
    entries = builder.bitcast(builder.load(pointer, align=1), whole)
    seat, players = (builder.mul(builder.trunc(n, whole), whole(width)) for n in arguments[3:5])
    # Shifting by a whole word is undefined, so the wrapped part is moved in two steps.
    almost = builder.sub(builder.sub(players, seat), whole(1))
    wrapped = builder.shl(builder.shl(entries, whole(1)), almost)
    seated = builder.lshr(whole(-1), builder.sub(whole(whole.width), players))
    turned = builder.and_(builder.or_(builder.lshr(entries, seat), wrapped), seated)
    return builder.bitcast(turned, pointer.type.pointee)


@intrinsic
def copy_by_seat(_: Any, target: Any, at: Any, source: Any, seat: Any, players: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        turned = _turned(context, builder, source, arguments)
        return _store(context, builder, target, arguments, turned)

    return types.none(target, types.int64, source, types.int64, types.int64), generate


@intrinsic(prefer_literal=True)
def spread_by_seat(
    _: Any, target: Any, at: Any, source: Any, seat: Any, players: Any, length: Any
) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        turned, each = _turned(context, builder, source, arguments), length.literal_value
        owners = ir.VectorType(INT32, SEATS * each)([n // each for n in range(SEATS * each)])
        copies = builder.shuffle_vector(turned, turned, owners)
        flags = _flags(builder, copies, list(range(each)) * SEATS)
        return _store(context, builder, target, arguments, flags)

    return types.none(target, types.int64, source, types.int64, types.int64, length), generate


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
def fresh_index(_: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        same = builder.asm(ir.FunctionType(INT64, [INT64]), "", "=r,0", arguments, False)
        builder.assume(builder.icmp_signed(">=", same, INT64(0)))
        return same

    return types.int64(types.int64), generate


def simd_rules() -> dict[str, Any]:
    """The substitutes that this CPU can run, by the name of the rule that each replaces."""
    rules: list[Any] = [copy_run, scale_run, spread_bits, copy_by_seat, spread_by_seat]
    rules += [count_bits, prefetch, fresh_index]
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    if "+bmi2" in features.split(","):
        rules.append(nth_bit)
    return {rule.__name__: rule for rule in rules} if sys.byteorder == "little" else {}
