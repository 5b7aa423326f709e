"""A distance matrix as a table, with or without labels and a demand column."""

import re
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.cells import as_typed, parse_ids, parse_numbers, says_total, shown_mark
from epose.formats.tables.columns import meanings
from epose.formats.tables.sheets import Sheet
from epose.problem.distance_metrics import Metric
from epose.problem.instance import Id
from epose.problem.options import MAX_MATRIX_STOPS, require_within
from epose.problem.stops import Stops

_NUMBER_LIKE = re.compile(r"[-+]?\d[\d.,' ]*(?:[eE][-+]?\d+)?|[-+]?\.\d+|nan|inf|")
_SAMPLE_ROWS = 30
_UNRECOGNISED = (
    "the format is not recognised. A table needs a header with x and y, or lat and lon, or "
    "from, to, cost and demand; a distance matrix needs as many rows as columns"
)


class _Row(NamedTuple):
    """Its cells are joined by NULs, since a string for each takes ten times the memory."""

    line: int
    packed: str

    @classmethod
    def of(cls, line: int, cells: list[str]) -> "_Row":
        packed = "\0".join(cells)
        require(packed.count("\0") < len(cells), f"line {line} holds binary data")
        return cls(line, packed)

    @property
    def cells(self) -> list[str]:
        return self.packed.split("\0")

    def cell(self, column: int) -> str:
        return self.packed.split("\0", column + 1)[column]


class _Layout(NamedTuple):
    body: list[_Row]  # one row per stop
    columns: list[int]  # of the distances, in the order of the rows
    demand_column: int | None
    labels: list[str] | None

    def distances_from(self, stop: int) -> list[str]:
        cells = list(itemgetter(*self.columns)(self.body[stop].cells))
        cells[stop] = "0"  # the diagonal is often blank or a dash
        return cells

    def locate(self, stop: int, other: int) -> str:
        return f"line {self.body[stop].line}, column {self.columns[other] + 1}"


def read_matrix(sheets: list[Sheet]) -> Stops:
    require(sheets, _UNRECOGNISED)
    sheet = max(sheets, key=_resemblance)
    layout = _layout(_block(sheet))
    lines = [row.line for row in layout.body]
    typed = (as_typed(layout.distances_from(stop), sheet.delimiter) for stop in range(len(lines)))
    mark = next(filter(None, map(shown_mark, typed)), None)  # one for all rows
    parse = partial(parse_numbers, delimiter=sheet.delimiter, table_mark=mark, kind="quantities")
    matrix = np.empty((len(lines), len(lines)))
    for stop in range(len(lines)):
        matrix[stop] = parse(layout.distances_from(stop), partial(layout.locate, stop), mark=mark)
    ids: list[Id] = parse_ids(layout.labels) if layout.labels else list(range(len(lines)))
    stops = Stops(ids, Metric.MATRIX, matrix=matrix, line_of=lines.__getitem__)
    if layout.demand_column is not None:
        demands = [row.cell(layout.demand_column) for row in layout.body]
        demands[0] = demands[0] or "0"
        stops.demand = parse(demands, lambda stop: f"line {lines[stop]}, column demand")
    return stops


def _layout(rows: list[_Row]) -> _Layout:
    """Which rows and columns hold labels, demands and distances."""
    header = rows[0].cells
    demand_column = next(iter(meanings(header).get("demand", ())), None)
    width = len(header) - (demand_column is not None)
    is_labelled = _labels_agree(rows)
    has_header = is_labelled or len(rows) > width or not all(map(_is_filled_number, header[1:]))
    body = rows[has_header:]
    require(len(body) > 1 and (is_labelled or width - len(body) in (0, 1)), _UNRECOGNISED)
    side_is_text = all(row.cell(0)[:1].isalpha() for row in body)
    has_labels = width > len(body) or (has_header and side_is_text)
    columns = [c for c in range(has_labels, len(header)) if c != demand_column]
    labels = [row.cell(0) for row in body] if has_labels else None
    if has_header:
        labels, columns = _aligned(labels, header, columns)
    diagonal = {row.cell(column) for row, column in zip(body, columns, strict=True)}
    require(has_header or len(diagonal) == 1, f"{_UNRECOGNISED}, and one value along its diagonal")
    return _Layout(body, columns, demand_column, labels)


def is_labelled_matrix(sheet: Sheet, header_position: int) -> bool:
    """Stops called X and Y make a matrix's first row look like the header of a table."""
    header, *rows = sheet.rows(header_position + _SAMPLE_ROWS)[header_position:]
    return len(rows) > 1 and {row.cells[0] for row in rows} <= set(header.cells[1:])


def _is_filled_number(cell: str) -> bool:
    return bool(cell and _NUMBER_LIKE.fullmatch(cell))


def _resemblance(sheet: Sheet) -> tuple[bool, float]:
    """The share of cells that are numbers. Decimal commas also split well, so they lose ties."""
    cells = [cell for row in sheet.rows(_SAMPLE_ROWS) if len(row.cells) > 1 for cell in row.cells]
    share = sum(map(_is_filled_number, cells)) / max(1, len(cells))
    return share > 0.2 and sheet.delimiter in (";", "\t"), share


def _block(sheet: Sheet) -> list[_Row]:
    """The rows of the matrix, without titles above it or empty columns beside it."""
    widest = max((sum(map(bool, row.cells)) for row in sheet.rows(_SAMPLE_ROWS)), default=0)
    require_within(widest - 2, MAX_MATRIX_STOPS, "stops in a distance matrix")
    rows = [_Row.of(*row) for row in islice(sheet.filled_rows(), widest + _SAMPLE_ROWS)]
    if rows and says_total(rows[-1].cell(0)) and not any(map(says_total, rows[0].cells)):
        rows.pop()
    least = min(2, widest - 1)
    while rows and sum(map(bool, rows[0].cells)) < max(least, widest - 2):
        del rows[0]
    require(widest > 1 and 1 < len(rows) <= widest + 2, _UNRECOGNISED)
    widths = [row.packed.count("\0") + 1 for row in rows]
    unused = set(range(max(widths)))
    for row in rows:
        unused -= {column for column, cell in enumerate(row.cells) if cell}
        if not unused:
            break
    if not unused and min(widths) == max(widths):
        return rows
    used = [column for column in range(max(widths)) if column not in unused]
    padded = ((row.line, row.cells + [""] * max(widths)) for row in rows)
    return [_Row.of(line, [cells[column] for column in used]) for line, cells in padded]


def _labels_agree(rows: list[_Row]) -> bool:
    """Whether the labels along the side stand along the top as well.

    A symmetric matrix without labels also reads the same both ways, but has 0 in its corner.
    """
    corner, *top = (cell.casefold() for cell in rows[0].cells)
    side = {row.cell(0).casefold() for row in rows[1:]}
    if _is_filled_number(corner) or corner == "-" or len(side) < len(rows) - 1 or side - set(top):
        return False
    blank_diagonal = not any(row.cell(index) for index, row in enumerate(rows))
    counts_up = top in ([str(first + k) for k in range(len(top))] for first in (0, 1))
    require(
        not blank_diagonal or counts_up or not all(map(_is_filled_number, top)),
        f"line {rows[0].line} may hold labels or distances; put a word or 0 in its first cell",
    )
    return True


def _aligned(
    labels: list[str] | None, header: list[str], columns: list[int]
) -> tuple[list[str], list[int]]:
    """The labels, and the columns in the order of the rows."""
    if labels is None:
        return [header[column] for column in columns], columns
    column_of = {header[column].casefold(): column for column in columns}
    for label in labels:
        require(
            label.casefold() in column_of,
            f"the matrix has a row {label[:40]!r}, but no such column",
        )
    for label in sorted(column_of.keys() - {label.casefold() for label in labels}):
        raise InputError(
            f"the matrix has a column {label[:40]!r}, but no such row; remove or add it"
        )
    return labels, [column_of[label.casefold()] for label in labels]
