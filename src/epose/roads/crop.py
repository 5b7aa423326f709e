"""The part of a large extract that the routes between some places can need."""

import math
from collections.abc import Sequence

import numpy as np

from epose.roads.globe import METRES_PER_DEGREE, degrees_east

_LEAST_MARGIN = 3000.0  # metres
_MAIN_ROADS = ("motorway", "trunk", "primary", "secondary")
_MAIN_ROAD_MARGINS = 4  # a ring road or a bridge can be worth a long way round


class Crop:
    """A box round the places, with a margin of 3 km or a quarter of its diagonal."""

    def __init__(self, places: np.ndarray, widening: float = 1.0) -> None:
        self.origin = float(places[0, 1])
        self.squeeze = math.cos(math.radians(np.abs(places[:, 0]).max()))
        east = degrees_east(places[:, 1], self.origin) * self.squeeze
        points = np.stack([places[:, 0], east], axis=1)
        self.low, self.high = points.min(axis=0).tolist(), points.max(axis=0).tolist()
        diagonal = math.dist(self.low, self.high)
        self.margin = widening * max(_LEAST_MARGIN / METRES_PER_DEGREE, diagonal / 4)

    def meets(self, places: Sequence[tuple[float, float]], road_class: str = "") -> bool:
        margin = self.margin * (_MAIN_ROAD_MARGINS if road_class.startswith(_MAIN_ROADS) else 1)
        north = [lat for lat, _ in places]
        if min(north) > self.high[0] + margin or max(north) < self.low[0] - margin:
            return False
        east = [degrees_east(lon, self.origin) * self.squeeze for _, lon in places]
        return min(east) <= self.high[1] + margin and max(east) >= self.low[1] - margin
