"""Stops put on the streets that a vehicle can reach and leave, and the sides they can be met on."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from epose.errors import require
from epose.roads.leg_graph import LegGraph
from epose.roads.links import Links
from epose.roads.road_network import RoadNetwork
from epose.roads.snapping import StreetIndex

_AT_JUNCTION_METRES = 1.0
_LEAST_SHARE = 0.1  # of the largest connected part of the map; smaller parts are no candidates


class Kerbs:
    def __init__(self, network: RoadNetwork, places: np.ndarray) -> None:
        self.network, self.places = network, places
        self.links, self.index = Links.whole(network), StreetIndex(network.pieces)
        originals = np.array([not piece.is_copy for piece in network.pieces])
        self.may_stop = originals & [not piece.way.is_clearway for piece in network.pieces]
        self.usable = self._usable_arcs(originals).reshape(-1, 2)  # (E, 2) along and against
        candidates = self.usable.any(axis=1) & originals
        if (candidates & self.may_stop).any():
            candidates &= self.may_stop
        self.snaps = self.index.snap(places, candidates)

    def passed_over(self, metres: float) -> np.ndarray:
        """The junctions of each cluster of unusable streets that is that much nearer to a stop."""
        coords, ends = self.network.coords, self.network.ends
        if self.snaps.away.max() <= metres or not self.may_stop.any():
            return coords[:0]
        nearest = self.index.snap(self.places, self.may_stop)
        tails, heads = ends[~self.usable.any(axis=1)].T
        graph = csr_array((np.ones(len(tails)), (tails, heads)), (len(coords),) * 2)
        island = connected_components(graph, directed=False)[1]
        pieces = nearest.piece[self.snaps.away - nearest.away > metres]
        return coords[np.isin(island, island[ends[pieces]])]

    def leg_graph(
        self, terminals: Sequence[int], traffic: float, speed: float | None
    ) -> tuple[LegGraph, np.ndarray]:
        """Also, which stops have two sides."""
        whole, piece = self.links, self.snaps.piece
        is_terminal = np.isin(np.arange(len(piece)), terminals)
        length = whole.span[piece, 1]
        at_end = self.snaps.along > length / 2
        junctions = whole.ends[piece, at_end.astype(int)]
        # A stop at a junction is left by any street, unless that could break a rule on turning.
        at_junction = abs(self.snaps.along - at_end * length) <= _AT_JUNCTION_METRES
        at_junction &= is_terminal | ~np.isin(junctions, whole.heads[whole.banned[:, 0]])
        margin = np.minimum(0.01, length / 2)
        along = self.snaps.along.round(2).clip(margin, length - margin)
        links, junctions[~at_junction] = whole.split(piece[~at_junction], along[~at_junction])

        turns_anywhere = not self.network.profile.turn_round_seconds
        free = np.isin(junctions, junctions[at_junction | is_terminal | turns_anywhere])
        arriving = np.full((links.ends.max() + 1, 2), -1)  # by the arc along and the one against
        arcs = np.arange(len(links.tails))
        arriving[links.heads, arcs % 2] = arcs
        sides = np.where(self.usable[piece], arriving[junctions], arriving[junctions, ::-1])
        sides[free] = -1

        pace = self.network.seconds(traffic) / whole.metres.clip(1e-9)
        seconds = links.metres * (3.6 * traffic / speed if speed else pace[links.piece_arcs])
        return LegGraph(links, seconds, junctions, sides), sides[:, 0] != sides[:, 1]

    def _usable_arcs(self, originals: np.ndarray) -> np.ndarray:
        """The connected part of the map that most of the stops are nearest to."""
        component = self.links.components()
        metres = np.bincount(component, self.links.metres * originals.repeat(2))
        metres[np.bincount(component) < 2] = 0
        require(metres.any(), "no street of the map can be driven along and left again")
        large = metres >= _LEAST_SHARE * metres.max()
        if large.sum() > 1:
            of_piece = component.reshape(-1, 2)
            nearest = self.index.snap(self.places, large[of_piece].any(axis=1)).piece
            votes = np.bincount(of_piece[nearest].ravel(), minlength=len(large)) * large
            metres *= votes == votes.max()
        return component == metres.argmax()
