"""Patches what numba-cuda-mlir would compile differently from Numba. Importing it applies them."""

import functools
import itertools
import operator
from typing import Any

from numba_cuda_mlir import extending, types
from numba_cuda_mlir._mlir import ir
from numba_cuda_mlir._mlir.dialects import arith, builtin, func, llvm
from numba_cuda_mlir._mlir.extras import types as mlir_types
from numba_cuda_mlir.lowering import record
from numba_cuda_mlir.lowering_utilities import (
    convert,
    get_or_insert_function,
    memref_descriptor_type,
)


@extending.lower_builtin(operator.getitem, types.NestedArray, types.Integer)
def _entry_or_row(builder: Any, target: Any, arguments: Any, keywords: Any) -> None:
    """Makes `state["hand"][seat]` a row. The compiler's own code loads only its first entry."""
    field = builder.get_numba_type(arguments[0].name)
    if field.ndim == 1:
        record.lower_nested_array_getitem_int(builder, target, arguments, keywords)
        return
    _, length = field.shape
    int64 = mlir_types.i64()
    index = convert(builder.load_var(arguments[1]), int64)
    start = record._compute_nested_array_elem_ptr(
        builder, builder.load_var(arguments[0]), field, [index]
    )
    zero, size, one = (arith.constant(int64, number) for number in (0, length, 1))
    row = llvm.UndefOp(memref_descriptor_type(1)).result
    for place, value in ([0], start), ([1], start), ([2], zero), ([3, 0], size), ([4, 0], one):
        row = llvm.insertvalue(row, value, place)
    row_type = builder.get_mlir_type(builder.get_numba_type(target.name))
    builder.store_var(target, builtin.unrealized_conversion_cast([row_type], [row]))


@extending.lower_builtin(operator.neg, types.Integer)
def _negate(builder: Any, target: Any, arguments: Any, keywords: Any) -> None:
    """Widens first. The compiler's own code loses the sign, so that -int8(1) is 255."""
    signed = builder.get_numba_type(arguments[0].name).signed
    wide = builder.get_mlir_type(builder.get_numba_type(target.name))
    value = convert(builder.load_var(arguments[0]), wide, signed=signed)
    builder.store_var(target, arith.subi(arith.constant(wide, 0), value))


def _add_unfused(sign: int, builder: Any, target: Any, arguments: Any, keywords: Any) -> None:
    """Prevents fused multiply-add, which rounds unlike the CPU and could change a bot's action."""
    real = builder.get_mlir_type(builder.get_numba_type(target.name))
    left, right = (
        convert(
            builder.load_var(argument),
            real,
            signed=getattr(builder.get_numba_type(argument.name), "signed", False),
        )
        for argument in arguments
    )
    name = "__nv_dadd_rn" if real.width == 64 else "__nv_fadd_rn"
    signature = ir.FunctionType.get([real, real], [real])
    get_or_insert_function(name, signature, builder.mlir_gpu_module)
    operands = [left, right if sign > 0 else arith.negf(right)]
    builder.store_var(target, func.call([real], name, operands))


SIGNS = {operator.add: 1, operator.iadd: 1, operator.sub: -1, operator.isub: -1}
for _operation, _sign in SIGNS.items():
    for _pair in itertools.product((types.Float, types.Integer, types.Boolean), repeat=2):
        if types.Float in _pair:
            extending.lower_builtin(_operation, *_pair)(functools.partial(_add_unfused, _sign))
extending.refresh_registries()
