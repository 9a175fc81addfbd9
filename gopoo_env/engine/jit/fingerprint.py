"""A hash of the exact code that a kernel would compile: the key of the disk cache.

It is taken from the loaded functions, not their files: a file may be edited between its import
and the compilation, and the old rules would then be cached as the new ones.
"""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(*values: Any) -> str:
    """A hash of these values, and of every function and constant that they refer to."""
    return hashlib.sha256(repr(list(_describe(values, (), []))).encode()).hexdigest()[:16]


def _describe(value: Any, names: tuple[str, ...], visited: list[Any]) -> Iterator[Any]:
    """`names` are those used by the referring code, which limits what it reads from a module."""
    if isinstance(value, FunctionType):
        if value in visited:
            yield visited.index(value)
        else:
            visited.append(value)
            yield from _describe_code(value.__code__, value.__globals__, visited)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if value.__name__.startswith("gopoo_env"):
            yield from _describe_named(names, vars(value), visited)
    elif isinstance(value, tuple):
        yield len(value)
        for item in value:
            yield from _describe(item, names, visited)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    else:
        yield type(value).__name__, repr(value)


def _describe_code(code: CodeType, scope: dict[str, Any], visited: list[Any]) -> Iterator[Any]:
    yield code.co_code, code.co_names, code.co_varnames
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _describe_code(constant, scope, visited)
        else:
            yield repr(constant)
    yield from _describe_named(code.co_names, scope, visited)


def _describe_named(
    names: tuple[str, ...], scope: dict[str, Any], visited: list[Any]
) -> Iterator[Any]:
    for name in names:
        if name in scope:
            yield from _describe(scope[name], names, visited)
