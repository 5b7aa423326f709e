"""Routes as a table that a driver can read down."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from epose.formats.reports.instructions import instruction_rows
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.itinerary import tidy
from epose.problem.loads import plain_number
from epose.problem.route_lines import closed_walk, trips
from epose.problem.rules import Rules
from epose.problem.solution import Route, Solution
from epose.system.text import write_csv
from epose.system.units import clock_text

Row = dict[str, Any]


def write_route_sheet(instance: Instance, solution: Solution, path: Path) -> None:
    rows = []
    for number, route in enumerate(solution.routes, 1):
        first = {} if route.vehicle is None else {"vehicle": route.vehicle}
        lines = enumerate(_lines(instance, route))
        rows += [{"route": number, "order": order} | first | row for order, row in lines]
    header = list(rows[0]) if rows else ["route", "order"]
    write_csv(path, header, [list(row.values()) for row in rows])


def _lines(instance: Instance, route: Route) -> Iterable[Row]:
    if isinstance(instance, NodeInstance):
        return _visits(instance, route)
    return instruction_rows(instance, route) if instance.streets else _legs(instance, route)


def _visits(instance: NodeInstance, route: Route) -> Iterator[Row]:
    """The start, each stop, and the end."""
    walk = np.array(closed_walk(instance, route))
    legs = np.append(
        0, instance.distances(walk[:-1], walk[1:]) if route.legs is None else route.legs
    )
    work = (
        _amounts(instance, route, walk)
        if instance.rules is None
        else _calls(instance.rules, route, walk)
    )
    axes = ("lat", "lon") if instance.geographic else ("x", "y", "z")
    columns = walk.tolist(), work, legs.tolist(), legs.cumsum().tolist()
    for node, done, leg, so_far in zip(*columns, strict=True):
        row: Row = {"id": instance.ids[node]}
        if instance.names:
            row["name"] = instance.names[node]
        if instance.coords is not None:
            row |= dict(zip(axes, map(plain_number, instance.coords[node].tolist()), strict=False))
        yield row | done | {"distance": tidy(leg), "total_distance": tidy(so_far)}


def _amounts(instance: NodeInstance, route: Route, walk: np.ndarray) -> list[Row]:
    if instance.problem == "tsp":
        return [{}] * len(walk)
    loads = instance.loads
    amounts = route.amounts or map(loads.quantity, loads.demand[walk[1:-1]].tolist())
    return [{"amount": amount} for amount in (0, *amounts, 0)]


def _calls(rules: Rules, route: Route, walk: np.ndarray) -> list[Row]:
    """Times, and for each kind of load what is delivered, picked up, and on board afterwards."""
    assert route.on_board is not None
    departure = route.departure or 0
    shown = clock_text if rules.clock else tidy
    times: list[Iterable[Any]] = [
        ("", "", shown(departure)),
        *(map(shown, call[1:]) for call in route.schedule or ()),
        (shown(departure + (route.duration or 0)), "", ""),
    ]
    rows = [dict(zip(("arrive", "start", "leave"), own, strict=True)) for own in times[: len(walk)]]
    scales = np.array(rules.load_scales, float)
    tables = {"amount": rules.deliveries[walk] / scales}
    if rules.pickups.any():
        tables["pickup"] = rules.pickups[walk] / scales
    tables["on_board"] = np.vstack([route.on_board, 0 * scales])
    for title, table in tables.items():
        for name, column in zip(rules.load_names, table.T.tolist(), strict=True):
            header = f"{title} {name}" if len(scales) > 1 else title
            for row, amount in zip(rows, column, strict=False):
                row[header] = plain_number(amount)
    return rows


def _legs(instance: ArcInstance, route: Route) -> Iterator[Row]:
    """Each edge driven, and each reload."""
    network, ids, so_far = instance.network, instance.ids, 0.0
    for number, trip in enumerate(trips(route)):
        if number:
            site = route.reloads[number - 1].site
            row = {"action": "reload", "edge": "", "from": site, "to": site, "demand": 0}
            yield row | {"cost": 0, "total_cost": plain_number(so_far)}
        for arc, serving in trip:
            cost = (instance.service_cost if serving else instance.cost)[arc // 2]
            so_far += cost
            yield {
                "action": "service" if serving else "deadhead",
                "edge": arc // 2,
                "from": ids[network.tails[arc]],
                "to": ids[network.heads[arc]],
                "demand": instance.loads.quantity(instance.loads.demand[arc // 2] * serving),
                "cost": plain_number(cost),
                "total_cost": plain_number(so_far),
            }
