"""The road network that both streets to serve and legs between stops are made from."""

from dataclasses import dataclass

import numpy as np

from epose.errors import require
from epose.problem.instance import Id
from epose.problem.options import MAX_EDGES, require_within
from epose.roads.pieces import Piece, cut_at_junctions
from epose.roads.profiles import Profile, traffic_factor
from epose.roads.turn_bans import apply_restrictions
from epose.roads.ways import Roads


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
    profile: Profile
    cropped: bool  # the source goes on beyond the part that was read

    def seconds(self, traffic: float | None = None) -> np.ndarray:
        """The time along each arc. `traffic` replaces the profile's factor on it. (2E,)"""
        metres = np.array([piece.metres for piece in self.pieces])
        kmh = np.array([piece.way.kmh for piece in self.pieces])
        return (3.6 * traffic_factor(self.profile, traffic) * metres[:, None] / kmh).ravel()


def build_network(roads: Roads) -> RoadNetwork:
    account = roads.account()
    require(roads.ways, ". ".join([f"the map has no streets for {roads.profile}", *account]))
    pieces, banned = apply_restrictions(roads.restrictions, cut_at_junctions(roads))
    require_within(len(pieces), MAX_EDGES, "street segments")
    junctions = list(dict.fromkeys(piece.nodes[end] for piece in pieces for end in (0, -1)))
    position = {junction: index for index, junction in enumerate(junctions)}
    return RoadNetwork(
        pieces,
        junctions,
        np.array([roads.places[junction] for junction in junctions]),
        np.array([junction in roads.cut_off for junction in junctions]),
        np.array([(position[piece.nodes[0]], position[piece.nodes[-1]]) for piece in pieces]),
        banned,
        (*roads.notes, *account),
        any("highway" in way.tags for way in roads.ways),
        roads.profile,
        roads.cropped,
    )
