"""A postman's route as a circulation. Its node a stands for arc a, which each visit drives."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from epose.problem.arc_paths import TurnNetwork, graph_of
from epose.problem.instance import ArcInstance


class FlowGraph:
    """A link joins two nodes. A flow holds how often each link is used."""

    def __init__(self, instance: ArcInstance, required: np.ndarray) -> None:
        network, depot = instance.network, instance.depot
        self.instance, self.required = instance, required
        self.usable = np.isfinite(network.round_trips)  # (2E,)
        count = len(self.usable)
        if isinstance(network, TurnNetwork):
            links = network.graph.tocoo()
            tails, heads, costs = links.row, links.col, links.data
            self.source, self.sink, self.size = network.source, network.sink, links.shape[0]
            self.lengths = network.overshoot
            is_kept = np.append(self.usable, np.zeros(self.size - count, bool))
            is_kept[[self.source, self.sink]] = True
            tails, heads, costs = (
                a[is_kept[tails] & is_kept[heads]] for a in (tails, heads, costs)
            )
        else:  # arcs meet at a node for each vertex
            arcs = np.flatnonzero(self.usable)
            self.source, self.sink, self.size = count, count + 1, count + 2 + len(instance.ids)
            self.lengths = np.pad(network.lengths, (0, self.size - count))
            home = count + 2 + depot
            tails = np.concatenate([count + 2 + network.tails[arcs], arcs, [self.source, home]])
            heads = np.concatenate([arcs, count + 2 + network.heads[arcs], [home, self.sink]])
            costs = self.lengths[heads]
        # The way from the sink to the source. Only turn rules at the depot can call for it twice.
        self.restart_cost = 2 * float(costs.sum()) + 1
        self.graph = graph_of(
            np.append(tails, self.sink),
            np.append(heads, self.source),
            np.append(costs, self.restart_cost),
            self.size,
        )
        self.graph.sort_indices()
        self.tails = np.arange(self.size).repeat(np.diff(self.graph.indptr))
        self.heads, self.costs = self.graph.indices.astype(np.int64), self.graph.data
        self.restart = int(self.graph.indptr[self.sink])
        # The vertex at which each link is made.
        ends = np.pad(network.heads, (0, self.size - count), constant_values=depot)
        starts = np.pad(network.tails, (0, self.size - count), constant_values=depot)
        self.junctions = np.where(self.tails < count, ends[self.tails], starts[self.heads])
        extra = (instance.service_cost - instance.cost)[required].sum() + instance.dumping_cost
        self.offset = float(extra) - self.restart_cost

    @cached_property
    def _keys(self) -> np.ndarray:
        return self.tails * self.size + self.heads

    def links_along(self, nodes: np.ndarray) -> np.ndarray:
        return self._keys.searchsorted(nodes[:-1] * self.size + nodes[1:])

    def cost(self, flow: np.ndarray) -> float:
        """With penalties for U-turns."""
        used = flow.astype(float)
        used[self.restart] -= 1
        return float(self.costs @ used) + (self.offset + self.restart_cost)

    def circuits(self, flow: np.ndarray) -> np.ndarray:
        """Per node, a label shared by all that the flow joins it to."""
        used = flow > 0
        return components(self.tails[used], self.heads[used], self.size)

    def routes(self, flow: np.ndarray) -> list[np.ndarray]:
        """The arcs served on an Euler tour of a connected flow, each at its first passing."""
        first = np.append(0, np.cumsum(flow))[self.graph.indptr].tolist()
        heads, stop = self.heads.repeat(flow).tolist(), first[1:]
        stack, walk = [self.source], []
        while stack:
            if first[node := stack[-1]] < stop[node]:
                stack.append(heads[first[node]])
                first[node] += 1
            else:
                walk.append(stack.pop())
        nodes = np.array(walk[::-1])
        steps = np.flatnonzero(nodes < len(self.usable))
        steps = steps[self.required[nodes[steps] // 2]]
        steps = np.sort(steps[np.unique(nodes[steps] // 2, return_index=True)[1]])
        routes = np.split(nodes[steps], steps.searchsorted(np.flatnonzero(nodes == self.sink)))
        return [route for route in routes if len(route)]


def components(tails: np.ndarray, heads: np.ndarray, size: int) -> np.ndarray:
    links = csr_array((np.ones(len(tails), bool), (tails, heads)), shape=(size, size))
    return connected_components(links, directed=False)[1]


def junction_graph(ends: np.ndarray, size: int) -> csr_array:
    """Each edge of `ends` (E, 2) in both directions, for finding the junctions around another."""
    return graph_of(ends.ravel(), ends[:, ::-1].ravel(), np.ones(ends.size), size)
