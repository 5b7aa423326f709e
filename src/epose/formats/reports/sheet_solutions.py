"""Reads a route sheet, epose's own CSV, back as a solution."""

import csv
import io
import re

from epose.errors import InputError, require
from epose.problem.instance import ArcInstance, Id, Instance, NodeInstance
from epose.problem.plain_rules import rules_of
from epose.problem.solution import Reload, Route, Served, Solution
from epose.system.text import is_number

SIGNATURE = re.compile(r'(?i)\A\s*"?route"?([,;\t])"?(?:vehicle"?\1"?)?order\b')
Row = dict[str, str]


def solution_from_sheet(instance: Instance, text: str) -> Solution:
    header = SIGNATURE.match(text)
    assert header is not None
    try:
        names, *lines = csv.reader(io.StringIO(text.lstrip()), delimiter=header[1])
    except csv.Error as error:
        raise InputError(f"not a route sheet ({error})") from None
    names = [name.strip().lower() for name in names]
    routes: dict[str, list[Row]] = {}
    for line in lines:
        cells = [cell.strip() for cell in line] + [""] * len(names)
        if any(cells):
            routes.setdefault(cells[0], []).append(dict(zip(names, cells, strict=False)))
    try:
        return Solution("", [_route(instance, *pair) for pair in routes.items()])
    except KeyError as error:
        raise InputError(f"the column {error} is missing") from None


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
        action, here = row["action"].lower(), _id(instance, row["from"])
        require(action in ("service", "deadhead", "reload"), f"{action!r} is not an action")
        if action == "reload":
            reloads.append(Reload(len(edges), here))
        elif action == "service":
            require(
                "edge" in row or "edges" in row,
                "this sheet names streets but not their edges; check the plan's JSON instead",
            )
            for word in row.get("edges", row.get("edge", "")).split():
                edge = _number(word, "edge")
                require(edge in range(len(instance.ends)), f"there is no edge with index {word}")
                tail, head = (instance.ids[end] for end in instance.ends[int(edge)])
                edges.append(Served(int(edge), here, head if here == tail else tail))
                here = edges[-1].end
    return Route(edges=edges, reloads=reloads, vehicle=vehicle)


def _id(instance: Instance, cell: str) -> Id:
    position = instance.positions.get(cell, instance.positions.get(_unescaped(cell)))
    return cell if position is None else instance.ids[position]


def _unescaped(cell: str) -> str:
    return re.sub(r"^'(?=[=+\-@])", "", cell)


def _number(cell: str, column: str) -> float:
    require(is_number(cell), f"{cell[:40]!r} in the column {column} is not a number")
    return int(cell) if cell.isdecimal() else float(cell)
