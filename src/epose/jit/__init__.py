"""The ways in which epose compiles functions with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.extending import overload

from epose.jit.announcing import announcing_compilation as announcing_compilation
from epose.jit.disk_cache import cache_for
from epose.jit.pipelines import HelperPipeline, KernelPipeline
from epose.jit.references import by_reference as by_reference

Function = TypeVar("Function", bound=Callable)

# Casts for compiled code, typed as plain integers. Numba turns a mix of signed and unsigned 64-bit
# integers into a float, and skips the wraparound test only for unsigned indices.
signed: Callable[[Any], int] = cast(Any, np.int64)
unsigned: Callable[[Any], int] = cast(Any, np.uint32)

_KERNEL: dict[str, Any] = {
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "pipeline_class": KernelPipeline,
}
_HELPER: dict[str, Any] = _KERNEL | {
    "no_cpython_wrapper": True,
    "pipeline_class": HelperPipeline,
    # Reference counting of array arguments would cost more than the work in these functions.
    "_nrt": False,
}


def kernel(function: Function, **options: Any) -> Function:
    """Callable from Python, cached on disk and free of the GIL. May allocate arrays."""
    dispatcher: Any = numba.njit(function, nogil=True, **_KERNEL, **options)
    dispatcher._cache = cache_for(function) or dispatcher._cache
    return cast(Function, dispatcher)


def summing_kernel(function: Function) -> Function:
    """A `kernel` that may add in any order, which lets its sums use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract"})


def helper(function: Function, *, merged: bool = False) -> Function:
    """Callable from compiled code only. Cannot allocate or return arrays, or raise."""
    # Unless `forceinline` is given, a function inherits it from its first caller.
    dispatcher: Any = numba.njit(function, forceinline=merged, **_HELPER)
    template_for = dispatcher.get_call_template

    def general(kind: Any) -> Any:
        """Numba would compile it anew for each constant, and for each type of index."""
        return types.int64 if merged and kind == types.uint32 else types.unliteral(kind)

    dispatcher.get_call_template = lambda kinds, named: template_for([*map(general, kinds)], named)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """A `helper` that is merged into each caller."""
    return helper(function, merged=True)


def by_type(applies: Callable[[Any], bool], function: Function, otherwise: Any) -> Function:
    """One helper if `applies` holds for Numba's type of the first argument, and else the other."""

    def chosen(*_: Any) -> None:
        raise NotImplementedError("callable from compiled code only")

    def offer(choice: Any, answer: bool) -> None:
        options = _HELPER | {"forceinline": choice.targetoptions["forceinline"]}
        overload(chosen, jit_options=cast(Any, options), strict=False)(
            lambda first, *_: choice.py_func if applies(first) == answer else None
        )

    offer(function, True)
    offer(otherwise, False)
    return cast(Function, chosen)
