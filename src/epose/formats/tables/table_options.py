"""What a user may state about tables, and the further tables that go with one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from epose.errors import InputError, require
from epose.formats.tables.columns import Chosen, chosen_columns
from epose.formats.tables.sheets import Sheet, frame_sheet, text_sheets
from epose.formats.tables.workbooks import WORKBOOK_STARTS, workbook_sheets
from epose.system.files import as_path, decoded, read_bytes

_FLAGS = {"columns": "--column", "from_plan": "--from", "more_depots": "a second --depot"}


@dataclass(frozen=True, eq=False)
class TableOptions:
    """A further table is a path or a pandas frame; a matrix may be an array as well."""

    sheet: str | None = None
    columns: Mapping[str, Any] | Sequence[str] | None = None
    fleet: Any = None
    sites: Any = None
    map: Any = None  # a path, or a networkx graph
    distances: Any = None
    durations: Any = None
    from_plan: Any = None  # or a `Result` or `Solution`
    lock: Sequence[str | int] | str | int | None = None
    # Maps take these two as well, so they come by way of the options for streets.
    shift: Any = None
    more_depots: tuple[Any, ...] | None = None  # all but the first

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "TableOptions":
        """Removes its own options from the dict."""
        return cls(
            **{
                f.name: options.pop(f.name)
                for f in fields(cls)
                if f.name in options and f.name != "shift"
            }
        )

    @cached_property
    def chosen(self) -> Chosen:
        return chosen_columns(self.columns)

    @property
    def paths(self) -> list[Path]:
        sources = self.fleet, self.sites, self.map, self.distances, self.durations, self.from_plan
        return [as_path(source) for source in sources if is_path(source)]

    def refuse_all_but(self, *allowed: str, of: str) -> None:
        for field in fields(self):
            require(
                field.name in allowed or getattr(self, field.name) is None,
                f"{_FLAGS.get(field.name, f'--{field.name}')} is for tables of stops, not for {of}",
            )


def is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def sheets_of(source: Any) -> list[Sheet]:
    """Of a path, a file's bytes or a frame."""
    content = read_bytes(as_path(source)) if is_path(source) else source
    if not isinstance(content, bytes):
        return [frame_sheet(source)]
    if content.startswith(WORKBOOK_STARTS):
        return workbook_sheets(content)
    return text_sheets(decoded(content))


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Errors inside say where they were found."""
    try:
        yield
    except InputError as error:
        cause = str(error).removeprefix(f"{place}: ").removeprefix(f"{place} ")
        raise InputError(f"{place}: {cause}") from None
