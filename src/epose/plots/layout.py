"""Where to draw an instance's nodes, and in which colours to draw its routes."""

import colorsys
from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import dijkstra

from epose.problem.distance_metrics import Metric
from epose.problem.instance import Instance, NodeInstance
from epose.problem.route_lines import roads_of
from epose.roads.globe import unbroken

_PIVOTS = 50
_FIRST_COLOURS = ("1f77b4", "ff7f0e", "2ca02c", "9467bd", "17becf", "e377c2", "8c564b", "bcbd22")


def route_colour(index: int) -> str:
    """Never red, which marks the depot and what cannot be served."""
    if index < len(_FIRST_COLOURS):
        return f"#{_FIRST_COLOURS[index]}"
    hue = 0.07 + 0.83 * (index * 0.618034 % 1)
    channels = colorsys.hsv_to_rgb(hue, 0.8, (0.85, 0.6)[index % 2])
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def is_lat_lon(instance: Instance) -> bool:
    return instance.geographic or getattr(instance, "metric", None) == Metric.GEO


def to_page(instance: Instance) -> Callable[[np.ndarray], np.ndarray]:
    """From rows of coordinates to x and y. Longitude runs across, and on over the antimeridian."""
    if instance.coords is None or not is_lat_lon(instance):
        return lambda points: points
    origin = middle_longitude(instance.coords)
    return lambda places: unbroken(places, origin)[:, ::-1]


def middle_longitude(places: np.ndarray) -> float:
    """0, unless the places lie closer together across the antimeridian."""
    lon = places[:, 1]
    return 180.0 if np.ptp(lon % 360) < min(np.ptp(lon) - 1, 180) else 0.0


def streets_around(
    instance: Instance, lines: list[np.ndarray], margin: float
) -> list[tuple[np.ndarray, str]]:
    """The shape and name of the streets in the lines' box, widened by a share of its size."""
    roads = roads_of(instance)
    if roads is None or not len(roads.shapes):
        return []
    shown = np.concatenate(lines)
    origin = middle_longitude(shown)
    shown, points = unbroken(shown, origin), unbroken(np.concatenate(roads.shapes), origin)
    spare = max(margin * np.ptp(shown, axis=0).max(), 0.01)  # degrees
    firsts = np.cumsum([0, *map(len, roads.shapes)])[:-1]
    meets = np.maximum.reduceat(points, firsts) >= shown.min(axis=0) - spare
    meets &= np.minimum.reduceat(points, firsts) <= shown.max(axis=0) + spare
    return [(roads.shapes[k], roads.names[k]) for k in np.flatnonzero(meets.all(axis=1)).tolist()]


def positions(instance: Instance) -> np.ndarray:
    """The instance's coordinates or, without any, a layout that respects its distances. (n, 2)"""
    if instance.coords is not None:
        return instance.coords[:, :2]
    count = len(instance.ids)
    pivots = np.unique(np.linspace(0, count - 1, _PIVOTS).astype(int))
    if isinstance(instance, NodeInstance):
        assert instance.matrix is not None
        return _pivot_mds((instance.matrix[pivots] + instance.matrix[:, pivots].T) / 2)
    distances = dijkstra(instance.network.graph, directed=False, indices=pivots)
    joined = np.isfinite(distances)
    return _pivot_mds(np.where(joined, distances, 1.2 * distances[joined].max()))


def _pivot_mds(distances: np.ndarray) -> np.ndarray:
    """Brandes and Pich's scaling, from each node's distances to a few pivots. (k, n) -> (n, 2)"""
    squared = distances.T**2
    centred = squared - squared.mean(0) - squared.mean(1, keepdims=True) + squared.mean()
    axes, spread, _ = np.linalg.svd(centred, full_matrices=False)
    layout = np.pad(axes * np.sqrt(spread), ((0, 0), (0, 1)))[:, :2]
    # Dead ends off one junction would land on the same spot.
    jitter = 0.1 * np.ptp(layout) / np.sqrt(len(layout))
    return layout + np.random.default_rng(0).normal(0, jitter, layout.shape)
