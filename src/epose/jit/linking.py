"""Numba pipelines that optimise the helpers only inside the kernels that call them.

Numba optimises each function together with all that it calls and makes machine code of the whole,
at every level of a call tree. Leaving that to the kernel at the top took the search with rules from
95 to 45 s of compiling. These are Numba's internals, so its version is capped.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Unfinished(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """The kernel that links it does."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class LinkedOnly(Compiler):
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


class OwningHelpers(Compiler):
    """For kernels. With their helpers private, calls pass only the arguments that are used."""

    def compile_extra(self, func: Any) -> Any:
        self.state.library = _Closed(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)
