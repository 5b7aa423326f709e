"""Finding a class or function of the user's own by the name that a config gives it."""

import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from epose.errors import InputError, require


def bare_name(name: str) -> str:
    """`Class` for `file.py:Class` and `module.Class`. Finding a bare name imports nothing."""
    return re.split(r"[.:]", name)[-1]


def find(key: str, name: str, built_in: Mapping[str, Any], base: type | None = None) -> Any:
    """What the setting `key` names: a built-in, `FILE.py:NAME`, `MODULE.NAME`, or a subclass of
    `base` that is defined already."""
    if name in built_in:
        return built_in[name]
    if name != bare_name(name):
        source = name[: -len(bare_name(name)) - 1]
        found = getattr(import_source(source), bare_name(name), None)
        require(found, f"{key}={name}: {source} defines no {bare_name(name)}")
        if base is not None:
            is_subclass = isinstance(found, type) and issubclass(found, base)
            require(is_subclass, f"{key}={name} must be a subclass of {base.__name__}")
        return found
    for kind in reversed(list(_subclasses(base)) if base else []):
        if name in (kind.__name__, vars(kind).get("name")):
            return kind
    raise InputError(
        f"{key}={name}: choose from {', '.join(built_in)}, or name your own as FILE.py:NAME"
        + ("; for one that a checkpoint names, add imports=[FILE.py]" if base else "")
    )


def import_source(source: str) -> ModuleType:
    """A Python file, or a module that is installed or lies in the working directory."""
    if not source.endswith(".py"):
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        try:
            return importlib.import_module(source)
        except ModuleNotFoundError as error:
            raise InputError(f"cannot import {source}: {error}") from None
    path = Path(source).expanduser().resolve()
    require(path.is_file(), f"{source}: no such file")
    if str(path) not in sys.modules:  # by its path, so that it cannot hide another module
        spec: Any = importlib.util.spec_from_file_location(str(path), path)
        module = sys.modules[str(path)] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[str(path)]
            raise
    return sys.modules[str(path)]


def _subclasses(base: type) -> Iterator[type]:
    kind: type
    for kind in base.__subclasses__():
        yield kind
        yield from _subclasses(kind)
