"""What a map adds to an instance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epose.problem.arc_paths import TurnRules
from epose.problem.distance_metrics import metres_between

_SIGHT_METRES = 10.0  # a kerb's rounding is shorter than this


@dataclass(frozen=True, eq=False)
class StreetMap:
    """For an arc instance. Lists have one entry per edge."""

    names: list[str]
    shapes: list[np.ndarray]  # (k, 2) lat, lon from the edge's tail to its head
    turns: TurnRules
    left_out: dict[int, str]  # the edges that were asked for but are not served, and why
    roundabout: np.ndarray  # (E,) bool
    speeds: tuple[float, float]  # metres per second, when driving and when serving
    from_osm: bool  # and so owes OpenStreetMap a credit
    verb: str = "drive"  # for passing along a street without serving it

    @property
    def unreachable(self) -> np.ndarray:
        return np.array(sorted(self.left_out), int)

    @cached_property
    def bearings(self) -> np.ndarray:
        """Per arc, the compass direction of its first few metres, in degrees."""
        points, sizes = np.concatenate(self.shapes), np.array([len(s) for s in self.shapes])
        last = sizes.cumsum() - 1
        first = last - sizes + 1
        along = np.append(0, metres_between(points[:-1], points[1:]).cumsum())
        ahead = along.searchsorted(along[first] + _SIGHT_METRES).clip(max=last)
        behind = (along.searchsorted(along[last] - _SIGHT_METRES) - 1).clip(min=first)
        starts, aims = (points[np.ravel(pair, "F")] for pair in ([first, last], [ahead, behind]))
        north, east = ((aims - starts + 180) % 360 - 180).T
        return np.degrees(np.arctan2(east * np.cos(np.radians(starts[:, 0])), north)) % 360


@dataclass(frozen=True, eq=False)
class RoadLegs:
    """The quickest legal paths between stops. Row and column 2i + s are stop i on side s.

    A vehicle leaves a stop in the direction in which it came, so turn rules hold there too. Depots,
    reload sites and stops on one-way streets have side 0 only, and side 1 repeats it.
    """

    metres: np.ndarray  # (2n, 2n); inf where there is no way
    seconds: np.ndarray  # (2n, 2n)
    two_sided: np.ndarray  # (n,) bool
    line: Callable[..., np.ndarray]  # two or more rows -> (k, 2) lat, lon from each to the next
    from_osm: bool
    shapes: Sequence[np.ndarray] = ()  # of all the map's streets, to draw behind the routes
    names: Sequence[str] = ()
