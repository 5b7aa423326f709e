"""A distance matrix as a table, with or without labels and further columns."""

import re
from bisect import bisect_left
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.cells import as_typed, parse_numbers, says_total, shown_mark
from epose.formats.tables.clock_cells import parse_span
from epose.formats.tables.columns import Chosen, work_columns
from epose.formats.tables.matrices import Matrix, is_triangle
from epose.formats.tables.sheets import Row, Sheet
from epose.formats.tables.table import Table
from epose.problem.options import MAX_MATRIX_STOPS, require_within

_NUMBER_LIKE = re.compile(r"[-+]?\d[\d.,' ]*(?:[eE][-+]?\d+)?|[-+]?\.\d+|(?i:nan|inf(?:inity)?)|")
_SAMPLE_ROWS = 30
_NO_NUMBER = frozenset(["", "-", "\u2013", "\u221e", "x", "X", "n/a", "N/A", "NA", "null", "None"])
_OF_STOPS = ("load", "pickup", "opens", "closes", "window", "service")
UNRECOGNISED = (
    "the format is not recognised. A table needs a header with x and y, or lat and lon, or "
    "from, to and cost (--column ROLE=HEADER names others); "
    "a distance matrix needs as many rows as columns"
)


class _Row(NamedTuple):
    """Its cells are joined by NULs, since a string for each takes ten times the memory."""

    line: int
    packed: str
    width: int  # how many cells the file has in this row

    @classmethod
    def of(cls, line: int, cells: list[str]) -> "_Row":
        packed = "\0".join(cells)
        require(packed.count("\0") < len(cells), f"line {line} holds binary data")
        return cls(line, packed, len(cells))

    @property
    def cells(self) -> list[str]:
        return self.packed.split("\0")

    def cell(self, column: int) -> str:
        return self.packed.split("\0", column + 1)[column]


class _Layout(NamedTuple):
    body: list[_Row]  # one row per stop
    columns: list[int]  # of the distances, in the order of the rows
    others: dict[int, str]  # the headings of further columns, such as demands
    labels: list[str] | None
    caption: str

    def cells_from(self, stop: int) -> list[str]:
        cells = list(itemgetter(*self.columns)(self.body[stop].cells))
        cells[stop] = "0"  # the diagonal is often blank or a dash
        if _NO_NUMBER.isdisjoint(cells):
            return cells
        return ["nan" if cell in _NO_NUMBER else cell for cell in cells]

    def locate(self, stop: int, other: int) -> str:
        return f"line {self.body[stop].line}, column {self.columns[other] + 1}"


def read_matrix(sheet: Sheet, chosen: Chosen) -> Matrix:
    layout = _layout(sheet, chosen)
    count, caption = len(layout.body), f"{sheet.name} {layout.caption}"
    typed = (as_typed(layout.cells_from(stop), sheet.delimiter) for stop in range(count))
    mark = next(filter(None, map(shown_mark, typed)), None)  # one for all rows
    parse = partial(parse_numbers, delimiter=sheet.delimiter, table_mark=mark, kind="quantities")
    holds_spans = any(":" in cell for cell in layout.cells_from(0))
    values = np.empty((count, count))
    for stop in range(count):
        cells = layout.cells_from(stop)
        if holds_spans:
            cells = [cell if (span := parse_span(cell)) is None else str(span) for cell in cells]
        values[stop] = parse(cells, partial(layout.locate, stop), mark=mark)
    if sheet.delimiter and not is_triangle(values):
        _require_whole_rows(layout)
    header = ["", *layout.others.values()]
    rows = [Row(row.line, ["", *map(row.cell, layout.others)]) for row in layout.body]
    beside = Table(sheet, Row(0, header), rows, work_columns(header, chosen))
    beside.forget_blank_columns()
    return Matrix.of(values, layout.labels, "seconds" if holds_spans else caption, beside)


def is_matrix(sheet: Sheet) -> bool:
    try:
        _layout(sheet, {})
    except InputError:
        return False
    return resemblance(sheet)[1] > 0.2


def _require_whole_rows(layout: _Layout) -> None:
    """A blank cell means no road, but a row that ends early may have lost any of its cells."""
    last = max(layout.columns)
    for row, diagonal in zip(layout.body, layout.columns, strict=True):
        require(
            row.width + (diagonal == last) > last,
            f"line {row.line} has fewer cells than the others; write inf where there is no road",
        )


def _layout(sheet: Sheet, chosen: Chosen) -> _Layout:
    """Which rows and columns hold labels, distances and more."""
    rows, title = _block(sheet)
    require(rows[0].packed.count("\0"), UNRECOGNISED)
    rows = _without_outer_labels(rows)
    header, is_labelled = rows[0].cells, _labels_agree(rows)
    side = {row.cell(0).casefold() for row in rows[1:]} if is_labelled else set()
    others = {
        column: header[column]
        for role, columns in work_columns(header, chosen).items()
        for column in columns
        if (column and header[column].casefold() not in side if is_labelled else role in _OF_STOPS)
    }
    width = len(header) - len(others)
    has_header = is_labelled or len(rows) > width or not all(map(_may_be_distance, header[1:]))
    body = rows[has_header:]
    require(len(body) > 1 and (is_labelled or width - len(body) in (0, 1)), UNRECOGNISED)
    side_is_text = all(row.cell(0)[:1].isalpha() for row in body)
    has_labels = width > len(body) or (has_header and side_is_text)
    columns = [c for c in range(has_labels, len(header)) if c not in others]
    labels = [row.cell(0) for row in body] if has_labels else None
    if has_header:
        labels, columns = _aligned(labels, header, columns)
    diagonal = {row.cell(column) for row, column in zip(body, columns, strict=True)}
    require(has_header or len(diagonal) == 1, f"{UNRECOGNISED}, and one value along its diagonal")
    corner = header[0] if has_header and has_labels else ""
    return _Layout(body, columns, others, labels, f"{title} {corner}")


def _without_outer_labels(rows: list[_Row]) -> list[_Row]:
    """Of two rows and two columns of labels, one of each: the inner, unless those repeat."""
    sides = [[row.cell(column) for row in rows[2:]] for column in (0, 1)]
    if len(rows) < 4 or sides != [row.cells[2:] for row in rows[:2]]:
        return rows
    # A symmetric matrix reads the same both ways too, but has numbers in its corner.
    if any(_is_filled_number(cell) for row in rows[:2] for cell in row.cells[:2]):
        return rows
    kept = int(len(set(sides[1])) == len(sides[1]))
    body = [_Row.of(row.line, [row.cell(kept), *row.cells[2:]]) for row in rows[2:]]
    return [_Row.of(rows[kept].line, ["id", *sides[kept]]), *body]


def is_labelled_matrix(sheet: Sheet, header_position: int) -> bool:
    """Stops called X and Y make a matrix's first row look like the header of a table."""
    header, *rows = sheet.rows(header_position + _SAMPLE_ROWS)[header_position:]
    return len(rows) > 1 and {row.cells[0] for row in rows} <= set(header.cells[1:])


def _is_filled_number(cell: str) -> bool:
    return bool(cell and _NUMBER_LIKE.fullmatch(cell))


def _may_be_distance(cell: str) -> bool:
    return cell in _NO_NUMBER or _is_filled_number(cell) or parse_span(cell) is not None


def resemblance(sheet: Sheet) -> tuple[bool, float]:
    """The share of cells that are numbers. Decimal commas also split well, so they lose ties."""
    cells = [cell for row in sheet.rows(_SAMPLE_ROWS) if len(row.cells) > 1 for cell in row.cells]
    share = sum(map(_is_filled_number, cells)) / max(1, len(cells))
    return share > 0.2 and sheet.delimiter in (";", "\t"), share


def _block(sheet: Sheet) -> tuple[list[_Row], str]:
    """The rows of the matrix without empty columns beside it, and the title above it."""
    sample = sheet.rows(_SAMPLE_ROWS)
    widest = max((sum(map(bool, row.cells)) for row in sample), default=0)
    span = len({column for row in sample for column, cell in enumerate(row.cells) if cell})
    require_within(widest - 2, MAX_MATRIX_STOPS, "stops in a distance matrix")
    rows = [_Row.of(*row) for row in islice(sheet.filled_rows(), span + _SAMPLE_ROWS)]
    if rows and says_total(rows[-1].cell(0)) and not any(map(says_total, rows[0].cells)):
        rows.pop()
    least, title = max(min(2, widest - 1), widest - 2), []
    while rows and _is_title(rows[0].cells, least):
        title += rows.pop(0).cells
    require(widest > 1 and 1 < len(rows) <= span + 2, UNRECOGNISED)
    widths = [row.width for row in rows]
    unused = set(range(max(widths)))
    for row in rows:
        unused -= {column for column, cell in enumerate(row.cells) if cell}
        if not unused:
            break
    if not unused and min(widths) == max(widths):
        return rows, " ".join(title)
    used = [column for column in range(max(widths)) if column not in unused]
    padded = ((row, row.cells + [""] * max(widths)) for row in rows)
    return [
        _Row.of(row.line, [cells[c] for c in used])._replace(width=bisect_left(used, row.width))
        for row, cells in padded
    ], " ".join(title)


def _is_title(cells: list[str], least: int) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) < least and sum(map(_is_filled_number, filled)) < 2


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
