"""Ways cut at their junctions."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from epose.errors import require
from epose.problem.distance_metrics import metres_between
from epose.problem.instance import Id
from epose.roads.ways import Roads, Way


class Piece(NamedTuple):
    """A stretch of one way between two junctions."""

    number: int  # its position in the network, or its original's if it is a copy
    way: Way
    nodes: list[Id]
    shape: np.ndarray  # (k, 2) lat, lon
    metres: float
    oneway: bool
    # A second copy of a street, for those who came by a turn that forbids a later one.
    is_copy: bool = False


def cut_at_junctions(roads: Roads) -> list[Piece]:
    nodes = [node for way in roads.ways for node in way.nodes]
    uses = Counter(nodes)
    points = np.array([roads.places[node] for node in nodes])
    require(
        (np.abs(points) <= (90, 180)).all(),
        "the coordinates are not degrees of latitude and longitude; save the map in EPSG:4326",
    )
    steps = metres_between(points[:-1], points[1:]).tolist()
    pieces: list[Piece] = []
    offset = 0
    for way in roads.ways:
        last = len(way.nodes) - 1
        cuts = [0, *(k for k in range(1, last) if uses[way.nodes[k]] > 1), last]
        # A loop is cut in two, so that the ends of an edge always tell its direction.
        cuts += [(a + b) // 2 for a, b in pairwise(cuts) if way.nodes[a] == way.nodes[b]]
        for a, b in pairwise(sorted(cuts)):
            shape, metres = points[offset + a : offset + b + 1], sum(steps[offset + a : offset + b])
            pieces.append(Piece(len(pieces), way, way.nodes[a : b + 1], shape, metres, way.oneway))
        offset += last + 1
    return pieces
