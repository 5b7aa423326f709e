"""Finding the tables among a file's sheets."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from epose.errors import InputError, require
from epose.formats.tables.clock_cells import shows_a_time
from epose.formats.tables.columns import (
    Columns,
    Roles,
    bare_title,
    has_position,
    spelling,
    work_columns,
)
from epose.formats.tables.matrices import NPY_START, Matrix, array_matrix, long_form_matrix
from epose.formats.tables.matrix_table import (
    UNRECOGNISED,
    is_labelled_matrix,
    is_matrix,
    read_matrix,
    resemblance,
)
from epose.formats.tables.sheets import Sheet
from epose.formats.tables.table import Table
from epose.formats.tables.table_options import TableOptions, is_path, naming, sheets_of
from epose.problem.options import MAX_EDGES, MAX_STOPS
from epose.system.files import as_path, read_bytes
from epose.system.text import is_number

HEADER_WITHIN = 30  # rows
_COMPANIONS = {
    "fleet": "vehicles?|fleet|trucks|vans|fahrzeuge",
    "sites": "sites?|depots?",
    "distances": r"distances?( matrix)?( ?\(.*\))?",
    "durations": r"(durations?|travel ?times?)( matrix)?( ?\(.*\))?",
}
_LEGS = {"cost", "length", "duration"}


class Header(NamedTuple):
    sheet: Sheet
    position: int
    columns: Columns

    def table(self, limit: int = MAX_STOPS) -> Table:
        table = Table.below(self.sheet, self.position, self.columns, limit)
        table.refuse("unsupported")
        return table


class Book:
    """The main table of a file, and the companions that are in it or named by options."""

    def __init__(self, sheets: list[Sheet], options: TableOptions) -> None:
        self.sheets, self.options = sheets, options
        self._main: str | None = None  # the name of its sheet
        self._used = set[str]()
        self._headings = set[str]()

    def main(self) -> Table | Matrix:
        sheets = self._candidates()
        headers = self._headers(sheets, self._heads_work)
        if not headers and (self.has("distances") or self.has("durations")):
            headers = self._headers(sheets, _heads_stops_without_places)
        visible = [sheet for sheet in self.sheets if not sheet.is_hidden]
        has_companions = self.options.sheet is None and len(sheets) < len(visible)
        if not headers and has_companions and not any(map(is_matrix, sheets)):
            # A sheet that is named like a companion may be all that there is.
            sheets = _called("distances", visible) or visible
            headers = self._headers(sheets, self._heads_work)
        names = [header.sheet.name for header in headers]
        if len({sheet.name for sheet in sheets}) > 1:
            names += [s.name for s in sheets if s.name not in names and is_matrix(s)]
            sheets = [sheet for sheet in sheets if sheet.name in names] or sheets
        if len(names) > 1:
            raise InputError(
                f"the sheets {', '.join(names)} all hold tables; choose one with --sheet"
            )
        self._main = names[0] if names else next((sheet.name for sheet in sheets), None)
        if headers:
            return self._taken(headers[0].table(MAX_EDGES if has_legs(headers[0]) else MAX_STOPS))
        try:
            require(sheets, UNRECOGNISED)
            matrix = read_matrix(max(sheets, key=resemblance), self.options.chosen)
        except InputError:
            self._explain_missing_places(sheets)
            raise
        self._taken(matrix.beside)
        return matrix

    def has(self, companion: str) -> bool:
        return getattr(self.options, companion) is not None or bool(self._named(companion))

    def place_of(self, companion: str) -> str:
        """Where a companion is, for messages."""
        source = getattr(self.options, companion)
        if source is None:
            return f"sheet {self._named(companion)[0].name}"
        return str(source) if is_path(source) else f"the table of {companion}"

    def table(self, companion: str, roles: Roles) -> Table:
        sheets = self._sheets(companion, getattr(self.options, companion))
        headers = self._headers(sheets, lambda header: bool(header.columns), roles.columns)
        require(headers, "no row was recognised as the header")
        require(len(headers) < 2, f"several sheets hold tables; name one {companion.title()}")
        return self._taken(headers[0].table())

    def matrix(self, companion: str) -> Matrix:
        source = getattr(self.options, companion)
        with naming(self.place_of(companion)):
            content = read_bytes(as_path(source)) if is_path(source) else source
            if isinstance(content, bytes):
                is_array = content.startswith(NPY_START)
            else:
                is_array = content is not None and not hasattr(content, "columns")
            if is_array:
                return array_matrix(content)
            sheets = self._sheets(companion, content)
            for header in self._headers(sheets, has_legs)[:1]:
                table = header.table(MAX_EDGES)
                roles = ("duration",) * (companion == "durations") + ("length", "cost", "duration")
                return long_form_matrix(table, str(table.first_of(*roles)))
            require(len({s.name for s in sheets}) < 2, f"name one sheet {companion.title()}")
            require(sheets, UNRECOGNISED)
            return read_matrix(max(sheets, key=resemblance), {})

    def closing_notes(self) -> list[str]:
        """Also refuses a --column that no table has."""
        for role, titles in self.options.chosen.items():
            for title in titles:
                require(
                    spelling(title) in self._headings,
                    f"--column {role}={title}: no table has such a column",
                )
        unused = [
            sheet.name + " (hidden)" * sheet.is_hidden
            for sheet in self.sheets
            if sheet.name and sheet.name not in self._used and sheet.rows(1)
        ]
        return [f"Sheets not used: {', '.join(unused)}."] * bool(unused)

    def _taken(self, table: Table) -> Table:
        if any(table.sheet is sheet for sheet in self.sheets):
            self._used.add(table.sheet.name)
        self._headings.update(map(spelling, [*table.header, *map(bare_title, table.header)]))
        return table

    def _candidates(self) -> list[Sheet]:
        if (name := self.options.sheet) is None:
            companions = {sheet.name for role in _COMPANIONS for sheet in self._named(role)}
            return [s for s in self.sheets if not s.is_hidden and s.name not in companions]
        names = ", ".join(sheet.name for sheet in self.sheets if sheet.name)
        require(names, "--sheet is for workbooks")
        found = [sheet for sheet in self.sheets if spelling(sheet.name) == spelling(str(name))]
        require(found, f"there is no sheet {name}; choose from {names}")
        return found

    def _named(self, companion: str) -> list[Sheet]:
        return [sheet for sheet in _called(companion, self.sheets) if sheet.name != self._main]

    def _sheets(self, companion: str, source: Any) -> list[Sheet]:
        if source is None:
            sheets = self._named(companion)
            self._used.update(sheet.name for sheet in sheets)
            return sheets
        sheets = sheets_of(source)
        filled = [sheet for sheet in sheets if not sheet.is_hidden and sheet.rows(1)]
        return _called(companion, sheets) or filled

    def _headers(
        self,
        sheets: list[Sheet],
        fits: Callable[[Header], bool],
        columns_of: Callable[..., Columns] = work_columns,
    ) -> list[Header]:
        return best_headers(sheets, lambda cells: columns_of(cells, self.options.chosen), fits)

    @staticmethod
    def _heads_work(header: Header) -> bool:
        is_table = has_position(header.columns) or has_legs(header)
        return is_table and not is_labelled_matrix(header.sheet, header.position)

    def _explain_missing_places(self, sheets: list[Sheet]) -> None:
        hidden = ", ".join(sheet.name for sheet in self.sheets if sheet.is_hidden)
        if any(map(is_matrix, sheets)):
            return
        require(
            not hidden or self.options.sheet,
            f"no visible sheet holds a table; to read a hidden one ({hidden}), give --sheet",
        )
        require(
            not self._headers(sheets, _heads_stops_without_places),
            "the stops have no positions, and addresses are not looked up; add lat and lon or x "
            "and y columns (--column lat=HEADER names one), or give --distances or --durations",
        )


def best_headers(
    sheets: list[Sheet],
    columns_of: Callable[[Sequence[str]], Columns],
    fits: Callable[[Header], bool],
) -> list[Header]:
    """For each sheet that has a fitting row, the one with the most known columns."""
    best: dict[str, Header] = {}
    for sheet in sheets:
        for position, row in enumerate(sheet.rows(HEADER_WITHIN)):
            if sheet.delimiter == " " and re.search(r"[,;|\t]", "".join(row.cells)):
                continue  # its spaces only part the words of headings
            header = Header(sheet, position, columns_of(sheet.titles(row.cells)))
            known = _known(best[sheet.name]) if sheet.name in best else 0
            if _known(header) > known and fits(header):
                best[sheet.name] = header
                if _known(header) >= max(3, sum(map(bool, row.cells))):
                    break
    return list(best.values())


def has_legs(header: Header | Table) -> bool:
    """Whether its rows lead from place to place, unlike stops with a start and an end time."""
    roles = header.columns.keys()
    if not {"from", "to"} <= roles:
        return False
    first, last = header.columns["from"][0], header.columns["to"][0]
    rows = [row.cells for row in header.sheet.rows(2 * HEADER_WITHIN)]
    ends = [(cells[first], cells[last]) for cells in rows if len(cells) > max(first, last)]
    if any(shows_a_time(start) for start, _ in ends):
        return False
    if not has_position(header.columns):
        return bool(roles & {*_LEGS, "load"})
    # Beside a position, numbers that always rise from start to end are a window.
    rises = [
        float(start) < float(end) for start, end in ends if is_number(start) and is_number(end)
    ]
    is_window = rises and all(rises) and first not in header.columns.get("chosen", ())
    return bool(roles & {"cost", "length"}) and not is_window


def _known(header: Header) -> int:
    return sum(map(len, header.columns.values()))


def _heads_stops_without_places(header: Header) -> bool:
    is_named = bool({"id", "name"} & header.columns.keys())
    return is_named and _known(header) > 1 and not is_labelled_matrix(header.sheet, header.position)


def _called(companion: str, sheets: list[Sheet]) -> list[Sheet]:
    return [
        sheet
        for sheet in sheets
        if re.fullmatch(_COMPANIONS[companion], spelling(sheet.name))
        and not sheet.is_hidden
        and sheet.rows(1)
    ]
