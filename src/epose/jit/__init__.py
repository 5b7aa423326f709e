"""The ways in which epose compiles functions with Numba."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload

from epose.jit.disk_cache import cache_for, can_cache
from epose.jit.linking import LinkedOnly, OwningHelpers

Function = TypeVar("Function", bound=Callable)

# Casts for compiled code, typed as plain integers. Numba turns a mix of signed and unsigned 64-bit
# integers into a float, and skips the wraparound test only for unsigned indices.
signed: Callable[[Any], int] = cast(Any, np.int64)
unsigned: Callable[[Any], int] = cast(Any, np.uint32)

_INTERNAL: dict[str, Any] = {
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "pipeline_class": LinkedOnly,
    # Reference counting of array arguments would cost more than the work in these functions.
    "_nrt": False,
}


def kernel(function: Function, **options: Any) -> Function:
    """Callable from Python, cached on disk and free of the GIL. May allocate arrays."""
    options |= {"nogil": True, "error_model": "numpy", "pipeline_class": OwningHelpers}
    dispatcher: Any = numba.njit(function, **options)
    dispatcher._cache = cache_for(function) or dispatcher._cache
    return cast(Function, dispatcher)


def summing_kernel(function: Function) -> Function:
    """A `kernel` that may add in any order, which lets its sums use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract"})


def helper(function: Function) -> Function:
    """Callable from compiled code only. Cannot allocate or return arrays."""
    return cast(Function, numba.njit(**_INTERNAL)(function))


def inline(function: Function) -> Function:
    """A `helper` that is merged into each caller."""
    return cast(Function, numba.njit(forceinline=True, **_INTERNAL)(function))


def by_type(choose: Callable[[Any], Function]) -> Function:
    """An `inline` function that is whichever one `choose` returns for its first argument's type."""

    def chosen(*_: Any) -> None:
        raise NotImplementedError("callable from compiled code only")

    @overload(chosen, jit_options=cast(Any, {"forceinline": True} | _INTERNAL), strict=False)
    def _compile(first: Any, *_: Any) -> Callable:
        return cast(Any, choose(first)).py_func

    return cast(Function, chosen)


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say so, once, if a kernel has to be compiled inside."""
    with event.install_listener("numba:compile", _Announcer()):
        yield


class _Announcer(event.Listener):
    announced = False

    def on_start(self, _: event.Event) -> None:
        if not self.announced:
            note = "This happens once, and takes under a minute."
            if not can_cache():
                note = "Set NUMBA_CACHE_DIR to a writable folder, or every run will."
            print(f"Compiling the solver. {note}", file=sys.stderr)
        self.announced = True

    def on_end(self, _: event.Event) -> None:
        """Only the start matters."""
