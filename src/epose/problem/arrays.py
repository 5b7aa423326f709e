"""Instances straight from arrays and edge lists, with no file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from epose.errors import require
from epose.problem.distance_metrics import Metric
from epose.problem.edges import Edges
from epose.problem.instance import ArcInstance, Id, NodeInstance
from epose.problem.keywords import split_keywords
from epose.problem.operations import Operations, Quantities
from epose.problem.plain_rules import AnyInstance
from epose.problem.rule_building import with_operations
from epose.problem.stops import Stops
from epose.problem.validation import numbers


def from_coordinates(
    coords: ArrayLike,
    demands: Quantities | None = None,
    *,
    geographic: bool = False,
    durations: ArrayLike | None = None,
    **options: Any,
) -> NodeInstance:
    """Stops at rows of (x, y), or of (lat, lon) if `geographic`. Their ids are their positions.

    `options` are problem, capacity, max_length, depot, rounding, and the keywords of `with_rules`.
    `durations[i][j]` is the travel time from i to j.
    """
    points = numbers(coords, "coordinates")
    require(
        points.ndim == 2 and points.shape[1] in ((2,) if geographic else (2, 3)),
        f"coordinates must have one row per stop and two columns, not shape {points.shape}",
    )
    metric = Metric.HAVERSINE if geographic else Metric.EUCLIDEAN
    stops = Stops(list(range(len(points))), metric, coords=points)
    return _instance(stops, demands, durations, options)


def from_distances(
    matrix: ArrayLike,
    demands: Quantities | None = None,
    *,
    durations: ArrayLike | None = None,
    **options: Any,
) -> NodeInstance:
    """Stops with the distance from i to j at `matrix[i][j]`, or inf where there is no road.

    The rest is as for `from_coordinates`.
    """
    cells = numbers(matrix, "distances")
    require(
        cells.ndim == 2 and cells.shape[0] == cells.shape[1],
        f"distances must be a square matrix, not shape {cells.shape}",
    )
    stops = Stops(list(range(len(cells))), Metric.MATRIX, matrix=cells)
    return _instance(stops, demands, durations, options)


def from_edges(
    edges: Iterable[Sequence[Any]], demands: Quantities | None = None, **options: Any
) -> ArcInstance:
    """Arc routing on rows of (from, to, cost, demand[, oneway]). An edge with a load is served.

    `demands` replace the rows' own, for several kinds of load. `options` are as for
    `from_coordinates`, with an entry per edge.
    """
    rows = [tuple(row) for row in edges]
    for index, row in enumerate(rows):
        require(
            len(row) in (4, 5), f"edge {index} is {row}, not (from, to, cost, demand[, oneway])"
        )
    cost, demand, oneway = numbers([(*row, 0)[2:5] for row in rows], "edges").reshape(-1, 3).T
    require(np.isin(oneway, (0, 1)).all(), "oneway must be True or False")
    tails, heads = ([_id(row[end]) for row in rows] for end in (0, 1))
    general, operations = split_keywords(options, demands)
    required = demand > 0
    if operations is not None:
        required = required & (demands is None) | _is_loaded(operations, len(rows))
    found = Edges(tails, heads, cost, demand, required, oneway == 1, operations=operations)
    return found.instance("edges", general)


def with_rules(instance: AnyInstance, **rules: Any) -> AnyInstance:
    """A textbook instance, such as a table or a map, with times, a fleet or optional work.

    For each stop or edge: windows, service_times, release_times, pickups, prizes and skills.
    For the fleet: vehicles (a number or a list of `Vehicle`), capacity, max_length, shift,
    max_duration, open_end, speed, sites and unload_last. For the plan: balance, start and locked.
    """
    general, operations = split_keywords(rules, in_metres=instance.geographic)
    for name in ("problem", "depot", "rounding"):
        require(getattr(general, name) is None, f"give {name} when the instance is made or read")
    return with_operations(instance, (operations or Operations()).under(general))


def _instance(stops: Stops, demands: Any, durations: Any, options: dict) -> NodeInstance:
    size, several = len(stops.ids), None
    if isinstance(demands, Mapping) or hasattr(demands, "columns"):
        several = demands
    elif demands is not None:
        demands = numbers(demands, "demands")
        require(
            demands.ndim in (1, 2) and len(demands) == size,
            f"there must be {size} demands, one per row with 0 for the depot, "
            f"not shape {demands.shape}",
        )
        stops.demand, several = (demands, None) if demands.ndim == 1 else (None, demands)
    if durations is not None:
        stops.durations = numbers(durations, "durations")
        require(
            stops.durations.shape == (size, size),
            f"durations must be a {size} by {size} matrix, not shape {stops.durations.shape}",
        )
    in_metres = stops.metric == Metric.HAVERSINE
    general, stops.operations = split_keywords(options, several, in_metres, durations is not None)
    return stops.instance("stops", general)


def _is_loaded(operations: Operations, size: int) -> np.ndarray:
    loaded = np.zeros(size, bool)
    for loads in (operations.deliveries, operations.pickups):
        for part in loads.values() if isinstance(loads, Mapping) else [loads]:
            amounts = numbers(part, "loads")
            if amounts.shape[:1] == (size,):  # another shape is refused later, with its cause
                loaded |= (amounts.reshape(size, -1) > 0).any(axis=1)
    return loaded


def _id(value: Any) -> Id:
    """NumPy hands out vertex numbers as its own integers, or as floats in a mixed array."""
    is_number = isinstance(value, int | float | np.number)
    return int(value) if is_number and float(value).is_integer() else str(value)
