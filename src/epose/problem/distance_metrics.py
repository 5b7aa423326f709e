"""Distance conventions. One formula each serves NumPy arrays and compiled kernels."""

from enum import IntEnum
from typing import Any

import numpy as np
from numba.extending import register_jitable

EARTH_RADIUS = 6_371_008.8  # metres


class Metric(IntEnum):
    MATRIX = 0
    EUCLIDEAN = 1
    ROUNDED = 2
    CEILING = 3
    ATT = 4
    MANHATTAN = 5
    MAXIMUM = 6
    GEO = 7
    HAVERSINE = 8
    TENTHS = 9
    THOUSANDTHS = 10


CONVENTIONS = {
    Metric.MATRIX: "as given in the matrix",
    Metric.EUCLIDEAN: "Euclidean, unrounded",
    Metric.ROUNDED: "Euclidean, each leg rounded to the nearest integer",
    Metric.CEILING: "Euclidean, each leg rounded up",
    Metric.ATT: "TSPLIB pseudo-Euclidean (ATT)",
    Metric.MANHATTAN: "Manhattan, each leg rounded to the nearest integer",
    Metric.MAXIMUM: "largest coordinate difference, each leg rounded to the nearest integer",
    Metric.GEO: "TSPLIB geographical kilometres (GEO)",
    Metric.HAVERSINE: "great-circle metres",
    Metric.TENTHS: "Euclidean, each leg cut down to tenths",
    Metric.THOUSANDTHS: "Euclidean, each leg rounded to thousandths",
}


def metric_points(metric: Metric, coords: np.ndarray) -> np.ndarray:
    """Coordinates as the (n, 3) points that `offset_length` measures between.

    Places on the globe become points on the unit sphere, so nearness is Euclidean for all.
    """
    if metric not in (Metric.GEO, Metric.HAVERSINE):
        return np.pad(coords, ((0, 0), (0, 3 - coords.shape[1])))
    if metric == Metric.GEO:  # degrees.minutes, with TSPLIB's own value of pi
        degrees = np.trunc(coords)
        lat, lon = (3.141592 * (degrees + 5 * (coords - degrees) / 3) / 180).T
    else:
        lat, lon = np.radians(coords).T
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=1)


@register_jitable(error_model="numpy")
def offset_length(metric: int, dx: Any, dy: Any, dz: Any) -> Any:
    """The length of the offset between two `metric_points`, for scalars or arrays."""
    squared = dx * dx + dy * dy + dz * dz
    if metric == Metric.ROUNDED.value:
        return np.floor(np.sqrt(squared) + 0.5)
    if metric == Metric.EUCLIDEAN.value:
        return np.sqrt(squared)
    if metric == Metric.TENTHS.value:
        return np.floor(10 * np.sqrt(squared)) / 10
    if metric == Metric.THOUSANDTHS.value:
        return np.floor(1000 * np.sqrt(squared) + 0.5) / 1000
    if metric == Metric.CEILING.value:
        return np.ceil(np.sqrt(squared))
    if metric == Metric.ATT.value:
        return np.ceil(np.sqrt(squared / 10))
    if metric == Metric.MANHATTAN.value:
        return np.floor(np.abs(dx) + np.abs(dy) + np.abs(dz) + 0.5)
    if metric == Metric.MAXIMUM.value:
        return np.floor(np.maximum(np.maximum(np.abs(dx), np.abs(dy)), np.abs(dz)) + 0.5)
    angle = 2 * np.arcsin(np.minimum(np.sqrt(squared) / 2, 1.0))
    if metric == Metric.GEO.value:
        return np.floor(6378.388 * angle + 1)
    return EARTH_RADIUS * angle


def metres_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Great-circle distances between rows of (lat, lon)."""
    offsets = metric_points(Metric.HAVERSINE, first) - metric_points(Metric.HAVERSINE, second)
    return offset_length(Metric.HAVERSINE, *offsets.T)
