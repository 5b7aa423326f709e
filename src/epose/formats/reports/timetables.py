"""A plan as tables for people: rounded figures with their units, for a workbook or a page."""

import math
from typing import Any, NamedTuple

import numpy as np

from epose.formats.reports.figures import Figures, Link, TimeOfDay
from epose.formats.reports.instructions import action_word, instruction_rows
from epose.formats.tables.plan_table import FIRST_HEADINGS
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.solution import Route, Solution


class Timetable(NamedTuple):
    title: str
    facts: list[str]
    columns: dict[
        str, list[Any]
    ]  # by their headings; a cell is text, a number, `TimeOfDay` or `Link`

    @property
    def decimals(self) -> list[int]:
        """For each column, the most that any of its numbers has."""
        return [
            max(
                (
                    len(f"{v:f}".rstrip("0").partition(".")[2])
                    for v in values
                    if isinstance(v, float)
                ),
                default=0,
            )
            for values in self.columns.values()
        ]

    @property
    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*self.columns.values(), strict=True))


def overview(figures: Figures, solution: Solution) -> Timetable:
    """A row for each route."""
    routes, rules = solution.routes, figures.rules
    columns: dict[str, list[Any]] = {"Vehicle": figures.vehicle_names(routes)}
    if any(drivers := list(map(figures.driver, routes))):
        columns["Driver"] = drivers
    columns[figures.jobs.capitalize()] = list(map(figures.job_count, routes))
    if figures.is_timed:
        columns["Leaves"] = [figures.moment(route.departure or 0) for route in routes]
        columns["Ends"] = [figures.moment((r.departure or 0) + (r.duration or 0)) for r in routes]
        unit = " (h:mm)" * rules.clock
        columns[f"Duration{unit}"] = [figures.moment(route.duration or 0) for route in routes]
    columns[f"Distance{figures.unit}"] = [figures.length(r.distance or 0) for r in routes]
    for kind, name in figures.kinds_of_load:
        loads = [figures.peak_load(route, kind) for route in routes]
        columns[name] = [load for load, _ in loads]
        columns[f"{name}, capacity"] = [capacity for _, capacity in loads]
    if figures.has_own_cost(solution):
        columns["Cost"] = [round(route.cost or 0, 2) for route in routes]
    return Timetable(figures.instance.name, figures.totals(solution), columns)


def unserved_table(figures: Figures, solution: Solution) -> Timetable:
    instance, left = figures.instance, solution.unserved
    reasons = [entry.reason + " (optional)" * (not entry.required) for entry in left]
    if not isinstance(instance, NodeInstance):
        streets = [instance.edge_label(int(entry.stop)) for entry in left]
        return Timetable("Unserved", [], {"Street": streets, "Reason": reasons})
    nodes = [instance.positions[str(entry.stop)] for entry in left]
    columns = _identity(instance, nodes) | {"Reason": reasons} | _windows(figures, nodes)
    columns |= _quantities(figures, nodes)
    facts = [f"Not served: {len(left):,}." if left else "Every stop is served."]
    return Timetable("Unserved", facts, _with_own(instance, nodes, columns))


def route_tables(figures: Figures, solution: Solution) -> list[Timetable]:
    names = figures.vehicle_names(solution.routes)
    return [
        Timetable(name, figures.route_facts(route), _route_columns(figures, route))
        for name, route in zip(names, solution.routes, strict=True)
    ]


def plan_frame(instance: Instance, solution: Solution) -> Any:
    import pandas as pd

    def plain(cell: Any) -> Any:
        if isinstance(cell, TimeOfDay):
            return pd.Timedelta(minutes=cell.minutes)
        return cell.address if isinstance(cell, Link) else cell

    return pd.DataFrame(
        {"Vehicle": table.title} | dict(zip(table.columns, map(plain, row), strict=True))
        for table in route_tables(Figures(instance), solution)
        for row in table.rows
    )


def _street_columns(instance: ArcInstance, route: Route) -> dict[str, list[Any]]:
    if instance.streets is None:
        served = route.edges or []
        return {
            "No.": list(range(1, len(served) + 1)),
            "Serve from": [edge.start for edge in served],
            "To": [edge.end for edge in served],
        }
    rows = instruction_rows(instance, route)
    return {
        "Time": [row["time"][:5] for row in rows],
        "Instruction": [row["instruction"] for row in rows],
        "Street": [row["street"] for row in rows],
        "Action": [action_word(instance, row) for row in rows],
        "Length (m)": [round(row["metres"]) or None for row in rows],
        "So far (km)": [round(row["total_metres"] / 1000, 2) for row in rows],
        "Navigate to": [Link.to(row["lat"], row["lon"]) for row in rows],
    }


def _route_columns(figures: Figures, route: Route) -> dict[str, list[Any]]:
    """The start, each call, and the end."""
    instance, kind = figures.instance, figures.kind_of(route)
    if isinstance(instance, ArcInstance):
        return _street_columns(instance, route)
    calls = [instance.positions[str(stop)] for stop in route.stops or ()]
    if instance.problem == "tsp":
        first = calls.index(kind.start)
        calls = calls[first + 1 :] + calls[:first]
    has_end = kind.end is not None
    nodes = [kind.start, *calls, *([] if kind.end is None else [kind.end])]
    count = iter(range(1, len(calls) + 1))
    numbers = ["Reload" if node in figures.places else next(count) for node in calls]
    columns: dict[str, list[Any]] = {FIRST_HEADINGS[0]: ["Start", *numbers, *["End"] * has_end]}
    columns |= _identity(instance, nodes)
    if figures.is_timed and route.schedule:
        departure, moment = route.departure or 0, figures.moment
        ends = [moment(departure + (route.duration or 0))] * has_end
        columns["Arrive"] = [None, *(moment(call.arrive) for call in route.schedule), *ends]
        waits = [figures.wait(call.start - call.arrive) for call in route.schedule]
        if any(waits):
            columns["Wait" + " (min)" * figures.rules.clock] = [None, *waits, *[None] * has_end]
        leaves = [moment(call.leave) for call in route.schedule]
        columns["Leave"] = [moment(departure), *leaves, *[None] * has_end]
    columns |= _windows(figures, nodes) | _quantities(figures, nodes, route)
    walk = np.array(nodes)
    legs = (instance.distances(walk[:-1], walk[1:]) if route.legs is None else route.legs).tolist()
    columns[f"Drive{figures.unit}"] = [None, *(figures.length(leg, fine=True) for leg in legs)]
    return _with_own(instance, nodes, columns)


def _identity(instance: NodeInstance, nodes: list[int]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {FIRST_HEADINGS[1]: [instance.ids[node] for node in nodes]}
    if instance.names and any(instance.names[n] != str(instance.ids[n]) for n in nodes):
        columns["Name"] = [instance.names[node] for node in nodes]
    return columns


def _windows(figures: Figures, nodes: list[int]) -> dict[str, list[Any]]:
    rules, texts = figures.rules, []
    for node in nodes:
        opens, closes = (figures.moment_text(t) for t in (rules.opens[node], rules.closes[node]))
        has_start, has_end = rules.opens[node] > 0, rules.closes[node] < math.inf
        choices = ("", f"from {opens}", f"by {closes}", f"{opens}\u2013{closes}")
        texts.append("" if node in figures.places else choices[has_start + 2 * has_end])
    return {"Window": texts} if any(texts) else {}


def _quantities(figures: Figures, nodes: list[int], route: Route | None = None) -> dict[str, list]:
    """What is delivered and picked up. At the start and at a reload, what is put on board."""
    rules, columns = figures.rules, {}
    for kind, name in figures.kinds_of_load:
        scale = float(rules.load_scales[kind])
        delivered, picked = (own[nodes, kind] / scale for own in (rules.deliveries, rules.pickups))
        if route and route.amounts:
            delivered[1:-1] = route.amounts
        on_board = route and route.on_board is not None and route.on_board[:, kind]
        for row, node in enumerate(nodes if route else ()):
            if node in figures.places and isinstance(on_board, np.ndarray) and row < len(on_board):
                delivered[row] = on_board[row]
            elif row == 0 and route:
                delivered[row] = route.load or 0
        columns[name] = [figures.amount(amount) or None for amount in delivered.tolist()]
        if picked.any():
            columns[f"Pick up {name}"] = [figures.amount(p) or None for p in picked.tolist()]
    return columns


def _with_own(
    instance: NodeInstance, nodes: list[int], columns: dict[str, list]
) -> dict[str, list]:
    for title, cells in (instance.details or {}).items():
        if any(own := [cells[node] for node in nodes]):
            columns[title + " (input)" * (title in (*columns, "Vehicle"))] = own
    if instance.geographic and instance.coords is not None:
        columns["Navigate to"] = [Link.to(*instance.coords[node].tolist()) for node in nodes]
    return columns
