"""Instances straight from arrays and edge lists, with no file."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from epose.errors import require
from epose.problem.distance_metrics import Metric
from epose.problem.edges import Edges
from epose.problem.instance import ArcInstance, Id, NodeInstance
from epose.problem.options import Options
from epose.problem.stops import Stops
from epose.problem.validation import numbers


def from_coordinates(
    coords: ArrayLike, demands: ArrayLike | None = None, *, geographic: bool = False, **options: Any
) -> NodeInstance:
    """Stops at rows of (x, y), or of (lat, lon) if `geographic`. Their ids are their positions.

    `options` are problem, capacity, vehicles, max_length and depot, as for `read`.
    """
    points = numbers(coords, "coordinates")
    require(
        points.ndim == 2 and points.shape[1] in ((2,) if geographic else (2, 3)),
        f"coordinates must have one row per stop and two columns, not shape {points.shape}",
    )
    metric = Metric.HAVERSINE if geographic else Metric.EUCLIDEAN
    return _with_demands(Stops(list(range(len(points))), metric, coords=points), demands, options)


def from_distances(
    matrix: ArrayLike, demands: ArrayLike | None = None, **options: Any
) -> NodeInstance:
    """Stops with the distance from i to j at `matrix[i][j]`, which need not be symmetric."""
    cells = numbers(matrix, "distances")
    require(
        cells.ndim == 2 and cells.shape[0] == cells.shape[1],
        f"distances must be a square matrix, not shape {cells.shape}",
    )
    stops = Stops(list(range(len(cells))), Metric.MATRIX, matrix=cells)
    return _with_demands(stops, demands, options)


def from_edges(edges: Iterable[Sequence[Any]], **options: Any) -> ArcInstance:
    """Arc routing on rows of (from, to, cost, demand[, oneway]). A demand above 0 is served."""
    rows = [tuple(row) for row in edges]
    for index, row in enumerate(rows):
        require(
            len(row) in (4, 5), f"edge {index} is {row}, not (from, to, cost, demand[, oneway])"
        )
    cost, demand, oneway = numbers([(*row, 0)[2:5] for row in rows], "edges").reshape(-1, 3).T
    require(np.isin(oneway, (0, 1)).all(), "oneway must be True or False")
    tails, heads = ([_id(row[end]) for row in rows] for end in (0, 1))
    found = Edges(tails, heads, cost, demand, demand > 0, oneway == 1)
    return found.instance("edges", Options.named(options))


def _with_demands(stops: Stops, demands: ArrayLike | None, options: dict) -> NodeInstance:
    if demands is not None:
        stops.demand = numbers(demands, "demands")
        require(
            stops.demand.shape == (len(stops.ids),),
            f"there must be {len(stops.ids)} demands, one per row with 0 for the depot, "
            f"not shape {stops.demand.shape}",
        )
    return stops.instance("stops", Options.named(options))


def _id(value: Any) -> Id:
    """NumPy hands out vertex numbers as its own integers, or as floats in a mixed array."""
    is_number = isinstance(value, int | float | np.number)
    return int(value) if is_number and float(value).is_integer() else str(value)
