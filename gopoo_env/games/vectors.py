"""CPU versions of the hottest rules in `bits`, as vector instructions.

Numba unrolls short loops into one move for each entry, and observations are made of short loops.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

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


@intrinsic(prefer_literal=True)
def copy_run(_: Any, target: Any, at: Any, source: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        run = _run(context, builder, source, arguments[2], INT64(0), length.literal_value)
        return _store(context, builder, target, arguments, builder.load(run, align=1))

    return types.none(target, types.int64, source, length), generate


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
        chosen = builder.and_(copies, lanes([1 << bit for bit in range(count)]))
        flags = builder.icmp_unsigned("!=", chosen, lanes(None))
        return _store(context, builder, target, arguments, flags)

    return types.none(target, types.int64, types.int64, length), generate


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


VECTOR_RULES = {"copy_run": copy_run, "spread_bits": spread_bits, "count_bits": count_bits}
