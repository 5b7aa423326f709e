"""Learned policies and fast search for TSP, CVRP, split-delivery and arc routing."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from epose.errors import EposeError, InputError, InvalidSolution, NoSolutionFound

if TYPE_CHECKING:
    from epose.api import *  # noqa: F403

_ERRORS = EposeError, InputError, InvalidSolution, NoSolutionFound


def __getattr__(name: str) -> Any:
    """The API loads on first use, which keeps `epose --help` quick."""
    if name == "__all__":
        return [*import_module("epose.api").__all__, *(error.__name__ for error in _ERRORS)]
    if name.startswith("_") or find_spec(f"epose.{name}") or name not in __getattr__("__all__"):
        raise AttributeError(f"module 'epose' has no attribute {name!r}")
    return getattr(import_module("epose.api"), name)


def __dir__() -> list[str]:
    return __getattr__("__all__")
