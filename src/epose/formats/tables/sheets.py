"""Spreadsheets and delimited text as rows of text cells."""

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from epose.errors import InputError

_DELIMITERS = ",;\t| "
_LINE = re.compile(r".*\n|.+")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    """One way of cutting a file into cells: a worksheet, or text with a certain delimiter."""

    source: str | list[list[str]]
    delimiter: str | None = None  # None for a worksheet
    name: str = ""
    has_errors: bool = False  # a failed formula, which reads as a blank, is somewhere in the file

    def rows(self, limit: int | None = None) -> list[Row]:
        return list(islice(self.filled_rows(), limit))

    def filled_rows(self) -> Iterator[Row]:
        """The rows that are not blank, with their cells stripped."""
        stripped = (Row(line, list(map(str.strip, cells))) for line, cells in self._numbered())
        return (row for row in stripped if any(row.cells))

    def _numbered(self) -> Iterator[tuple[int, list[str]]]:
        if not isinstance(self.source, str):
            yield from enumerate(self.source, 1)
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


def workbook_sheets(path: Path) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        grids = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in workbook.sheet_names
        }
        has_errors = _has_error_cells(path)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"not a readable spreadsheet ({error})") from None
    return [
        Sheet([[_as_text(cell) for cell in row] for row in grid], name=name, has_errors=has_errors)
        for name, grid in grids.items()
    ]


def _has_error_cells(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as book:
        sheets = [name for name in book.namelist() if name.startswith("xl/worksheets/")]
        return any(b' t="e"' in book.read(name) for name in sheets)


def _as_text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
