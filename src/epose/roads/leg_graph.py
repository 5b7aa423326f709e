"""The graph on which legs are searched. Node a stands for "just drove arc a"; edges are turns.

A weight is one integer of three fields, so that one search finds all three. From the highest:
entries into roads that are closed to through traffic, milliseconds, and centimetres.
"""

import numpy as np
from scipy.sparse import csr_array

from epose.problem.path_search import cheapest_paths
from epose.roads.dissection import UNREACHED, distance_table
from epose.roads.links import Links
from epose.roads.snapping import part_of

_BITS = 29  # 149 hours, and 5,368 km
_FIELD = 2**_BITS - 1
_ENTRY = 4**_BITS


class LegGraph:
    """Row and column 2i + s are stop i on side s."""

    def __init__(
        self, links: Links, arc_seconds: np.ndarray, junctions: np.ndarray, sides: np.ndarray
    ) -> None:
        """`sides` (n, 2) has the arcs by which a stop is reached; -1 if it is left any way."""
        self.links, self.junctions = links, junctions
        self._parts: dict[int, np.ndarray] = {}  # of streets that stops divide, by link
        network, count = links.network, len(links.tails)
        before, after, turns_round = links.turns
        weights = _packed(arc_seconds, links.metres)
        local = links.per_arc([piece.way.no_through for piece in network.pieces])
        turn_weights = weights[after] + _packed(network.profile.turn_round_seconds * turns_round, 0)
        turn_weights += _ENTRY * (local[after] & ~local[before])

        # Where a vehicle may leave any way, there is a node to depart from and one to arrive at.
        free = self.free = np.unique(junctions[sides[:, 0] < 0])
        departure = np.full(links.ends.max() + 1, -1)
        departure[free] = count + 2 * np.arange(len(free))
        out, in_ = (
            links.legal[departure[at[links.legal]] >= 0] for at in (links.tails, links.heads)
        )
        tails = np.concatenate([before, departure[links.tails[out]], in_, departure[free]])
        heads = np.concatenate([after, out, departure[links.heads[in_]] + 1, departure[free] + 1])
        data = np.concatenate([turn_weights, weights[out] + _ENTRY * local[out]])
        data = np.pad(data, (0, len(in_) + len(free)))
        self.edges = tails, heads, data
        cells = tails.astype(np.int32), heads.astype(np.int32)
        self.graph = csr_array((data.astype(float), cells), (count + 2 * len(free),) * 2)
        self.sources = np.where(sides < 0, departure[junctions, None], sides).ravel()
        self.targets = self.sources + (sides < 0).ravel()

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        """Metres and seconds; inf where there is no way."""
        links = self.links
        ends = np.append(np.stack([links.tails, links.heads], axis=1), self.free.repeat(4))
        places = links.rough_places()[ends.reshape(-1, 2)]
        found = distance_table(*self.edges, places, self.sources, self.targets)
        metres, seconds = np.empty(found.shape), found.view(float)  # the table may be gigabytes
        for row, packed in enumerate(found):
            fields = (packed & _FIELD) / 100, (packed >> _BITS & _FIELD) / 1000
            metres[row], seconds[row] = np.where(packed < UNREACHED, fields, np.inf)
        return metres, seconds

    def line(self, *rows: int) -> np.ndarray:
        """The points of the legs from each row to the next. (k, 2)"""
        links, origins, targets = self.links, list(rows[:-1]), list(rows[1:])
        paths = cheapest_paths(self.graph, self.sources[origins], self.targets[targets])
        nodes = np.concatenate([paths.along(leg)[1:] for leg in range(len(origins))])
        lines = list(map(self._shape, nodes[nodes < len(links.tails)].tolist()))
        if not lines:
            return self._shape(np.argmax(links.tails == self.junctions[rows[0] // 2]))[[0, 0]]
        return np.concatenate([lines[0][:1], *(line[1:] for line in lines)])

    def _shape(self, arc: int | np.integer) -> np.ndarray:
        link = int(arc // 2)
        piece = self.links.network.pieces[self.links.piece[link]]
        start, end = self.links.span[link].tolist()
        if end - start != piece.metres and link not in self._parts:
            self._parts[link] = part_of(piece.shape, start, end)
        return self._parts.get(link, piece.shape)[:: -1 if arc % 2 else 1]


def _packed(seconds: np.ndarray, metres: np.ndarray | float) -> np.ndarray:
    milliseconds, centimetres = (np.rint(x).astype(np.int64) for x in (1e3 * seconds, 1e2 * metres))
    return (milliseconds << _BITS) + centimetres
