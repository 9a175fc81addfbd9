"""Turns NumPy code into ONNX by running it, so the features and networks are written only once.

A `Traced` array implements NumPy's protocols. Each operation adds nodes to a graph, and is also
done on an example, from which NumPy itself gives the shape and type. It knows only the operations
that our networks use, and any other raises a TypeError. Slices are copies, not views.

Where NumPy would use float64, the graph uses float32: runtimes on the web and on phones lack it.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from gopoo_env.onnx.graph import ROWS, Graph, element_type, follows_batch

OPERATORS = {
    **{"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "negative": "Neg"},
    **{"maximum": "Max", "minimum": "Min", "matmul": "MatMul", "rint": "Round"},
    **{"exp": "Exp", "log": "Log", "tanh": "Tanh"},
    **{"equal": "Equal", "greater": "Greater", "less": "Less"},
    **{"greater_equal": "GreaterOrEqual", "less_equal": "LessOrEqual"},
    **{"bitwise_and": "And", "bitwise_or": "Or", "invert": "Not"},
}
END = 2**62


class Traced(NDArrayOperatorsMixin):
    def __init__(self, graph: Graph, name: str, example: Any) -> None:
        self.graph, self.name, self.example = graph, name, _narrowed(example)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.example.shape

    @property
    def T(self) -> "Traced":
        return self.apply("Transpose", self.example.T)

    def __len__(self) -> int:
        return len(self.example)

    def __iter__(self) -> Iterator["Traced"]:
        if follows_batch(len(self)):
            raise TypeError("a loop over the batch cannot be traced")
        return (self[at] for at in range(len(self)))

    def __bool__(self) -> bool:
        raise TypeError("a branch on a value cannot be traced")

    def __array__(self, *arguments: Any, **keywords: Any) -> np.ndarray:
        raise TypeError("a traced array has no values")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        out = keywords.pop("out", None)
        if method != "__call__" or ufunc.__name__ not in OPERATORS or keywords:
            return NotImplemented
        examples = [*map(_example, inputs)]
        example = ufunc(*examples)
        dtype = np.result_type(*examples) if example.dtype == bool else example.dtype
        operands = [self.lifted(each, dtype) for each in inputs]
        result = operands[0].apply(OPERATORS[ufunc.__name__], example, *operands[1:])
        if ufunc is np.subtract and getattr(inputs[1], "dtype", None) == np.float64:
            # Also subtract what rounding took from the constant. If it is a normaliser's mean, a
            # tiny standard deviation would magnify that error up to 10,000 times.
            result = result - _narrowed(inputs[1] - _narrowed(inputs[1]))
        return out[0].become(result) if out else result

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function not in FUNCTIONS:
            return NotImplemented
        return FUNCTIONS[function](self, *arguments, **keywords)

    def __getitem__(self, key: Any) -> "Traced":
        key = key if isinstance(key, tuple) else (key,)
        example = self.example[tuple(map(_example, key))]
        arrays = [part for part in key if isinstance(part, Traced | np.ndarray | list)]
        if len(arrays) > 1:
            zeros = 0 * sum(map(self.lifted, key))  # which gives them all one shape
            return self.apply("GatherND", example, _stack(self, [k + zeros for k in key], -1))
        result, axis = self, 0
        for part in key:
            step = result.example[(*[slice(None)] * axis, _example(part))]
            if part is None:
                result = result.apply("Unsqueeze", step, [axis])
            elif not isinstance(part, slice):
                result = result.apply("Gather", step, self.lifted(part, np.int64), axis=axis)
            elif part != slice(None):
                stop = END if part.stop is None else part.stop
                result = result.apply("Slice", step, [part.start or 0], [stop], [axis])
            axis += np.ndim(_example(part)) if part is not None and type(part) is not slice else 1
        if result.shape != example.shape:
            raise TypeError(f"the index {key} cannot be traced")
        return result

    def __setitem__(self, key: tuple[slice, slice], values: "Traced") -> None:
        """Supports only `array[:, start:stop] = values`."""
        _, columns = key
        self.become(
            _concatenate(self, [self[:, : columns.start], values, self[:, columns.stop :]], 1)
        )

    def astype(self, dtype: Any) -> "Traced":
        example = _narrowed(self.example.astype(dtype, copy=False))
        if example.dtype == self.example.dtype:
            return self
        return self.apply("Cast", example, to=element_type(example.dtype))

    def reshape(self, *shape: int) -> "Traced":
        example = self.example.reshape(shape)
        return self.apply(
            "Reshape", example, [-1 if follows_batch(n) else n for n in example.shape]
        )

    def ravel(self) -> "Traced":
        return self.reshape(-1)

    def sum(self, axis: int) -> "Traced":
        example = self.example.sum(axis)
        return self.astype(example.dtype).apply("ReduceSum", example, [axis], keepdims=0)

    def max(self, axis: int) -> "Traced":
        return self.apply("ReduceMax", self.example.max(axis), axes=[axis], keepdims=0)

    def argmax(self, axis: int) -> "Traced":
        return self.apply("ArgMax", self.example.argmax(axis), axis=axis, keepdims=0)

    def clip(self, low: Any, high: Any = None) -> Any:
        raised = np.maximum(self, low)
        return raised if high is None else np.minimum(raised, high)

    def take(self, indices: "Traced", axis: int) -> "Traced":
        return self[(*[slice(None)] * axis, indices)]

    def apply(self, operator: str, example: Any, *others: Any, **attributes: Any) -> "Traced":
        """An ONNX operator on this and `others`, whose result is like `example`."""
        inputs = [other.name if isinstance(other, Traced) else other for other in others]
        name = self.graph.node(operator, self.name, *inputs, **attributes)
        return Traced(self.graph, name, example)

    def lifted(self, values: Any, dtype: Any = None) -> "Traced":
        """Converts any array or number to a `Traced` in this graph."""
        if isinstance(values, Traced):
            return values if dtype is None else values.astype(dtype)
        values = _narrowed(np.asarray(values, dtype))
        if any(map(follows_batch, values.shape)):
            raise TypeError(f"a size that is a multiple of {ROWS} cannot be traced")
        return Traced(self.graph, self.graph.constant(values), values)

    def become(self, other: "Traced") -> "Traced":
        other = other.astype(self.example.dtype)
        self.name, self.example = other.name, other.example
        return self


def traced_input(graph: Graph, name: str, dtype: Any, *row: int | str) -> Traced:
    """Adds a graph input: a batch of rows of this shape. A string names a dynamic axis."""
    graph.add_input(name, dtype, ["batch", *row])
    return Traced(
        graph, name, np.zeros([ROWS, *(n if isinstance(n, int) else 2 for n in row)], dtype)
    )


def _narrowed(values: Any) -> np.ndarray:
    array = np.asarray(values)
    return array.astype(np.float32) if array.dtype == np.float64 else array


def _example(value: Any) -> Any:
    return value.example if isinstance(value, Traced) else value


# NumPy's functions. Each is first given the array that NumPy dispatched on.


def _arange(like: Traced, *limits: int, dtype: Any = None) -> Traced:
    example = np.arange(*limits, dtype=dtype)
    if limits != (ROWS,):
        return like.lifted(example)
    return Traced(like.graph, like.graph.node("Range", 0, like.graph.batch_size(), 1), example)


def _concatenate(like: Traced, arrays: Any, axis: int = 0, **casting: Any) -> Traced:
    example = np.concatenate([*map(_example, arrays)], axis, **casting)
    first, *rest = (like.lifted(array, example.dtype) for array in arrays)
    return first.apply("Concat", example, *rest, axis=axis)


def _stack(like: Traced, arrays: Any, axis: int = 0, **casting: Any) -> Traced:
    raised = [a.apply("Unsqueeze", np.expand_dims(a.example, axis), [axis]) for a in arrays]
    return _concatenate(like, raised, axis, **casting)


def _where(like: Traced, condition: Traced, one: Any, other: Any) -> Traced:
    example = np.where(*map(_example, (condition, one, other)))
    return condition.apply("Where", example, *(like.lifted(x, example.dtype) for x in (one, other)))


def _argsort(like: Traced, array: Traced, axis: int) -> Traced:
    example = np.argsort(array.example, axis)
    return array.apply("TopK", example, [array.shape[axis]], results=2, axis=axis, largest=0)


def _tile(like: Traced, row: Traced, repeats: tuple[int, int]) -> Traced:
    if repeats != (ROWS, 1):
        raise TypeError("only tiling one row over the batch can be traced")
    return 0 * _arange(like, ROWS)[:, None] + row


def _pad(like: Traced, array: Traced, widths: Any) -> Traced:
    return array.apply("Pad", np.pad(array.example, widths), np.transpose(widths).ravel())


FUNCTIONS: dict[Any, Callable[..., Traced]] = {
    np.arange: _arange,
    np.argsort: _argsort,
    np.asarray: Traced.lifted,
    np.ascontiguousarray: Traced.lifted,
    np.clip: lambda like, array, low, high: array.clip(low, high),
    np.concatenate: _concatenate,
    np.pad: _pad,
    np.stack: _stack,
    np.tile: _tile,
    np.where: _where,
}
