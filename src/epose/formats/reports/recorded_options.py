"""The options that a JSON solution records, so that it can be checked without typing them again."""

import json
import os
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from epose.errors import InputError
from epose.problem.instance import Instance
from epose.system.files import as_path, read_text

_OF_THE_SEARCH = ("from_plan", "lock")  # they steer it, but bind no later plan


def options_record(instance: Instance, path: Path) -> dict[str, Any]:
    """`options` has the limits that held, and `given` names those that were not in the file."""
    given = {}
    for name, value in instance.given.items():
        if value is not None and name not in _OF_THE_SEARCH:
            try:
                given[name] = _plain(value, instance, path.parent)
            except TypeError:  # such as a graph or a polygon, which only its owner can give again
                continue
    record = {"options": _limits(instance) | given}
    return record | {"given": list(given)} if instance.source else record


def _limits(instance: Instance) -> dict[str, Any]:
    loads, is_plain = instance.loads, instance.rules is None
    options = {
        "problem": instance.problem,
        "capacity": loads.quantity(loads.capacity) if loads.limited and is_plain else None,
        "vehicles": instance.vehicles,
        "max_length": instance.max_length,
        "depot": instance.ids[instance.depot],
    }
    return {name: value for name, value in options.items() if value is not None}


def _plain(value: Any, instance: Instance, folder: Path) -> Any:
    """A file is named from the solution's folder, so that the two can move together."""
    if isinstance(value, Path) or (
        isinstance(value, str) and as_path(value) in instance.other_sources
    ):
        file = as_path(value).resolve()
        is_near = file.anchor == folder.resolve().anchor
        return {
            "file": Path(os.path.relpath(file, folder.resolve()) if is_near else file).as_posix()
        }
    if isinstance(value, dict):
        return {str(key): _plain(entry, instance, folder) for key, entry in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(entry, instance, folder) for entry in value]
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, str | int | float | None):
        raise TypeError(value)
    return value


def recorded_options(path: Path) -> dict[str, Any] | None:
    """The keywords for `read`; None if the file is not a JSON solution of epose's."""
    try:
        document = json.loads(read_text(path))
        options = dict(document["options"])
        options = {name: options[name] for name in document.get("given", options)}
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        return None
    for name, value in options.items():
        if isinstance(value, dict) and value.keys() == {"file"}:
            options[name] = Path(os.path.normpath(path.resolve().parent / str(value["file"])))
    return options


def missing_options(instance: Instance, recorded: dict[str, Any]) -> dict[str, Any]:
    """Those that a solution was made with and `instance` lacks."""
    own = _limits(instance) | instance.given
    return {
        name: value
        for name, value in recorded.items()
        if (name not in own if isinstance(value, Path | list) else own.get(name) != value)
    }


def as_typed(options: dict[str, Any]) -> str:
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-").replace("columns", "column")
        values = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
        for entry in values if isinstance(values, list) else [values]:
            shown = f"{entry:.15g}" if isinstance(entry, float) else entry
            words += [] if entry is False else [flag if entry is True else f"{flag} {shown}"]
    return " ".join(words)
