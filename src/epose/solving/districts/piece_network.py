"""The paths between pieces of routes, on just the part of the network that they need."""

from dataclasses import dataclass

import numpy as np

from epose.problem.arc_paths import Network
from epose.problem.instance import ArcInstance
from epose.solving.districts.route_pieces import Pieces


class PieceNetwork(Network):
    """Edge k is piece k, and has two vertices of its own after those of the whole network."""

    def __init__(self, pieces: Pieces, around: np.ndarray) -> None:
        """Its nodes are those in `around`, on the present legs, and on the terminals' paths."""
        whole, arcs, two_way = pieces.instance.network, pieces.end_arcs, pieces.two_way
        ends = len(pieces.instance.ids) + np.arange(arcs.size).reshape(-1, 2)
        super().__init__(ends, np.zeros(len(arcs)), ~two_way)
        backwards = np.where(two_way[:, None], arcs[:, ::-1] ^ 1, arcs)
        firsts, lasts = np.stack([arcs, backwards], axis=1).reshape(-1, 2).T
        entry, exit_ = whole.entry[firsts], whole.exit[lasts]
        if not around.all():
            around = around.copy()
            around[pieces.nodes_between] = around[_terminal_paths(whole, entry, exit_)] = True
        self.nodes = nodes = np.flatnonzero(around)
        self.graph, self.overshoot = whole.graph[nodes][:, nodes], whole.overshoot[nodes]
        self.entry, self.exit = nodes.searchsorted(entry), nodes.searchsorted(exit_)
        self.departures, self.arrivals = (
            {place: int(nodes.searchsorted(node)) for place, node in terminals.items()}
            for terminals in (whole.departures, whole.arrivals)
        )
        self.source, self.sink = nodes.searchsorted([whole.source, whole.sink]).tolist()
        self.penalty, self.no_way = whole.penalty, whole.no_way
        self.symmetric = whole.symmetric and bool(two_way.all())

    def _arcs_along(self, nodes: list[int]) -> list[int]:
        raise TypeError("only the whole network knows the arcs between pieces")


@dataclass(frozen=True, eq=False, kw_only=True)
class PieceInstance(ArcInstance):
    piece_network: PieceNetwork

    @property
    def network(self) -> Network:
        return self.piece_network


def _terminal_paths(network: Network, entries: np.ndarray, exits: np.ndarray) -> np.ndarray:
    """The nodes on the way from each terminal to the entries and the other terminals, and back."""
    starts, ends = (np.array([*nodes.values()]) for nodes in (network.departures, network.arrivals))
    goals = np.append(entries, ends)
    origins = np.append(starts.repeat(len(goals)), np.tile(exits, len(ends)))
    targets = np.append(np.tile(goals, len(starts)), ends.repeat(len(exits)))
    return np.concatenate([starts, ends, network.paths(origins, targets).nodes])
