"""Routes as a table that a driver can read down."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.loads import plain_number
from epose.problem.route_lines import closed_walk
from epose.problem.solution import Route, Solution
from epose.system.text import write_csv

Row = dict[str, Any]


def write_route_sheet(instance: Instance, solution: Solution, path: Path) -> None:
    rows = []
    for number, route in enumerate(solution.routes, 1):
        lines = (
            _visits(instance, route)
            if isinstance(instance, NodeInstance)
            else _legs(instance, route)
        )
        rows += [{"route": number, "order": order} | row for order, row in enumerate(lines)]
    header = list(rows[0]) if rows else ["route", "order"]
    write_csv(path, header, [list(row.values()) for row in rows])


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
    """Each edge driven. On a map, a run of segments of one street is one row."""
    network, streets, so_far = instance.network, instance.streets, 0.0

    def heading(step: tuple[int, bool]) -> tuple[Any, bool]:
        return streets.names[step[0] // 2] if streets else step[0], step[1]

    for (street, serving), steps in groupby(route.steps, heading):
        arcs = np.array([step.arc for step in steps])
        edges, tail, head = arcs // 2, network.tails[arcs[0]], network.heads[arcs[-1]]
        cost = (instance.service_cost if serving else instance.cost)[edges].sum()
        so_far += cost
        row: Row = {"action": "service" if serving else "deadhead"}
        row |= {"street": street} if streets else {"edge": edges[0]}
        row |= {"from": instance.ids[tail], "to": instance.ids[head]}
        row["demand"] = instance.loads.quantity(instance.loads.demand[edges].sum() * serving)
        if instance.coords is None:
            yield row | {"cost": plain_number(cost), "total_cost": plain_number(so_far)}
        else:
            row |= {"metres": round(cost, 1), "total_metres": round(so_far, 1)}
            yield row | dict(zip(("to_lat", "to_lon"), instance.coords[head].tolist(), strict=True))
