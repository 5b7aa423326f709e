"""Tables of stops and of streets."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from epose.errors import InputError, require
from epose.formats.cells import parse_ids, parse_numbers, says_total, shown_mark
from epose.formats.columns import meanings, table_kind
from epose.formats.matrix_table import read_matrix
from epose.formats.sheets import Sheet
from epose.model.edges import Edges
from epose.model.instance import Id
from epose.model.metrics import Metric
from epose.model.options import MAX_EDGES, MAX_STOPS, Options
from epose.model.stops import Stops

_HEADER_WITHIN = 30  # rows
_NUMERIC = ("x", "y", "z", "lat", "lon", "demand", "measure", "cost", "length", "service cost")
_YES = {"1", "1.0", "1,0", "true", "yes", "y", "t", "x", "ja", "oui", "si", "wahr"}
_NO = {"", "0", "0.0", "0,0", "false", "no", "n", "f", "nein", "non", "falsch"}


def read_table(sheets: list[Sheet], options: Options) -> Stops | Edges:
    headed = [
        (sheet, position, kind)
        for sheet in sheets
        for position, row in enumerate(sheet.rows(_HEADER_WITHIN))
        if (kind := table_kind(row.cells))
    ]
    if not headed:
        return read_matrix(sheets)
    names = dict.fromkeys(sheet.name for sheet, _, _ in headed)
    require(len(names) == 1, f"the sheets {', '.join(names)} all hold tables; keep only one")
    sheet, position, kind = max(headed, key=lambda found: len(_header_meanings(*found[:2])))
    table = _Table(sheet, position, MAX_STOPS if kind == "stops" else MAX_EDGES)
    require(
        not table.has("capacity") or options.capacity,
        "a capacity column is not read; give the capacity with --capacity",
    )
    return _stops(table, options) if kind == "stops" else _streets(table)


def _header_meanings(sheet: Sheet, position: int) -> dict[str, list[int]]:
    return meanings(sheet.rows(position + 1)[position].cells)


class _Table:
    def __init__(self, sheet: Sheet, header_position: int, limit: int) -> None:
        header, *rows = sheet.rows(header_position + limit + 2)[header_position:]
        require(len(rows) <= limit, f"the table has more rows than the limit of {limit:,}")
        self.header, self.delimiter = header.cells, sheet.delimiter
        self.columns = meanings(self.header)
        # Joined exports repeat their header, and notes start with '#'.
        self.rows = [
            row
            for row in rows
            if row.cells != self.header and not (row.cells[0][:1] == "#" and not any(row.cells[1:]))
        ]
        require(self.rows, f"there are no rows below the header in line {header.line}")
        width = len(self.header)
        for row in self.rows:
            if len(row.cells) > width and any(row.cells[width:]):
                raise InputError(
                    f"line {row.line} has {len(row.cells)} cells, but the header has {width}; "
                    "put quotes round any cell that contains the separator"
                )
            row.cells.extend([""] * (width - len(row.cells)))
        used = [
            c for c in self.columns.get("unsupported", ()) if any(r.cells[c] for r in self.rows)
        ]
        require(
            not used,
            f"columns {', '.join(self.header[c] for c in used)} are unsupported; "
            "remove them to solve without that constraint",
        )

        if (
            len(self.rows) > 2
            and any(map(says_total, self.rows[-1].cells))
            and self._ends_in_sums()
        ):
            self.rows.pop()

    def _ends_in_sums(self) -> bool:
        """A last row called Total may also be a stop of that name."""
        place = self.first_of("x", "lat", "cost", "length", "measure") or ""
        values = self.numbers(place, blank_is_zero=[-1])
        return not self.text(place)[-1] or bool(np.isclose(values[-1], values[:-1].sum(), 1e-3, 0))

    def has(self, meaning: str) -> bool:
        return meaning in self.columns

    def first_of(self, *choices: str) -> str | None:
        return next(filter(self.has, choices), None)

    def line_of(self, row: int) -> int:
        return self.rows[row].line

    def text(self, meaning: str) -> list[str]:
        column, *others = self.columns[meaning]
        require(
            not others or meaning in ("id", "name"),
            f"columns {', '.join(self.header[c] for c in (column, *others))} could each be the "
            f"{meaning.replace('measure', 'demand')}; keep one, or give it exactly that name",
        )
        return [row.cells[column] for row in self.rows]

    def locate(self, meaning: str, row: int) -> str:
        return f"line {self.line_of(row)}, column {self.header[self.columns[meaning][0]]}"

    def filled(self, meaning: str) -> list[str]:
        cells = self.text(meaning)
        if "" in cells:
            raise InputError(f"{self.locate(meaning, cells.index(''))} is empty; fill it in")
        return cells

    def numbers(self, meaning: str, blank_is_zero: Sequence[int] = ()) -> np.ndarray:
        cells = self.text(meaning)
        for row in blank_is_zero:
            cells[row] = cells[row] or "0"
        return parse_numbers(
            cells,
            lambda row: self.locate(meaning, row),
            self.delimiter,
            self._decimal_mark,
            small=meaning in ("lat", "lon"),
        )

    def flags(self, meaning: str) -> np.ndarray:
        words = [cell.lower() for cell in self.text(meaning)]
        for row, word in enumerate(words):
            if word not in _YES and word not in _NO:
                raise InputError(f"{self.locate(meaning, row)}: write yes or no, not {word[:40]!r}")
        return np.array([word in _YES for word in words])

    @cached_property
    def _decimal_mark(self) -> str | None:
        columns = [self.columns[meaning][0] for meaning in _NUMERIC if self.has(meaning)]
        marks = {shown_mark([row.cells[column] for row in self.rows]) for column in columns}
        return next(iter(marks - {None})) if len(marks - {None}) == 1 else None


def _stops(table: _Table, options: Options) -> Stops:
    geographic = table.has("lat") and table.has("lon")
    axes = ("lat", "lon") if geographic else ("x", "y", "z")[: 2 + table.has("z")]
    names = table.text("name") if table.has("name") else None
    ids: list[Id] = list(range(len(table.rows)))
    if table.has("id"):
        ids = parse_ids(table.filled("id"))
    elif names and "" not in names and len(set(names)) == len(names):
        ids = parse_ids(names)
    stops = Stops(
        ids,
        Metric.HAVERSINE if geographic else Metric.EUCLIDEAN,
        np.stack([table.numbers(axis) for axis in axes], axis=1),
        names=names,
        line_of=table.line_of,
    )
    if table.has("depot") and options.depot is None:
        marked = np.flatnonzero(table.flags("depot"))
        require(len(marked) < 2, "several depots are unsupported; mark one in the depot column")
        stops.stated = Options(depot=ids[marked[0]] if len(marked) else None)
    depot = [stops.find_depot(options.over(stops.stated))]
    if (demand := table.first_of("demand", "measure")) and options.problem != "tsp":
        stops.demand = table.numbers(demand, blank_is_zero=depot)
    if table.has("service time") and options.max_length:
        stops.service_times = table.numbers("service time", blank_is_zero=depot)
    return stops


def _streets(table: _Table) -> Edges:
    count = len(table.rows)
    cost = table.first_of("cost", "length", "measure")
    demand = table.first_of("demand", *(["measure"] if cost != "measure" else []))
    if cost is None or demand is None:
        raise InputError("a table of streets needs a demand column; 0 marks those not to serve")
    ends = parse_ids(table.filled("from") + table.filled("to"))
    # In a workbook a failed formula reads as a blank, which must not pass for "nothing to serve".
    demands = table.numbers(demand, blank_is_zero=range(count) if table.delimiter else ())
    return Edges(
        ends[:count],
        ends[count:],
        table.numbers(cost),
        demands,
        required=table.flags("required") if table.has("required") else demands > 0,
        oneway=table.flags("oneway") if table.has("oneway") else np.zeros(count, bool),
        service_cost=table.numbers("service cost") if table.has("service cost") else None,
        line_of=table.line_of,
    )
