"""Options that several commands share. A group is a class whose annotated fields are options."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from typer import Option
from typer.core import TyperCommand

from epose.system.files import as_path

Command = Callable[..., None]


def options_under(section: str) -> Callable[..., Any]:
    """Makes options that --help lists under this heading."""

    def option(metavar: str | None, help_: str, *flags: str, **more: Any) -> Any:
        return Option(*flags, metavar=metavar, help=help_, rich_help_panel=section, **more)

    return option


class SectionedHelp(TyperCommand):
    """Typer shows its sections only in boxes, which are slow to import and hard to copy from."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            usual = f"{parameter.param_type_name.title()}s"
            section = getattr(parameter, "rich_help_panel", None) or usual
            sections[section].append(parameter.get_help_record(ctx))
        for section, records in sections.items():
            with formatter.section(section):
                formatter.write_dl(records)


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
