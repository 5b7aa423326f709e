"""The rows under a header, read column by column."""

import re
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from epose.errors import InputError, require
from epose.formats.phrases import listed
from epose.formats.tables.cells import parse_numbers, says_total, shown_mark
from epose.formats.tables.columns import Columns
from epose.formats.tables.headings import heading, is_unit
from epose.formats.tables.sheets import Row, Sheet
from epose.formats.tables.workbooks import UNCALCULATED

Column = int | str  # a position, or the role of a column

_NUMBER_KINDS = dict.fromkeys("xyz", "coordinates") | dict.fromkeys(
    ("lat", "lon", "start_lat", "start_lon", "end_lat", "end_lon"), "degrees"
)
# Degrees are often pasted in with a point, so they say nothing of how the rest is written.
_SHOW_THE_MARK = ("x", "y", "z", "load", "pickup", "cost", "length", "service_cost", "capacity")
_NEVER_BLANK = ("x", "y", "lat", "lon", "from", "to", "cost", "length", "load")
_MONEY = ("cost", "fixed_cost", "distance_cost", "time_cost", "prize")
_CURRENCY = re.compile(r"\s*[$€£¥]\s*")
_SOUTH_OR_WEST = re.compile(r"(?i)[(\[](° ?|deg )?(s|w|south|west)[)\]]")
_FAILED = re.compile(rf"#(N/A|[A-Z][A-Z_/0]+[!?]|{UNCALCULATED[1:]})|Err:\d+")
_YES = {"1", "1.0", "1,0", "true", "yes", "y", "t", "x", "ja", "oui", "si", "wahr", "forward"}
_NO = {"", "0", "0.0", "0,0", "false", "no", "n", "f", "nein", "non", "falsch", "both"}


class Table:
    def __init__(self, sheet: Sheet, header: Row, rows: list[Row], columns: Columns) -> None:
        self.sheet, self.header, self.columns = sheet, header.cells, columns
        self.used = set[int]()
        self._header_line, self._left_out = header.line, dict[str, list[int]]()
        self.rows, self._peeked = rows, dict[int, list[str]]()

    @classmethod
    def below(cls, sheet: Sheet, position: int, columns: Columns, limit: int) -> "Table":
        header, *rows = sheet.rows(position + limit + 2)[position:]
        require(len(rows) <= limit, f"the table has more rows than the limit of {limit:,}")
        table = cls(sheet, header, rows, columns)
        table._tidy()
        return table

    @property
    def origin(self) -> str:
        return f"sheet {self.sheet.name}: " if self.sheet.name else ""

    def has(self, role: str) -> bool:
        return role in self.columns

    def first_of(self, *roles: str) -> str | None:
        return next(filter(self.has, roles), None)

    def column(self, column: Column) -> int:
        """The one column with a role. Of several ids or names, the likeliest."""
        if isinstance(column, int):
            return column
        first, *others = self.columns[column]
        if others and column not in ("id", "name", "type", "vehicle"):
            raise self.ambiguity(column, self.columns[column])
        return first

    def ambiguity(self, role: str, columns: list[int]) -> InputError:
        return InputError(
            f"columns {self.titles(columns)} could each be the {role.replace('_', ' ')}; "
            f"choose one with --column '{role}={self.header[columns[0]]}'"
        )

    def title(self, column: Column) -> str:
        return self.header[self.column(column)]

    def titles(self, columns: Sequence[Column]) -> str:
        return ", ".join(map(self.title, columns))

    def unit(self, column: Column) -> str:
        return heading(self.title(column)).unit

    def line_of(self, row: int) -> int:
        return self.rows[row].line

    def locate(self, column: Column, row: int) -> str:
        return f"line {self.line_of(row)}, column {self.title(column)}"

    def peek(self, column: Column) -> list[str]:
        """A column's cells, without counting it as used."""
        position = self.column(column)
        if position not in self._peeked:
            self._peeked[position] = [row.cells[position] for row in self.rows]
        return self._peeked[position].copy()

    def text(self, column: Column) -> list[str]:
        cells, position = self.peek(column), self.column(column)
        self.used.add(position)
        for row, cell in enumerate(cells if "#" in "".join(cells) else ()):
            if _FAILED.fullmatch(cell):
                fault = f"a formula failed with {cell}; correct it"
                if cell == UNCALCULATED:
                    fault = "the formula has no stored value; open the workbook and save it again"
                raise InputError(f"{self.locate(column, row)}: {fault}")
        for merged, first, last in self.sheet.merged:
            require(
                merged != position or first <= self._header_line,
                f"lines {first} to {last}, column {self.title(column)}: the cells are merged; "
                "unmerge them, and give each row its own value",
            )
        return cells

    def text_or_blank(self, role: str) -> list[str]:
        return self.text(role) if self.has(role) else [""] * len(self.rows)

    def filled(self, column: Column) -> list[str]:
        cells = self.text(column)
        if "" in cells:
            raise InputError(f"{self.locate(column, cells.index(''))} is empty; fill it in")
        return cells

    def numbers(self, column: Column, blank: float | None = None) -> np.ndarray:
        """`blank` stands for an empty cell, which is otherwise refused, or for the whole column."""
        if blank is not None and isinstance(column, str) and not self.has(column):
            return np.full(len(self.rows), blank, float)
        cells, kind = self.text(column), _NUMBER_KINDS.get(str(column), "quantities")
        if (unit := self.unit(column)) and any(cell[-1:].isalpha() for cell in cells):
            cells = [re.sub(rf"(?i)(?<=\d) ?{unit}$", "", cell) for cell in cells]
        if column in _MONEY:
            cells = [_CURRENCY.sub("", cell) for cell in cells]
        written = cells if blank is None else [cell or "0" for cell in cells]
        locate = partial(self.locate, column)
        values = parse_numbers(written, locate, self.sheet.delimiter, self._decimal_mark, kind)
        if kind == "degrees" and _SOUTH_OR_WEST.search(self.title(column)):
            values = -np.abs(values)
        return values if blank is None else np.where(list(map(bool, cells)), values, blank)

    def amounts(self, column: Column, blank: float) -> np.ndarray:
        """Numbers that are zero or more."""
        values = self.numbers(column, blank)
        for row in np.flatnonzero(values < 0)[:1].tolist():
            raise InputError(f"{self.locate(column, row)}: {values[row]:g} must be zero or more")
        return values

    def flags(self, column: Column, blank: bool = False) -> np.ndarray:
        words = [cell.lower() or str(int(blank)) for cell in self.text(column)]
        for row, word in enumerate(words):
            if word not in _YES and word not in _NO:
                raise InputError(f"{self.locate(column, row)}: write yes or no, not {word[:40]!r}")
        return np.array([word in _YES for word in words])

    def holds_numbers(self, column: Column) -> bool:
        cells = set(self.peek(column)) - {""}
        return bool(cells) and all(re.fullmatch(r"[-+]?[\d.,' ]+", cell) for cell in cells)

    def holds_flags(self, column: Column) -> bool:
        return {cell.lower() for cell in self.peek(column)} <= _YES | _NO

    def drop_role(self, role: str, column: int) -> None:
        self.columns[role].remove(column)
        self.used.discard(column)
        if not self.columns[role]:
            del self.columns[role]

    def leave_out(self, marked: Sequence[bool] | np.ndarray, reason: str) -> None:
        if any(marked):
            pairs = list(zip(self.rows, marked, strict=True))
            self._left_out.setdefault(reason, []).extend(row.line for row, out in pairs if out)
            self.rows, self._peeked = [row for row, out in pairs if not out], {}
        require(self.rows, f"there are no rows to use below the header in line {self._header_line}")

    def refuse(self, *roles: str, reason: str = "") -> None:
        if columns := [column for role in roles for column in self.columns.get(role, [])]:
            raise InputError(
                f"columns {self.titles(columns)} are unsupported{reason}; to solve without that "
                f"constraint, give --column 'ignore={self.header[columns[0]]}'"
            )

    def unused(self) -> list[int]:
        return [c for c, name in enumerate(self.header) if name and c not in self.used]

    def untitled(self) -> list[int]:
        return [c for c, name in enumerate(self.header) if not name and any(self.peek(c))]

    def without_role(self) -> list[int]:
        known = {column for columns in self.columns.values() for column in columns}
        return [column for column in self.unused() if column not in known]

    def is_chosen(self, column: Column) -> bool:
        return self.column(column) in self.columns.get("chosen", ())

    def notes(self, of: str = "") -> list[str]:
        """What was left out, and what is included against appearances."""
        notes = [
            f"Rows{of} left out as {reason}: {len(lines)} (line {listed(lines)})."
            for reason, lines in self._left_out.items()
        ]
        if hidden := self.sheet.hidden_rows:
            notes.append(f"Hidden rows{of} are included: {hidden}. Delete any that should not be.")
        untitled = [f"column {column + 1} (no heading)" for column in self.untitled()]
        if unused := [*map(self.title, self.unused()), *untitled]:
            notes.append(f"Columns{of} not used: {', '.join(unused)}.")
        return notes

    def forget_blank_columns(self) -> None:
        for role, columns in list(self.columns.items()):
            filled = [c for c in columns if any(row.cells[c] for row in self.rows)]
            if filled:
                self.columns[role] = filled
            elif role not in _NEVER_BLANK:
                del self.columns[role]

    def _tidy(self) -> None:
        self.leave_out([row.cells == self.header for row in self.rows], "the header again")
        is_note = [row.cells[0][:1] == "#" and not any(row.cells[1:]) for row in self.rows]
        self.leave_out(is_note, "a comment")
        for row, following in zip(self.rows, [*self.rows[1:], None], strict=False):
            if following is None or following.line > row.line + 1:
                self._check_quotes(row)
            if len(row.cells) != len(self.header):
                self._fit_to_header(row)
        self._add_units_to_header()
        self.forget_blank_columns()
        if len(self.rows) > 2 and self._ends_in_totals():
            self.leave_out([row is self.rows[-1] for row in self.rows], "totals")
        self.used.clear()

    def _add_units_to_header(self) -> None:
        """They may stand in a row of their own below it, or be in the cells' format."""
        cells = (cell.strip("()[]-°") for cell in self.rows[0].cells)
        units = tuple((column, cell) for column, cell in enumerate(cells) if cell)
        if units and len(self.header) > 1 and all(is_unit(unit) for _, unit in units):
            self.leave_out([row is self.rows[0] for row in self.rows], "units")
            self.header = self.sheet._replace(units=units).titles(self.header)
        self.header = self.sheet.titles(self.header)

    def _check_quotes(self, row: Row) -> None:
        """A stray quote swallows the rows after it, with their numbers, into one cell."""
        delimiter, width = self.sheet.delimiter, len(self.header)
        if not delimiter:
            return
        for position, cell in enumerate(row.cells):
            for line in cell.split("\n")[1:]:
                parts = line.split(delimiter)
                numbers = sum(bool(re.fullmatch(r"[-+]?[\d.,]+", part.strip())) for part in parts)
                require(
                    numbers < 2 or len(parts) not in (width, position + 1),
                    f'line {row.line}: a cell starts with " and runs over later rows; '
                    "remove the quote",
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
        summed = self.first_of("x", "lat", "cost", "length", "load")
        if summed is None or not self.rows[-1].cells[self.columns[summed][0]]:
            return True
        values = self.numbers(summed if summed in _NUMBER_KINDS else self.columns[summed][0], 0)
        return bool(np.isclose(values[-1], values[:-1].sum(), 1e-3, 0))

    @cached_property
    def _decimal_mark(self) -> str | None:
        columns = [column for role in _SHOW_THE_MARK for column in self.columns.get(role, [])]
        marks = {shown_mark(self.peek(column)) for column in columns} - {None}
        return marks.pop() if len(marks) == 1 else None
