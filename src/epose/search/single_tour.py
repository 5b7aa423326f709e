"""One chained Lin-Kernighan run: its candidate edges, start and temperature."""

import numpy as np
from scipy.spatial import Delaunay

from epose.jit import kernel
from epose.search.construction import greedy_plan
from epose.search.lin_kernighan import Graph, descend, keep_if_best, kick_and_repair
from epose.search.tour import tour_of
from epose.tasks.costs import leg_lengths, total_cost
from epose.tasks.definition import Plan, Tasks
from epose.tasks.distances import Distances, distance
from epose.tasks.neighbours import nearest_tasks, usual_length
from epose.tasks.random import random_state

NEAREST = 5
CANDIDATES = 10
HOTTEST = 1.0
_SEARCHES_PER_KICK = 30  # about as much work


class TourProblem:
    """What the runs on one instance share. Task t is node t, the depot included."""

    def __init__(self, tasks: Tasks, plane: np.ndarray | None, start: Plan | None = None) -> None:
        self.tasks, size = tasks, len(tasks.demand)
        self.start = start = start or greedy_plan(tasks)
        self.mean_edge = usual_length(leg_lengths(tasks, start.arcs)[:, None])
        candidates = _shortest_per_node(tasks.distances, _pairs(tasks, plane), size, CANDIDATES)
        self.graph = Graph(tasks.distances, *candidates, tasks.reversible, 1e-10 * self.mean_edge)


def _pairs(tasks: Tasks, plane: np.ndarray | None) -> np.ndarray:
    """Pairs of nodes that may be worth joining. (2, M)"""
    nodes = np.arange(len(tasks.demand))
    if plane is not None:
        near = nearest_tasks(tasks, nodes, NEAREST)
    else:  # a node may come up as its own neighbour, so take one more
        count = min(CANDIDATES, len(nodes) - 1)
        near = np.stack([np.argpartition(row, count)[: count + 1] for row in tasks.distances])
    pairs = np.stack([nodes.repeat(near.shape[1]), near.ravel()])
    return pairs if plane is None else np.hstack([pairs, _delaunay_pairs(plane)])


def _delaunay_pairs(plane: np.ndarray) -> np.ndarray:
    """Nearest neighbours alone would leave clusters without edges to each other."""
    scaled = (plane - plane.mean(axis=0)) / (np.ptp(plane, axis=0).max() or 1)
    # A little noise spares Qhull the degenerate cases: grids, lines and repeated points.
    scaled += np.random.default_rng(0).normal(0, 1e-7, scaled.shape)
    starts, others = Delaunay(scaled).vertex_neighbor_vertices
    return np.stack([np.arange(len(plane)).repeat(np.diff(starts)), others])


@kernel
def _shortest_per_node(
    distances: Distances, pairs: np.ndarray, size: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's `count` nearest partners in `pairs` (2, M), and the distances to them."""
    candidates, reach = np.empty((size, count), np.uint32), np.full((size, count), np.inf)
    for node in range(size):
        candidates[node] = node
    for pair in range(pairs.shape[1]):
        node, other = pairs[0, pair], pairs[1, pair]
        gap, rank = distance(distances, node, other), count - 1
        if gap < reach[node, rank] and other != node and other not in candidates[node]:
            while rank and gap < reach[node, rank - 1]:
                candidates[node, rank] = candidates[node, rank - 1]
                reach[node, rank] = reach[node, rank - 1]
                rank -= 1
            candidates[node, rank], reach[node, rank] = other, gap
    return candidates, reach


class TourRun:
    def __init__(self, problem: TourProblem, generator: np.random.Generator) -> None:
        self.problem, self.graph = problem, problem.graph
        self.random = random_state(generator)
        self.best_order = np.zeros(len(problem.tasks.demand), np.int32)
        self.best_cost = np.inf
        # Kicks between looks at the clock.
        self.chunk = 100 if len(self.best_order) < 20_000 else 10
        self.adopt(problem.start)

    @property
    def cost(self) -> float:
        return self.tour.status["length"]

    def figures(self) -> tuple[float, float]:
        return self.cost, self.best_cost

    def working(self) -> Plan:
        return self._plan(self.tour.order[:: self.tour.status["step"]])

    def best(self) -> Plan:
        return self._plan(self.best_order)

    def adopt(self, plan: Plan) -> None:
        self.tour = tour_of(plan.arcs[::-1] // 2, total_cost(self.problem.tasks, plan.arcs))
        self.best_cost = keep_if_best(self.tour, self.best_order, self.best_cost)

    def advance(self, count: int, progress: float, expected_iterations: float) -> None:
        if self.tour.status["queued"]:
            descend(self.graph, self.tour, count * _SEARCHES_PER_KICK, False)
            self.best_cost = keep_if_best(self.tour, self.best_order, self.best_cost)
            return
        effort = min(1.0, expected_iterations / len(self.best_order) / 30)
        temperature = HOTTEST * effort * self.problem.mean_edge * (1 - progress)
        self.best_cost = kick_and_repair(
            self.graph, self.tour, self.best_order, self.best_cost, temperature, self.random, count
        )

    def _plan(self, backwards: np.ndarray) -> Plan:
        order = np.roll(backwards, -int(backwards.argmin()))[::-1]
        return Plan.unsplit(self.problem.tasks, 2 * order.astype(np.int64))
