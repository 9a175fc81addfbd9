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

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """The rule with all that it calls, linked once and not again at each level of calls."""
        module, called = self._final_module.clone(), [self]
        for library in called:
            if isinstance(library, _RuleLibrary):
                called += [c for c in dict.fromkeys(library._linking_libraries) if c not in called]
        for library in sorted(called[1:], key=lambda each: not isinstance(each, _RuleLibrary)):
            is_rule = isinstance(library, _RuleLibrary)
            theirs = library._final_module if is_rule else library._get_module_for_linking()
            module.link_in(theirs, preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"  # which a kernel may get from several rules
        return module

    def get_pointer_to_function(self, name: str) -> int:
        return 0  # as for any function that Python cannot call


class RuleCompiler(Compiler):
    def _compile_core(self) -> Any:
        """Runs the passes directly, without Numba's timers and logs."""
        self.state.library = _RuleLibrary(self.state.targetctx.codegen(), "rule")
        (pipeline,) = self.define_pipelines()
        for kind, _ in pipeline.passes:
            if kind.name() not in SKIPPED_PASSES:
                compiler_pass = kind()
                compiler_pass.analysis = pipeline._analysis
                compiler_pass.run_pass(self.state)
        return self.state.cr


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
