"""A shorter way through Numba's compiler for rules, which halves the wait of a first run.

Numba optimises every function and makes machine code of it, and then does both again in each
caller. A rule only ever runs inlined in a kernel, so here it stops at unoptimised LLVM IR.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import intrinsic

# Passes for what no rule contains: `with`, closures, exceptions and expressions on whole arrays.
SKIPPED_PASSES = {
    *("with_lifting", "inline_closure_likes", "make_function_op_code_to_jit_function"),
    *("rewrite_dynamic_raises", "nopython_rewrites", "inline_inlinables"),
}


class _NoEngine:
    def set_env(self, name: str, environment: Any) -> None:
        """Only code that makes Python objects reads its environment."""


class _RuleLibrary(JITCodeLibrary):
    """LLVM IR for a kernel to link in."""

    codegen: Any = _NoEngine()

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0  # as for any function that Python cannot call


class RuleCompiler(Compiler):
    def define_pipelines(self) -> list[Any]:
        self.state.library = _RuleLibrary(self.state.targetctx.codegen(), "rule")
        (pipeline,) = super().define_pipelines()
        pipeline.passes[:] = [p for p in pipeline.passes if p[0].name() not in SKIPPED_PASSES]
        return [pipeline]


# Numba compiles a function of its own for each of these built-ins, and each type of argument.


@intrinsic
def _int(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[0], number, signature.return_type)

    return (number if number == types.uint64 else types.int64)(number), generate


def _extreme(is_better: Callable[[Any, Any], Any]) -> Any:
    def typed(typing: Any, one: Any, other: Any) -> Any:
        common = typing.unify_types(one, other)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            compare = context.get_function(is_better, types.boolean(common, common))
            return builder.select(compare(builder, arguments[::-1]), *arguments[::-1])

        return common(common, common), generate

    return intrinsic(typed)


BUILT_INS = {"int": _int, "min": _extreme(operator.lt), "max": _extreme(operator.gt)}
