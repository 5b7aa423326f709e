"""A road network as arrays, with further junctions where stops lie along its pieces."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from epose.roads.globe import flattened
from epose.roads.road_network import RoadNetwork


@dataclass(frozen=True, eq=False)
class Links:
    """A link is a piece or a part of one. Arc 2k runs along link k, and arc 2k + 1 back."""

    network: RoadNetwork
    piece: np.ndarray  # (L,)
    span: np.ndarray  # (L, 2) metres along the piece at which the link starts and ends
    ends: np.ndarray  # (L, 2) junctions; the network's come first
    banned: np.ndarray  # (k, 2) arcs

    @classmethod
    def whole(cls, network: RoadNetwork) -> "Links":
        span = np.array([(0.0, piece.metres) for piece in network.pieces])
        return cls(network, np.arange(len(span)), span, network.ends, network.banned)

    def split(self, pieces: np.ndarray, along: np.ndarray) -> tuple["Links", np.ndarray]:
        """Cut whole pieces at distances along them. Returns also the junction made at each cut."""
        cuts, cut_of = np.unique(np.stack([pieces, along], axis=1), axis=0, return_inverse=True)
        pieces, along = cuts[:, 0].astype(int), cuts[:, 1]
        junctions = len(self.network.junctions) + np.arange(len(cuts))
        span, ends = (
            np.insert(values.ravel(), 2 * pieces.repeat(2) + 1, inner.repeat(2)).reshape(-1, 2)
            for values, inner in ((self.span, along), (self.ends, junctions))
        )
        counts = 1 + np.bincount(pieces, minlength=len(self.piece))
        first, last = counts.cumsum() - counts, counts.cumsum() - 1
        entering = np.stack([2 * first, 2 * last + 1], axis=1).ravel()
        leaving = np.stack([2 * last, 2 * first + 1], axis=1).ravel()
        banned = np.stack([leaving[self.banned[:, 0]], entering[self.banned[:, 1]]], axis=1)
        links = replace(self, piece=self.piece.repeat(counts), span=span, ends=ends, banned=banned)
        return links, junctions[cut_of.ravel()]

    @cached_property
    def tails(self) -> np.ndarray:
        return self.ends.ravel()

    @cached_property
    def heads(self) -> np.ndarray:
        return self.ends[:, ::-1].ravel()

    @cached_property
    def piece_arcs(self) -> np.ndarray:
        """Per arc, the network's arc that it is a part of."""
        return (2 * self.piece[:, None] + (0, 1)).ravel()

    @cached_property
    def metres(self) -> np.ndarray:
        return np.diff(self.span).repeat(2)

    @cached_property
    def legal(self) -> np.ndarray:
        """The arcs that do not run against a one-way street."""
        oneway = np.array([piece.oneway for piece in self.network.pieces])[self.piece]
        return np.flatnonzero(np.stack([np.ones_like(oneway), ~oneway], axis=1))

    def per_arc(self, values: list) -> np.ndarray:
        """From one value per piece."""
        return np.array(values)[self.piece].repeat(2)

    @cached_property
    def turns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arcs before and after each turn that is allowed, and whether it turns round."""
        arcs, count, ones = self.legal, len(self.tails), np.ones(len(self.legal))
        size = (count, self.ends.max() + 1)
        arriving, leaving = (
            csr_array((ones, (arcs, at[arcs])), size) for at in (self.heads, self.tails)
        )
        before, after = (side.astype(np.int64) for side in (arriving @ leaving.T).nonzero())
        allowed = ~np.isin(before * count + after, self.banned @ (count, 1))
        before, after = before[allowed], after[allowed]
        pieces, ends = self.network.pieces, self.network.ends
        original = np.array([piece.number for piece in pieces])
        course = (2 * original + (ends[:, 0] != ends[original, 0]))[:, None] ^ (0, 1)
        course = course.ravel()[self.piece_arcs]
        turns_round = course[before] == course[after] ^ 1
        no_room = self.heads >= len(self.network.junctions)
        if self.network.profile.motorised:
            is_dead_end = np.bincount(before, minlength=count) == 1
            no_room |= self.per_arc([p.way.is_clearway for p in pieces]) & ~is_dead_end
        kept = ~(turns_round & no_room[before])
        return before[kept], after[kept], turns_round[kept]

    def rough_places(self) -> np.ndarray:
        """Each junction on a plane, as if the pieces were straight. (V, 2)"""
        network = self.network
        places = np.empty((self.ends.max() + 1, 2))
        plane = flattened(network.coords, network.coords[0])
        start, end = plane[network.ends[self.piece].T]
        metres = np.array([piece.metres for piece in network.pieces]).clip(1e-9)[self.piece]
        places[self.ends[:, 0]] = start + (self.span[:, 0] / metres)[:, None] * (end - start)
        places[: len(plane)] = plane
        return places

    def components(self) -> np.ndarray:
        """Per arc, a label shared by all the arcs that it can reach and be reached from."""
        before, after, _ = self.turns
        graph = csr_array((np.ones(len(before)), (before, after)), (len(self.tails),) * 2)
        return connected_components(graph, connection="strong")[1]
