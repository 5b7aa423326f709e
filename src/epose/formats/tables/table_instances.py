"""Tables of stops and of streets."""

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.cells import parse_ids
from epose.formats.tables.columns import meanings, table_kind
from epose.formats.tables.matrix_table import is_labelled_matrix, read_matrix
from epose.formats.tables.sheets import Sheet
from epose.formats.tables.table import Table
from epose.problem.distance_metrics import Metric
from epose.problem.edges import Edges
from epose.problem.instance import Id
from epose.problem.options import MAX_EDGES, MAX_STOPS, Options
from epose.problem.stops import Stops

_HEADER_WITHIN = 30  # rows


def read_table(sheets: list[Sheet], options: Options) -> Stops | Edges:
    headed = [
        (sheet, position, kind)
        for sheet in sheets
        for position, row in enumerate(sheet.rows(_HEADER_WITHIN))
        if (kind := table_kind(row.cells)) and not is_labelled_matrix(sheet, position)
    ]
    if not headed:
        return read_matrix(sheets)
    names = dict.fromkeys(sheet.name for sheet, _, _ in headed)
    require(len(names) == 1, f"the sheets {', '.join(names)} all hold tables; keep only one")
    sheet, position, kind = max(headed, key=lambda found: len(_header_meanings(*found[:2])))
    table = Table(sheet, position, MAX_STOPS if kind == "stops" else MAX_EDGES)
    require(
        not table.has("capacity") or options.capacity,
        "a capacity column is not read; give the capacity with --capacity",
    )
    found = _stops(table, options) if kind == "stops" else _streets(table, options)
    found.notes += table.notes_on_unused_columns()
    return found


def _header_meanings(sheet: Sheet, position: int) -> dict[str, list[int]]:
    return meanings(sheet.rows(position + 1)[position].cells)


def _stops(table: Table, options: Options) -> Stops:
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
    if options.depot is None and (marked := _marked_depots(table)):
        require(len(marked) == 1, "several depots are unsupported; mark only one")
        stops.stated = Options(depot=ids[marked[0]])
    depot = [stops.find_depot(options.over(stops.stated))]
    if (demand := table.first_of("demand", "measure")) and options.problem != "tsp":
        stops.demand = table.numbers(demand, blank_is_zero=depot)
    if table.has("service time") and options.max_length:
        stops.service_times = table.numbers("service time", blank_is_zero=depot)
        stops.notes += ("Service times count towards --max-length, in the units of distance.",)
    return stops


def _marked_depots(table: Table) -> list[int]:
    if table.has("depot"):
        return np.flatnonzero(table.flags("depot")).tolist()
    kinds = table.text("type") if table.has("type") else []
    return [row for row, kind in enumerate(kinds) if kind.lower() == "depot"]


def _streets(table: Table, options: Options) -> Edges:
    require(
        not table.has("depot") or options.depot is not None,
        "a depot column is not read; give --depot",
    )
    table.refuse(table.columns.get("service time", []) if options.max_length else [])
    count = len(table.rows)
    cost = table.first_of("cost", "length", "measure")
    demand = table.first_of("demand", *(["measure"] if cost != "measure" else []))
    if cost is None or demand is None:
        raise InputError("a table of streets needs a demand column; 0 marks those not to serve")
    ends = parse_ids(table.filled("from") + table.filled("to"))
    demands = table.numbers(demand, blank_is_zero=range(count) if table.blanks_are_meant else ())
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
