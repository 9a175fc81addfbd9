"""Decorators that mark functions for compilation. They stay plain Python until `linker` runs."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

Counts = Any  # a small NumPy array of integers, such as an observation before scaling


def rule(function: Function) -> Function:
    """Marks a function that runs compiled: no allocation, no lists, no exceptions."""
    function.__dict__["mark"] = "rule"
    return function


def supplied(function: Function) -> Function:
    """Marks a declaration that each game replaces with its own rule of the same name."""
    function.__dict__["mark"] = "supplied"
    return function
