"""Options that several commands share. A group is a class whose annotated fields are options."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from epose.system.files import as_path

Command = Callable[..., None]


def with_options(**groups_of: tuple[type, ...]) -> Callable[[Command], Command]:
    """Replace each named parameter of a command by the options of its groups.

    The parameter then receives a dict of those options that differ from their defaults. Every
    path has its ~ expanded.
    """
    options_of = {name: _parameters(groups) for name, groups in groups_of.items()}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            arguments = {name: _expanded(value) for name, value in arguments.items()}
            for name, options in options_of.items():
                values = [(option, arguments.pop(option.name)) for option in options]
                arguments[name] = {o.name: value for o, value in values if value != o.default}
            command(**arguments)

        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for own in inspect.signature(command).parameters.values()
            for parameter in options_of.get(own.name, [own])
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _expanded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_expanded, value))
    return as_path(value) if isinstance(value, Path) else value


def _parameters(groups: tuple[type, ...]) -> list[inspect.Parameter]:
    return [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=getattr(group, name), annotation=kind
        )
        for group in groups
        for name, kind in inspect.get_annotations(group).items()
    ]
