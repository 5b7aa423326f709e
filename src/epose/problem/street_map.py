"""What a map adds to an instance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epose.problem.arc_paths import TurnRules


@dataclass(frozen=True, eq=False)
class StreetMap:
    """For an arc instance. Lists have one entry per edge."""

    names: list[str]
    shapes: list[np.ndarray]  # (k, 2) lat, lon from the edge's tail to its head
    turns: TurnRules
    unreachable: np.ndarray  # edges that were asked for, but cannot be reached and left
    from_osm: bool  # and so owes OpenStreetMap a credit


@dataclass(frozen=True, eq=False)
class RoadLegs:
    """The quickest legal paths between stops. Row and column 2i + s are stop i on side s.

    A vehicle leaves a stop in the direction in which it came, so turn rules hold there too. Depots,
    reload sites and stops on one-way streets have side 0 only, and side 1 repeats it.
    """

    metres: np.ndarray  # (2n, 2n); inf where there is no way
    seconds: np.ndarray  # (2n, 2n)
    two_sided: np.ndarray  # (n,) bool
    line: Callable[[int, int], np.ndarray]  # a row and a column -> (k, 2) lat, lon along the leg
    from_osm: bool
