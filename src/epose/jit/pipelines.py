"""Numba pipelines that optimise the helpers only inside the kernels that call them.

Numba optimises each function together with all that it calls and makes machine code of the whole,
at every level of a call tree. Leaving that to the kernel at the top halves the time to compile.
These are Numba's internals, so its version is capped.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# Numba's passes for what helpers do not use.
_NEEDLESS = {
    *("with_lifting", "inline_closure_likes", "make_function_op_code_to_jit_function"),
    *("rewrite_semantic_constants", "dead_branch_prune", "Rewrite dynamic raises"),
    *("inline_inlinables", "find_literally", "literal_unroll", "LiteralPropagation"),
    *("nopython_rewrites", "inline_overloads", "annotate_types"),
    "ir_legalization",  # marks where to release references, and helpers count none
}


class _Unfinished(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """The kernel that links it does."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class HelperPipeline(Compiler):
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _NEEDLESS]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, func: Any) -> Any:
        state = self.state
        state.flags.no_compile = True
        state.library = _Unfinished(state.targetctx.codegen(), func.__qualname__)
        result = super().compile_extra(func)
        # Callers find a function by its entry point, for which any unique built-in method will do.
        result = result._replace(entry_point=object().__sizeof__)
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


class _Closed(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr" and "epose" in function.name:
                function.linkage = "internal"
        super()._optimize_final_module()


class KernelPipeline(Compiler):
    """With a kernel's helpers private, calls pass only the arguments that are used."""

    def compile_extra(self, func: Any) -> Any:
        self.state.library = _Closed(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)
