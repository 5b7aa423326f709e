"""Choosing the junctions that serve as a map's depots and refill sites."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from epose.errors import InputError, require
from epose.problem.arc_paths import TurnNetwork
from epose.problem.distance_metrics import metres_between
from epose.problem.options import Options
from epose.roads.globe import flattened
from epose.roads.road_network import Piece, RoadNetwork

MAX_DEPOT_METRES = 500.0


class Terminals:
    """The junctions where vehicles start, end or refill. The first one placed is the depot."""

    def __init__(
        self, roads: RoadNetwork, pieces: list[Piece], network: TurnNetwork, wanted: np.ndarray
    ) -> None:
        self.roads, self.pieces, self.network, self.wanted = roads, pieces, network, wanted
        self.junctions: list[int] = []
        self.labels: list[str] = []
        self.notes: list[str] = []
        self._placed: dict[str, int] = {}
        component = network.components
        # What a set of mutually reachable arcs is worth: the metres in it that are to be served.
        worth = np.bincount(component, network.lengths * wanted.repeat(2) + 1e-6)
        worth[np.bincount(component) < 2] = 0
        self.worth = worth[component]  # (2E,)
        self.usable = network.allowed & (self.worth > 0)
        require(self.usable.any(), "no street of this map can be driven along and left again")

    def place_central(self, area: Any) -> int:
        arcs = self.usable & (self.worth == self.worth.max())
        coords, tails = self.roads.coords, self.network.tails
        central = np.unique(tails[arcs])
        if area is not None:
            import shapely

            chosen = np.unique(tails[arcs & self.wanted.repeat(2)])
            inside = central[shapely.intersects_xy(area, *coords[central].T[::-1])]
            central = next(s for s in (np.intersect1d(chosen, inside), inside, chosen) if len(s))
        middle = coords[central].mean(axis=0, keepdims=True)
        central = _if_any(np.intersect1d(central, tails[arcs & self._on_open_street]), central)
        depot = central[metres_between(coords[central], middle).argmin()]
        return self._add(depot, "the depot", "No depot was given, so it is the central junction")

    def place(self, where: Any, what: str) -> int:
        """The junction for a position or a junction's id. `what` is "depot" or "refill site"."""
        if str(where) in self._placed:
            return self._placed[str(where)]
        if (point := Options(depot=where).depot_point()) is not None:
            junction, metres = self._nearest(point, what)
            how = f"The {what} is {metres:.0f} m from the given point, at the junction"
        else:
            ids = self.roads.junctions
            junction = next((k for k, id_ in enumerate(ids) if str(id_) == str(where)), -1)
            if junction not in self.network.tails[self.usable]:
                raise InputError(f"{what} {where} is neither LAT,LON nor a usable junction's id")
            how = f"The {what} is the junction"
        self._placed[str(where)] = self._add(junction, f"the {what} {where}", how)
        return self._placed[str(where)]

    def _add(self, junction: int, label: str, how: str) -> int:
        lat, lon = self.roads.coords[junction]
        self.junctions.append(int(junction))
        self.labels.append(label)
        self.notes.append(f"{how} {self.roads.junctions[junction]} ({lat:.6f},{lon:.6f}).")
        return int(junction)

    def _nearest(self, point: tuple[float, float], what: str) -> tuple[int, float]:
        usable, worth = self.usable, self.worth
        if self.junctions:  # the others must be joined to the depot
            usable = usable & (worth == worth[self.network.tails == self.junctions[0]].max())
        away = _metres_to_pieces(self.pieces, point).repeat(2)
        near = usable & (away <= MAX_DEPOT_METRES)
        require(
            near.any(),
            f"the {what} {point[0]},{point[1]} is {away[usable].min():,.0f} m from the nearest "
            f"street, and the limit is {MAX_DEPOT_METRES:.0f} m; write it as LAT,LON",
        )
        # A stub that clipping has cut off is no place for a depot when the network is as near.
        near &= worth >= 0.1 * worth[near].max()
        near &= worth == worth[near][away[near].argmin()]
        above_ground = near & ~np.repeat([piece.way.is_tunnel for piece in self.pieces], 2)
        nearby = np.unique(_if_any(self.network.tails[above_ground], self.network.tails[near]))
        metres = metres_between(self.roads.coords[nearby], np.array([point]))
        return nearby[metres.argmin()], metres.min()

    @cached_property
    def _on_open_street(self) -> np.ndarray:
        ways = (piece.way for piece in self.pieces)
        return np.repeat([not way.is_tunnel and way.road_class != "service" for way in ways], 2)


def _if_any(preferred: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return preferred if len(preferred) else otherwise


def _metres_to_pieces(pieces: Sequence[Piece], point: tuple[float, float]) -> np.ndarray:
    import shapely

    owners = np.arange(len(pieces)).repeat([len(piece.shape) for piece in pieces])
    offsets = flattened(np.concatenate([piece.shape for piece in pieces]), np.array(point))
    return shapely.distance(shapely.linestrings(offsets, indices=owners), shapely.Point(0, 0))
