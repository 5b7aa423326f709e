"""Latitudes and longitudes on a plane, on both sides of the antimeridian too."""

from typing import Any

import numpy as np

METRES_PER_DEGREE = 111_195.0


def degrees_east(lon: Any, origin: Any) -> Any:
    """From -180 to 180, the shorter way round. For numbers or arrays."""
    return (lon - origin + 180) % 360 - 180


def unbroken(places: np.ndarray, origin: float) -> np.ndarray:
    """Rows of (lat, lon) whose longitudes run on past 180 degrees, as seen from the `origin`'s."""
    return places - 360 * np.round((places[:, 1:2] - origin) / 360) * (0, 1)


def flattened(places: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Rows of (lat, lon) as metres north and east of a place nearby."""
    east = degrees_east(places[:, 1], origin[1]) * np.cos(np.radians(origin[0]))
    return METRES_PER_DEGREE * np.stack([places[:, 0] - origin[0], east], axis=1)
