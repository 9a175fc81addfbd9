"""Compiled versions of the functions in `engine.objects`, which documents them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

OBJECT, INT = types.Object(object), types.int64


def _intrinsic(signature: Any, generate: Callable[..., Any]) -> Any:
    """`generate(python, *arguments)` emits the code. `python` is Numba's wrapper of the C API."""

    def lower(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values = cgutils.unpack_tuple(builder, arguments[0], len(signature.args))
        result = generate(context.get_python_api(builder), *values)
        return context.get_dummy_value() if result is None else result

    def typed(_: Any, *arguments: Any) -> Any:
        return signature.return_type(types.StarArgTuple(signature.args)), lower

    return intrinsic(typed)


def _call(python: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Calls a C function that Numba does not wrap."""
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(python.builder.module, kind, name)
    return python.builder.call(function, arguments)


def _checked(python: Any, made: Any) -> Any:
    """Raises Python's MemoryError if the object could not be made."""
    with cgutils.if_unlikely(python.builder, cgutils.is_null(python.builder, made)):
        python.context.call_conv.return_exc(python.builder)
    return made


def _small_int(python: Any, value: Any) -> Any:
    builder = python.builder
    number = cgutils.alloca_once_value(builder, python.longlong(-1))
    kind = python.get_type(value)
    with builder.if_then(builder.icmp_unsigned("==", kind, python.get_c_object("PyLong_Type"))):
        overflow = cgutils.alloca_once(builder, cgutils.int32_t)
        found = _call(python, "PyLong_AsLongLongAndOverflow", python.longlong, value, overflow)
        with builder.if_then(builder.icmp_unsigned("<", found, found.type(256))):
            builder.store(found, number)
    return builder.load(number)


def _new_array(element: type[np.generic]) -> Any:
    dtype = np.dtype(element)
    array = types.Array(from_dtype(dtype), 1, "C")
    both = types.Tuple([OBJECT, array])

    def generate(python: Any, length: Any) -> Any:
        builder, number = python.builder, cgutils.int32_t
        shape = cgutils.alloca_once_value(builder, length)
        no_strides, no_data = shape.type(None), cgutils.voidptr_t(None)
        arguments = [number(1), shape, no_strides, no_data, number(dtype.num), number(0)]
        made = _checked(python, _call(python, "numba_ndarray_new", python.pyobj, *arguments))
        written = python.to_native_value(array, made).value
        return python.context.make_tuple(builder, both, [made, written])

    return _intrinsic(both(INT), generate)


def _new_pair(python: Any, *items: Any) -> Any:
    pair = _checked(python, python.tuple_new(len(items)))
    for index, item in enumerate(items):
        python.tuple_setitem(pair, index, item)  # which takes over the reference
    return pair


def _tuple_item(python: Any, values: Any, index: Any) -> Any:
    return _call(python, "PyTuple_GetItem", python.pyobj, values, index)


def _set_item(python: Any, numbers: Any, index: Any, number: Any) -> None:
    python.list_setitem(numbers, index, _checked(python, python.long_from_longlong(number)))


def _state_in(dtype: np.dtype) -> Any:
    state = from_dtype(dtype)

    def generate(python: Any, record: Any) -> Any:
        builder, kind = python.builder, python.context.get_value_type(state)
        size = _call(python, "PyByteArray_Size", python.py_ssize_t, record)
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", size, size.type(state.size))):
            problem = f"a game's record has {state.size} bytes, and this one is damaged"
            python.context.call_conv.return_user_exc(builder, ValueError, (problem,))
        return _call(python, "PyByteArray_AsString", kind, record)

    return _intrinsic(state(OBJECT), generate)


def object_rules(dtype: np.dtype) -> dict[str, Any]:
    """By name, for a game whose records have this dtype."""
    return {
        "state_in": _state_in(dtype),
        "small_int": _intrinsic(INT(OBJECT), _small_int),
        "tuple_length": _intrinsic(INT(OBJECT), lambda python, values: python.tuple_size(values)),
        "tuple_item": _intrinsic(OBJECT(OBJECT, INT), _tuple_item),
        "new_floats": _new_array(np.float32),
        "new_bytes": _new_array(np.int8),
        "new_pair": _intrinsic(OBJECT(OBJECT, OBJECT), _new_pair),
        "new_list": _intrinsic(OBJECT(INT), lambda python, n: _checked(python, python.list_new(n))),
        "set_item": _intrinsic(types.none(OBJECT, INT, INT), _set_item),
        "new_none": _intrinsic(OBJECT(), lambda python: python.make_none()),
    }
