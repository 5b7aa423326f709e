"""Routes as a table that a driver can read down."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from epose.formats.reports.instructions import instruction_rows
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.loads import plain_number
from epose.problem.route_lines import closed_walk, trips
from epose.problem.solution import Route, Solution
from epose.system.text import write_csv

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
    """The start, each stop, and the return."""
    walk = np.array(closed_walk(instance, route))
    legs = np.append(0, instance.distances(walk[:-1], walk[1:]))
    amounts = route.amounts or map(
        instance.loads.quantity, instance.loads.demand[walk[1:-1]].tolist()
    )
    axes = ("lat", "lon") if instance.geographic else ("x", "y", "z")
    columns = walk.tolist(), [0, *amounts, 0], legs.tolist(), legs.cumsum().tolist()
    for node, amount, leg, so_far in zip(*columns, strict=True):
        row: Row = {"id": instance.ids[node]}
        if instance.names:
            row["name"] = instance.names[node]
        if instance.coords is not None:
            row |= dict(zip(axes, map(plain_number, instance.coords[node].tolist()), strict=False))
        if instance.problem != "tsp":
            row["amount"] = amount
        yield row | {"distance": plain_number(leg), "total_distance": plain_number(so_far)}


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
