"""Reads a route sheet, epose's own CSV, back as a solution."""

import re
from collections.abc import Sequence

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.book import Header, best_headers
from epose.formats.tables.columns import Columns
from epose.formats.tables.sheets import Sheet
from epose.formats.tables.table import Table
from epose.problem.distance_metrics import metres_between
from epose.problem.instance import ArcInstance, Id, Instance, NodeInstance
from epose.problem.options import MAX_EDGES
from epose.problem.plain_rules import rules_of
from epose.problem.solution import Reload, Route, Served, Solution
from epose.system.text import is_number

_NAMES = {"route", "order", "vehicle", "id", "amount", "total_distance", "action", "edge", "edges"}
_NAMES |= {"from", "to", "lat", "lon"}
_ACTIONS = ("service", "deadhead", "reload", "serve", "drive", "refill", "dump", "end")
Row = dict[str, str]


def solution_from_sheet(instance: Instance, sheets: list[Sheet]) -> Solution | None:
    """None if no sheet has a route sheet's columns."""
    header = next(iter(best_headers(sheets, _columns, _heads_routes)), None)
    if header is None:
        return None
    routes: dict[str, list[Row]] = {}
    if len(header.sheet.rows(header.position + 2)) > header.position + 1:
        table = Table.below(*header, limit=MAX_EDGES)
        require(table.has("route"), "the column route is empty; fill it in")
        table.filled("route")
        columns = {name: _whole_numbers(table.peek(name)) for name in table.columns}
        for cells in zip(*columns.values(), strict=True):
            row = dict(zip(columns, cells, strict=True))
            routes.setdefault(row["route"], []).append(row)
    try:
        return Solution("", [_route(instance, *pair) for pair in routes.items()])
    except KeyError as error:
        raise InputError(f"the column {error} is missing") from None


def _columns(header: Sequence[str]) -> Columns:
    names = [cell.strip().lower().replace(" ", "_") for cell in header]
    return {name: [names.index(name)] for name in _NAMES.intersection(names)}


def _heads_routes(header: Header) -> bool:
    names = header.columns.keys()
    return names >= {"route", "order"} and ("action" in names or "total_distance" in names)


def _whole_numbers(cells: list[str]) -> list[str]:
    """Some programs save a column of whole numbers as 1.0, 2.0."""
    filled = [cell for cell in cells if cell]
    are_padded = all(re.fullmatch(r"-?\d+\.0", cell) for cell in filled)
    return [cell.removesuffix(".0") for cell in cells] if are_padded else cells


def _route(instance: Instance, name: str, rows: list[Row]) -> Route:
    order = [_number(row["order"], "order") for row in rows if row["order"]]
    require(
        order == sorted(order),
        f"the rows of route {name} disagree with their order column; sort or renumber them",
    )
    vehicles = {row["vehicle"] for row in rows if row.get("vehicle")}
    require(
        len(vehicles) < 2, f"route {name} names several vehicles: {', '.join(sorted(vehicles))}"
    )
    vehicle = _unescaped(vehicles.pop()) if vehicles else None
    if isinstance(instance, ArcInstance):
        return _edge_route(instance, rows, vehicle)
    return _stop_route(instance, rows, vehicle)


def _stop_route(instance: NodeInstance, rows: list[Row], vehicle: str | None) -> Route:
    """The first row is the start and the last the end, unless someone has removed them."""
    stops = [_id(instance, row["id"]) for row in rows]
    if instance.problem == "tsp":
        return Route(stops[:-1] if len(stops) > 1 and stops[0] == stops[-1] else stops)
    rules = rules_of(instance)
    kinds = rules.vehicles
    if vehicle is not None and instance.rules:
        pairs = zip(rules.vehicle_labels, rules.vehicle_types, strict=True)
        kinds = tuple(kinds[kind] for label, kind in pairs if str(label) == vehicle) or kinds
    first = int(stops[0] in [instance.ids[kind.start] for kind in kinds])
    last = len(stops) - (stops[-1] in [instance.ids[k.end] for k in kinds if k.end is not None])
    amounts = None
    if instance.problem == "sdvrp":
        amounts = [_number(row["amount"], "amount") for row in rows[first:last]]
    return Route(stops[first:last], amounts, vehicle=vehicle)


def _edge_route(instance: ArcInstance, rows: list[Row], vehicle: str | None) -> Route:
    edges: list[Served] = []
    reloads = []
    for row in rows:
        action = row["action"].lower()
        require(action in _ACTIONS, f"{action!r} is not an action; use {', '.join(_ACTIONS)}")
        if action in ("reload", "refill", "dump"):
            reloads.append(Reload(len(edges), _site(instance, row)))
        elif action == "serve":  # on a map, where an r marks an edge that is served in reverse
            for word in row["edges"].split():
                edge, *ends = _edge(instance, word.removesuffix("r"))
                edges.append(Served(edge, *ends[:: -1 if word.endswith("r") else 1]))
        elif action == "service":
            require(
                "edge" in row,
                "this sheet names streets but not their edges; check the JSON instead",
            )
            start, end = _id(instance, row["from"]), _id(instance, row["to"])
            edges.append(Served(_edge(instance, row["edge"]).edge, start, end))
    return Route(edges=edges, reloads=reloads, vehicle=vehicle)


def _edge(instance: ArcInstance, cell: str) -> Served:
    is_known = cell.isdecimal() and int(cell) < len(instance.ends)
    require(is_known, f"there is no edge with index {cell}")
    return Served(int(cell), *(instance.ids[end] for end in instance.ends[int(cell)]))


def _site(instance: ArcInstance, row: Row) -> Id:
    if "from" in row or instance.coords is None:
        return _id(instance, row["from"])
    places = [site.place for site in rules_of(instance).sites]
    require(places, "the sheet has a refill or a dump, so give the sites that it was solved with")
    here = np.array([[_number(row[axis], axis) for axis in ("lat", "lon")]])
    metres = metres_between(instance.coords[places], here)
    require(metres.min() < 2, f"there is no site at {row['lat']},{row['lon']}")
    return instance.ids[places[metres.argmin()]]


def _id(instance: Instance, cell: str) -> Id:
    position = instance.positions.get(cell, instance.positions.get(_unescaped(cell)))
    return cell if position is None else instance.ids[position]


def _unescaped(cell: str) -> str:
    return re.sub(r"^'(?=[=+\-@])", "", cell)


def _number(cell: str, column: str) -> float:
    cell = cell.replace(",", ".") if re.fullmatch(r"\d+,(\d{1,2}|\d{4,})", cell) else cell
    require(is_number(cell), f"{cell[:40]!r} in the column {column} is not a number")
    return int(cell) if cell.isdecimal() else float(cell)
