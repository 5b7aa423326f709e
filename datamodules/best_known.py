"""A table of best known costs, and which of its rows belongs to an instance."""

import re
from pathlib import Path

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.cells import parse_numbers
from epose.formats.tables.sheets import Row, Sheet, text_sheets
from epose.formats.tables.workbooks import WORKBOOK_STARTS, workbook_sheets
from epose.system.files import decoded, read_bytes

_HEADINGS = ("file", "bestknown")
_NO_COST = ("", "-", "na", "n/a", "nan")


class BestKnown:
    def __init__(self, path: Path) -> None:
        self.path, content = path, read_bytes(path)
        self._by_end: dict[tuple[str, ...], set[float]] = {}
        self._by_name: dict[str, set[float]] = {}
        try:
            is_workbook = content.startswith(WORKBOOK_STARTS)
            entries = _entries(
                workbook_sheets(content) if is_workbook else text_sheets(decoded(content))
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        for name, cost in entries:
            parts = tuple(re.split(r"[/\\]+", name.casefold().removeprefix("./")))
            self._by_end.setdefault(parts, set()).add(cost)
            self._by_name.setdefault(parts[-1], set()).add(cost)

    def cost_of(self, name: str) -> float | None:
        """From the row that shares the longest end of the instance's path, or else its name."""
        parts = re.split(r"[/\\]+", str(Path(name).resolve()).casefold())
        ends = (tuple(parts[start:]) for start in range(len(parts)))
        # The rows of a set, such as mine.npz#3, have no name without the suffix.
        names = parts[-1], re.sub(r"(\.[^.#]+)?(\.gz)?$", "", parts[-1], count=1)
        costs = next((self._by_end[end] for end in ends if end in self._by_end), None) or {
            cost for short in names for cost in self._by_name.get(short, ())
        }
        require(len(costs) <= 1, f"{self.path} has several different costs for {name}")
        return min(costs, default=None)


def _entries(sheets: list[Sheet]) -> list[tuple[str, float]]:
    for sheet in sheets:
        rows = sheet.filled_rows()
        for header in rows:
            if set(_HEADINGS) <= set(headings := _headings(header)):
                return _below(headings, list(rows), sheet.delimiter)
    raise InputError("it needs the columns file and best_known")


def _headings(row: Row) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.casefold()) for cell in row.cells]


def _below(headings: list[str], rows: list[Row], delimiter: str | None) -> list[tuple[str, float]]:
    require(sum(map(headings.count, _HEADINGS)) == 2, "file or best_known heads several columns")
    lines, names, cells = [], [], []
    for row in rows:
        require(
            not any(row.cells[len(headings) :]),
            f"line {row.line} has more cells than the header; put quotes round any that contains "
            "the separator",
        )
        name, cell = (dict(zip(headings, row.cells, strict=False)).get(h, "") for h in _HEADINGS)
        if name and cell.lower() not in _NO_COST and _headings(row) != headings:
            lines.append(row.line)
            names.append(name)
            cells.append(cell)
    costs = parse_numbers(cells, lambda row: f"line {lines[row]}", delimiter, None, "quantities")
    for bad in np.flatnonzero(~np.isfinite(costs)):
        raise InputError(f"line {lines[bad]}: {cells[bad]} is no cost; correct it")
    return list(zip(names, costs.tolist(), strict=True))
