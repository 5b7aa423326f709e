"""The rows under a header, read column by column."""

import re
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.cells import parse_numbers, says_total, shown_mark
from epose.formats.tables.columns import meanings
from epose.formats.tables.sheets import Row, Sheet

_NUMBER_KINDS = dict.fromkeys("xyz", "coordinates") | {"lat": "degrees", "lon": "degrees"}
# Degrees are often pasted in with a point, so they say nothing of how the rest is written.
_SHOW_THE_MARK = ("x", "y", "z", "demand", "measure", "cost", "length", "service cost")
_CLOCK = re.compile(r"(?i)\d\d?:\d\d(:\d\d)?( ?[ap]m)?( ?(-|\u2013|to) ?\d\d?:\d\d.*)?")
_YES = {"1", "1.0", "1,0", "true", "yes", "y", "t", "x", "ja", "oui", "si", "wahr", "forward"}
_NO = {"", "0", "0.0", "0,0", "false", "no", "n", "f", "nein", "non", "falsch", "both"}


class Table:
    def __init__(self, sheet: Sheet, header_position: int, limit: int) -> None:
        header, *rows = sheet.rows(header_position + limit + 2)[header_position:]
        require(len(rows) <= limit, f"the table has more rows than the limit of {limit:,}")
        self.header, self.delimiter = header.cells, sheet.delimiter
        self.blanks_are_meant = not sheet.has_errors
        self.columns, self.used = meanings(self.header), set[int]()
        # Joined exports repeat their header, and notes start with '#'.
        self.rows = [
            row
            for row in rows
            if row.cells != self.header and not (row.cells[0][:1] == "#" and not any(row.cells[1:]))
        ]
        require(self.rows, f"there are no rows below the header in line {header.line}")
        for row, following in zip(self.rows, [*self.rows[1:], None], strict=True):
            if following is None or following.line > row.line + 1:
                self._check_quotes(row)
            if len(row.cells) != len(self.header):
                self._fit_to_header(row)
        self.refuse(self.columns.get("unsupported", []))
        if len(self.rows) > 2 and self._ends_in_totals():
            self.rows.pop()

    def has(self, meaning: str) -> bool:
        return meaning in self.columns

    def first_of(self, *choices: str) -> str | None:
        return next(filter(self.has, choices), None)

    def line_of(self, row: int) -> int:
        return self.rows[row].line

    def text(self, meaning: str) -> list[str]:
        column, *others = self.columns[meaning]
        require(
            not others or meaning in ("id", "name", "type"),
            f"columns {', '.join(self.header[c] for c in (column, *others))} could each be the "
            f"{meaning.replace('measure', 'demand')}; keep one, or give it exactly that name",
        )
        self.used.add(column)
        return [row.cells[column] for row in self.rows]

    def filled(self, meaning: str) -> list[str]:
        cells = self.text(meaning)
        if "" in cells:
            raise InputError(f"{self._locate(meaning, cells.index(''))} is empty; fill it in")
        return cells

    def numbers(self, meaning: str, blank_is_zero: Sequence[int] = ()) -> np.ndarray:
        cells, kind = self.text(meaning), _NUMBER_KINDS.get(meaning, "quantities")
        for row in blank_is_zero:
            cells[row] = cells[row] or "0"
        locate = partial(self._locate, meaning)
        return parse_numbers(cells, locate, self.delimiter, self._decimal_mark, kind)

    def flags(self, meaning: str) -> np.ndarray:
        cells = self.text(meaning) if self.blanks_are_meant else self.filled(meaning)
        words = [cell.lower() for cell in cells]
        for row, word in enumerate(words):
            if word not in _YES and word not in _NO:
                raise InputError(
                    f"{self._locate(meaning, row)}: write yes or no, not {word[:40]!r}"
                )
        return np.array([word in _YES for word in words])

    def refuse(self, columns: list[int]) -> None:
        filled = [self.header[c] for c in columns if any(row.cells[c] for row in self.rows)]
        require(
            not filled,
            f"columns {', '.join(filled)} are unsupported; "
            "remove them to solve without that constraint",
        )

    def notes_on_unused_columns(self) -> tuple[str, ...]:
        """Those that hold times of day are refused, as time windows by another name."""
        unused = [c for c, name in enumerate(self.header) if name and c not in self.used]
        self.refuse([c for c in unused if any(_CLOCK.fullmatch(row.cells[c]) for row in self.rows)])
        return (f"Columns not used: {', '.join(self.header[c] for c in unused)}.",) * bool(unused)

    def _locate(self, meaning: str, row: int) -> str:
        return f"line {self.line_of(row)}, column {self.header[self.columns[meaning][0]]}"

    def _check_quotes(self, row: Row) -> None:
        """A stray quote swallows the rows after it into one cell."""
        later_lines = [line for cell in row.cells for line in cell.split("\n")[1:]]
        if self.delimiter and later_lines:
            most = max(line.count(self.delimiter) for line in later_lines)
            require(
                most < len(self.header) - 1,
                f'line {row.line}: a cell starts with " and runs over later rows; remove the quote',
            )

    def _fit_to_header(self, row: Row) -> None:
        width = len(self.header)
        require(
            not any(row.cells[width:]),
            f"line {row.line} has {len(row.cells)} cells, but the header has {width}; "
            "put quotes round any cell that contains the separator",
        )
        row.cells.extend([""] * (width - len(row.cells)))

    def _ends_in_totals(self) -> bool:
        """A last row called Total may also be a stop of that name."""
        if not any(map(says_total, self.rows[-1].cells)):
            return False
        summed = self.first_of("x", "lat", "cost", "length", "measure") or ""
        values = self.numbers(summed, blank_is_zero=[-1])
        return not self.text(summed)[-1] or bool(np.isclose(values[-1], values[:-1].sum(), 1e-3, 0))

    @cached_property
    def _decimal_mark(self) -> str | None:
        columns = [self.columns[meaning][0] for meaning in _SHOW_THE_MARK if self.has(meaning)]
        marks = {shown_mark([row.cells[column] for row in self.rows]) for column in columns}
        return next(iter(marks - {None})) if len(marks - {None}) == 1 else None
