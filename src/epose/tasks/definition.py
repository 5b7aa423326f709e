"""The task model: one description of work that serves every problem.

A task is a customer or a required edge. Task t is done along arc 2t or, if it is two-way, arc
2t + 1. Each arc has its own entry and exit location; a customer's coincide. Task 0 is the depot,
at location 0, and a sequence of routes is written as arcs with a 0 after each route.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from epose.jit import by_reference, inline
from epose.problem.checker import LENGTH_TOLERANCE
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.tasks.distances import Distances, Points, distance, matrix_from_rows, priced_out
from epose.tasks.shortest_paths import distance_rows

DEPOT = 0
# Beyond this a matrix costs more in cache misses than it saves in arithmetic.
MATRIX_UP_TO = 1500
_REORDER_FROM = 200
_BLOCK_ROWS = 128


@by_reference
class Tasks(NamedTuple):
    distances: Distances
    entry: np.ndarray  # (2T,) uint32 location
    exit: np.ndarray  # (2T,) uint32 location
    two_way: np.ndarray  # (T,) bool
    demand: np.ndarray  # (T,) int64 units
    duration: np.ndarray  # (T,) what doing the task adds to a route's length
    service_cost: float  # of all tasks together; no route choice changes it
    route_cost: float
    capacity: int
    max_length: float
    reversible: bool  # any stretch of a route costs the same backwards
    splittable: bool
    single_route: bool  # nothing calls for a second one
    no_way: float = np.inf  # the distance that stands for a leg with no road
    rules: Any = None  # `TaskRules`, which then replace the limits and costs above


class Plan(NamedTuple):
    """Routes in the task model's terms."""

    arcs: np.ndarray  # int64, with a 0 after each route
    amounts: np.ndarray  # int64 units delivered on each arc; with rules, a 0 holds the vehicle type

    @classmethod
    def unsplit(cls, tasks: Tasks, arcs: np.ndarray) -> "Plan":
        return cls(arcs, tasks.demand[arcs // 2])


@inline
def link(tasks: Tasks, before: int, after: int) -> float:
    """The deadheading from the end of one arc to the start of another."""
    return distance(tasks.distances, tasks.exit[before], tasks.entry[after])


@inline
def distance_to(tasks: Tasks, origin: int, target: int) -> float:
    """For many origins and one target: a symmetric matrix is read along the target's row."""
    row, column = (target, origin) if tasks.reversible else (origin, target)
    return distance(tasks.distances, row, column)


@inline
def flipped(tasks: Tasks, arc: int) -> int:
    """The same task the other way round, if it may be."""
    return arc ^ tasks.two_way[arc >> 1]


def task_sources(instance: Instance) -> np.ndarray:
    """The node or edge behind each task. The depot's entry means nothing for arc instances."""
    if isinstance(instance, ArcInstance):
        return np.append(0, np.flatnonzero(instance.required))
    nodes = in_spatial_order(instance)
    return np.append(instance.depot, nodes[nodes != instance.depot])


def in_spatial_order(instance: NodeInstance) -> np.ndarray:
    """All nodes, so that near stops lie near each other in memory."""
    if instance.matrix is None and instance.coords is not None and instance.size > _REORDER_FROM:
        return KDTree(instance.points).indices
    return np.arange(instance.size)


def usable_arcs(instance: ArcInstance, edges: np.ndarray) -> np.ndarray:
    """Two of the instance's arcs per edge: the same one twice if only it can be served."""
    arcs = 2 * edges[:, None] + np.arange(2)
    return np.where(np.isfinite(instance.network.round_trips[arcs]), arcs, arcs[:, ::-1]).ravel()


def tasks_of(instance: Instance) -> Tasks:
    sources = task_sources(instance)
    demand = np.append(0, instance.loads.demand[sources[1:]])
    limits: dict = {
        "capacity": instance.loads.capacity,
        # Half of the checker's tolerance, so that rounding in running sums cannot cross it.
        "max_length": (instance.max_length or np.inf) * (1 + LENGTH_TOLERANCE / 2),
        "splittable": instance.problem == "sdvrp",
    }
    unlimited = not instance.loads.limited and instance.max_length is None
    if isinstance(instance, NodeInstance):
        single_route = unlimited and (
            instance.problem == "tsp" or not _depot_is_a_shortcut(instance)
        )
        fields = _customer_fields(instance, sources)
        return Tasks(demand=demand, single_route=single_route, **limits, **fields)
    fields = _edge_fields(instance, sources[1:])
    # Turn rules at the depot can leave streets that only separate routes can serve.
    single_route = unlimited and bool(fields["distances"].max() < instance.network.no_way)
    return Tasks(demand=demand, single_route=single_route, **limits, **fields)


def _depot_is_a_shortcut(instance: NodeInstance) -> bool:
    """Then more routes can cost less than one."""
    matrix, depot = instance.matrix, instance.depot
    if matrix is None:
        return False
    return any((row[depot] + matrix[depot] < row).any() for row in matrix)


def _customer_fields(instance: NodeInstance, nodes: np.ndarray) -> dict:
    no_way = np.inf
    if instance.matrix is None and len(nodes) > MATRIX_UP_TO:
        distances: Distances = Points(instance.points[nodes], int(instance.metric))
    else:
        blocks = (slice(start, start + _BLOCK_ROWS) for start in range(0, len(nodes), _BLOCK_ROWS))
        rows = ((block, instance.distances(nodes[block, None], nodes)) for block in blocks)
        distances = matrix_from_rows(rows, len(nodes))
        if distances.max() == np.inf:
            missing = np.isinf(distances)
            no_way = priced_out(float(distances.max(where=~missing, initial=0)), 2 * len(nodes))
            distances[missing] = no_way
    locations = np.arange(len(nodes), dtype=np.uint32).repeat(2)
    return {
        "distances": distances,
        "entry": locations,
        "exit": locations,
        "two_way": np.zeros(len(nodes), bool),
        "duration": instance.service_times[nodes],
        "service_cost": 0.0,
        "route_cost": 0.0,
        "no_way": no_way,
        "reversible": instance.matrix is None or np.array_equal(instance.matrix, instance.matrix.T),
    }


def _edge_fields(instance: ArcInstance, edges: np.ndarray) -> dict:
    """Only the depot and the ends of required edges become locations."""
    network = instance.network
    arcs = usable_arcs(instance, edges)
    nodes, where = np.unique([network.entry[arcs], network.exit[arcs]], return_inverse=True)
    entry, exit_ = np.pad(where.reshape(2, -1) + 1, ((0, 0), (2, 0))).astype(np.uint32)
    rows = distance_rows(network, np.append(network.source, nodes), np.append(network.sink, nodes))
    if instance.max_length:  # a U-turn's penalty must not count towards it
        rows = ((positions, network.driven(block)) for positions, block in rows)
    distances = matrix_from_rows(rows, len(nodes) + 1)
    distances[0, 0] = 0  # an unused vehicle drives nowhere
    return {
        "distances": distances,
        "entry": entry,
        "exit": exit_,
        "two_way": np.append(False, arcs[::2] != arcs[1::2]),
        "duration": np.append(0.0, instance.service_cost[edges]),
        "service_cost": float(instance.service_cost[edges].sum()),
        "route_cost": float(instance.dumping_cost),
        "reversible": network.symmetric,
    }
