"""Roads cut into pieces between junctions, and the turns that are forbidden among them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from epose.errors import require
from epose.problem.distance_metrics import metres_between
from epose.problem.instance import Id
from epose.problem.options import MAX_EDGES, require_within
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


@dataclass(frozen=True, eq=False)
class RoadNetwork:
    """Arc 2e runs along piece e from its first node to its last, and arc 2e + 1 back."""

    pieces: list[Piece]
    junctions: list[Id]
    coords: np.ndarray  # (V, 2) lat, lon
    cut_off: np.ndarray  # (V,) bool: a road goes on from here, beyond the extract's edge
    ends: np.ndarray  # (E, 2) positions in `junctions`
    banned: np.ndarray  # (k, 2) arcs that may not follow each other
    notes: tuple[str, ...]
    from_osm: bool  # and so owes OpenStreetMap a credit


def build_network(roads: Roads) -> RoadNetwork:
    require(roads.ways, "the map has no drivable streets")
    pieces = _cut_at_junctions(roads)
    require_within(len(pieces), MAX_EDGES, "street segments")
    junctions = list(dict.fromkeys(piece.nodes[end] for piece in pieces for end in (0, -1)))
    position = {junction: index for index, junction in enumerate(junctions)}
    return RoadNetwork(
        pieces,
        junctions,
        np.array([roads.places[junction] for junction in junctions]),
        np.array([junction in roads.cut_off for junction in junctions]),
        np.array([(position[piece.nodes[0]], position[piece.nodes[-1]]) for piece in pieces]),
        _banned_turns(roads, pieces),
        tuple(roads.notes),
        any("highway" in way.tags for way in roads.ways),
    )


def _cut_at_junctions(roads: Roads) -> list[Piece]:
    uses = Counter(node for way in roads.ways for node in way.nodes)
    row_of = {node: row for row, node in enumerate(uses)}
    places = np.array([roads.places[node] for node in uses])
    require(
        (np.abs(places) <= (90, 180)).all(),
        "the coordinates are not degrees of latitude and longitude; save the map in EPSG:4326",
    )
    points = places[[row_of[node] for way in roads.ways for node in way.nodes]]
    steps = metres_between(points[:-1], points[1:])
    pieces: list[Piece] = []
    offset = 0
    for way in roads.ways:
        last = len(way.nodes) - 1
        cuts = [k for k, node in enumerate(way.nodes) if k in (0, last) or uses[node] > 1]
        # A loop is cut in two, so that the ends of an edge always tell its direction.
        cuts += [(a + b) // 2 for a, b in pairwise(cuts) if way.nodes[a] == way.nodes[b]]
        for a, b in pairwise(sorted(cuts)):
            shape, metres = (
                points[offset + a : offset + b + 1],
                steps[offset + a : offset + b].sum(),
            )
            pieces.append(Piece(len(pieces), way, way.nodes[a : b + 1], shape, metres, way.oneway))
        offset += last + 1
    return pieces


def _banned_turns(roads: Roads, pieces: list[Piece]) -> np.ndarray:
    leaving: dict[Id, list[int]] = defaultdict(list)
    for edge, piece in enumerate(pieces):
        leaving[piece.nodes[0]].append(2 * edge)
        leaving[piece.nodes[-1]].append(2 * edge + 1)

    def first_step(arc: int) -> Id:
        return pieces[arc // 2].nodes[-2 if arc % 2 else 1]

    banned = []
    for rule in roads.restrictions:
        exits = leaving.get(rule.via, [])
        for back in (arc for arc in exits if pieces[arc // 2].way.id == rule.from_way):
            named = [arc for arc in exits if pieces[arc // 2].way.id == rule.to_way]
            if rule.from_way == rule.to_way:  # the same way leads both on and back
                turns_round = rule.kind.endswith("u_turn")
                named = [
                    arc for arc in named if (first_step(arc) == first_step(back)) == turns_round
                ]
            forbidden = named if rule.kind.startswith("no_") else set(exits) - set(named)
            banned += [(back ^ 1, arc) for arc in forbidden]
    return np.array(banned, np.int64).reshape(-1, 2)
