"""Distances between locations, backed by a matrix or by coordinates."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from epose.jit import helper, inline
from epose.model.metrics import Metric, offset_length

# Up to here a float32 holds every integer.
_FLOAT32_EXACT = 2**24
# Above this many locations, halving the memory is worth float32's rounding.
_EXACT_UP_TO = 4000


class Distances(NamedTuple):
    """Exactly one of the three arrays is in use, so kernels compile once for all of them."""

    compact: np.ndarray  # (L, L) float32
    exact: np.ndarray  # (L, L) float64
    points: np.ndarray  # (L, 3) float64
    metric: int


def from_points(points: np.ndarray, metric: Metric) -> Distances:
    empty = np.empty((0, 0))
    return Distances(empty.astype(np.float32), empty, np.ascontiguousarray(points), int(metric))


def from_rows(blocks: Iterable[tuple[slice, np.ndarray]], size: int) -> Distances:
    """A matrix from its blocks of rows. Where float32 must round, it rounds up, so a route
    within a length limit by these distances is within it by the true ones."""
    matrix = np.empty((size, size), np.float64 if size <= _EXACT_UP_TO else np.float32)
    for rows, block in blocks:
        whole = block.max() < _FLOAT32_EXACT and not (block - np.floor(block)).any()
        matrix[rows] = block if whole or size <= _EXACT_UP_TO else block * (1 + 2.0**-23)
    compact = matrix.astype(np.float32, copy=False)
    unused = from_points(np.empty((0, 3)), Metric.MATRIX)
    if compact is matrix or np.array_equal(compact, matrix):
        return unused._replace(compact=compact)
    return unused._replace(exact=matrix)


@inline
def distance(distances: Distances, origin: int, target: int) -> float:
    row, column = np.uintp(origin), np.uintp(target)  # unsigned indices skip the wraparound test
    if len(distances.compact):
        return np.float64(distances.compact[row, column])
    if len(distances.exact):
        return distances.exact[row, column]
    return _between_points(distances.points, distances.metric, row, column)


@helper
def _between_points(points: np.ndarray, metric: int, origin: np.uintp, target: np.uintp) -> float:
    if origin == target:
        return 0.0
    dx = points[origin, 0] - points[target, 0]
    dy = points[origin, 1] - points[target, 1]
    return offset_length(metric, dx, dy, points[origin, 2] - points[target, 2])
