"""Distances between locations, backed by a matrix or by coordinates.

Kernels are compiled for the kind that they meet: a test at each lookup would slow them by a third.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numba import types

from epose.jit import by_type, inline
from epose.problem.distance_metrics import offset_length

# Above this many locations, halving the memory is worth float32's rounding.
EXACT_UP_TO = 4000


class Points(NamedTuple):
    coords: np.ndarray  # (L, 3) as `metric_points` gives them
    metric: int
    nowhere: int = -1  # a location at no distance from any other, where open routes end


Distances = np.ndarray | Points  # a matrix is (L, L), float32 or float64


def matrix_from_rows(
    blocks: Iterable[tuple[slice | np.ndarray, np.ndarray]], size: int
) -> np.ndarray:
    """float32 if that is exact or the matrix is large, else float64.

    Where float32 must round it rounds up, so a route that is within a length limit by these
    distances is within it by the true ones.
    """
    matrix = np.empty((size, size), np.float64 if size <= EXACT_UP_TO else np.float32)
    for rows, block in blocks:
        # The first row spares most inexact blocks the full test.
        exact = size <= EXACT_UP_TO or all(_fits_float32(part) for part in (block[:1], block))
        matrix[rows] = block if exact else block * (1 + 2.0**-23)
    return matrix.astype(np.float32) if size <= EXACT_UP_TO and _fits_float32(matrix) else matrix


def priced_out(longest: float, legs: int) -> float:
    """A length for legs with no road: far above that of any plan with up to `legs` others."""
    return float(2 ** np.ceil(np.log2(4 * (legs + 1) * (longest or 1))))


def _fits_float32(values: np.ndarray) -> bool:
    return np.array_equal(values, values.astype(np.float32))


@inline
def _in_matrix(distances: Any, origin: int, target: int) -> float:
    return np.float64(distances[np.uint32(origin), np.uint32(target)])


@inline
def _between_points(distances: Any, origin: int, target: int) -> float:
    coords, one, other = distances.coords, np.uint32(origin), np.uint32(target)
    dx, dy = coords[one, 0] - coords[other, 0], coords[one, 1] - coords[other, 1]
    length = offset_length(distances.metric, dx, dy, coords[one, 2] - coords[other, 2])
    return 0.0 if (one == other) | (other == distances.nowhere) else length


distance = by_type(lambda kind: isinstance(kind, types.Array), _in_matrix, _between_points)
