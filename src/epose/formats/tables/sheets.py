"""Spreadsheets and delimited text as rows of text cells."""

import csv
import datetime
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from epose.errors import InputError, require
from epose.formats.tables.headings import heading

_DELIMITERS = ",;\t| "
_LINE = re.compile(r".*\n|.+")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    """One way of cutting a file into cells: a worksheet, or text with a certain delimiter."""

    source: str | list[Row]
    delimiter: str | None = None  # None for a worksheet
    name: str = ""
    is_hidden: bool = False
    hidden_rows: int = 0
    merged: tuple[tuple[int, int, int], ...] = ()  # merged down: column, first, last line
    units: tuple[tuple[int, str], ...] = ()  # a column, and the unit or currency in its format
    has_unread_formats: bool = False  # so its numbers may show a currency that `units` lacks

    def titles(self, header: list[str]) -> list[str]:
        """Headings that name no unit get the one that their cells show, as in Amount (€)."""
        titles = list(header)
        for column, unit in self.units:
            if column < len(titles) and titles[column]:
                own = heading(titles[column])
                if not own.is_money and (not own.unit or heading(unit).is_money):
                    titles[column] += f" ({unit})"
        return titles

    def rows(self, limit: int | None = None) -> list[Row]:
        return list(islice(self.filled_rows(), limit))

    def filled_rows(self) -> Iterator[Row]:
        """The rows that are not blank, with their cells stripped."""
        stripped = (Row(line, list(map(str.strip, cells))) for line, cells in self._numbered())
        return (row for row in stripped if any(row.cells))

    def _numbered(self) -> Iterator[tuple[int, list[str]]]:
        if not isinstance(self.source, str):
            yield from self.source
            return
        lines = (line[0] for line in _LINE.finditer(self.source))  # lazily: most callers want few
        reader = csv.reader(lines, delimiter=self.delimiter or ",", skipinitialspace=True)
        last_line = 0
        try:
            for cells in reader:
                yield last_line + 1, cells
                last_line = reader.line_num
        except csv.Error as error:
            raise InputError(f"line {last_line + 1}: {error}; is a quote left open?") from None


def text_sheets(text: str) -> list[Sheet]:
    return [Sheet(text, delimiter) for delimiter in _DELIMITERS if delimiter in text]


def frame_sheet(frame: Any, name: str = "") -> Sheet:
    """A pandas frame, with its header as line 1. An index that holds labels becomes a column."""
    require(hasattr(frame, "reset_index"), f"expected a file or a pandas frame, not {frame!r:.40}")
    labels_columns = set(frame.index) == set(frame.columns)
    if labels_columns or any(frame.index.names) or frame.index.dtype.kind not in "iu":
        names = [name or "id" for name in frame.index.names]
        frame = frame.reset_index(names=names, drop=set(names) <= set(frame.columns))
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = enumerate([list(frame.columns), *cells], 1)
    return Sheet([Row(line, list(map(as_text, row))) for line, row in rows], name=name)


def as_text(cell: object) -> str:
    """A typed cell as a person would write it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime):
        return f"{cell.date()} {as_text(cell.time())}"
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds)
    if isinstance(cell, list | tuple | set):
        return ", ".join(map(as_text, cell))
    return "" if cell is None else str(getattr(cell, "value", cell))  # an error has a value
