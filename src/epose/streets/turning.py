"""Where a driver will not turn round or cut through, and the stubs not worth a U-turn."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import dijkstra

from epose.problem.arc_paths import TurnNetwork, TurnRules
from epose.roads.road_network import Piece, RoadNetwork

STUB_METRES = 20.0
_AVOIDED = 1000.0  # how many times its length a driveway counts while a way round it is sought


def no_turning(pieces: list[Piece], wanted: np.ndarray) -> np.ndarray:
    """Tunnels; and service roads such as driveways and car parks, unless they are to be served."""
    is_private = np.array([piece.way.road_class == "service" for piece in pieces])
    return np.array([piece.way.is_tunnel for piece in pieces]) | (is_private & ~wanted)


def needless_driveways(
    pieces: list[Piece],
    ends: np.ndarray,
    oneway: np.ndarray,
    wanted: np.ndarray,
    terminals: Sequence[int],
    turns: TurnRules,
) -> np.ndarray:
    """The driveways and car parks that are not the only way to a wanted street or a terminal."""
    avoided = np.array([piece.way.is_driveway for piece in pieces]) & ~wanted
    if not avoided.any():
        return avoided
    metres = np.array([piece.metres + 1 for piece in pieces]) * np.where(avoided, _AVOIDED, 1)
    network = TurnNetwork(ends, metres, oneway, terminals, turns._replace(penalty=0.0))
    out, before = dijkstra(network.graph, indices=network.source, return_predecessors=True)
    back, after = dijkstra(network.graph.T, indices=network.sink, return_predecessors=True)
    trips = (out + back)[: 2 * len(pieces)].reshape(-1, 2)
    arcs = (2 * np.arange(len(pieces)) + trips.argmin(axis=1))[wanted].tolist()
    for tree, goals in ((before, network.arrivals), (after, network.departures)):
        used = np.zeros(len(tree), bool)
        for node in (*arcs, *goals.values()):
            while node >= 0 and not used[node]:
                used[node], node = True, tree[node]
        avoided &= ~used[: 2 * len(pieces)].reshape(-1, 2).any(axis=1)
    return avoided


def stubs(roads: RoadNetwork, wanted: np.ndarray) -> np.ndarray:
    """The wanted pieces of short dead ends that exist only because the extract ends there."""
    found = np.zeros(len(wanted), bool)
    if not roads.cut_off.any():
        return found
    at: dict[int, list[int]] = defaultdict(list)
    for edge, (piece, ends) in enumerate(zip(roads.pieces, roads.ends.tolist(), strict=True)):
        if not piece.is_copy and (wanted[edge] or piece.way.road_class != "service"):
            for junction in ends:
                at[junction].append(edge)
    for junction in np.flatnonzero(roads.cut_off).tolist():
        chain: list[int] = []
        while len(onward := [edge for edge in at[junction] if edge not in chain[-1:]]) == 1:
            chain += onward
            junction = int(roads.ends[chain[-1]].sum()) - junction
        found[chain] |= sum(roads.pieces[edge].metres for edge in chain) < STUB_METRES
    return found & wanted
