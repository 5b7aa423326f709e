"""From the task model's plans back to solutions in an instance's own terms."""

import numpy as np

from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.solution import Route, Served, Solution
from epose.tasks.definition import DEPOT, Plan, task_sources, usable_arcs


def plan_to_solution(instance: Instance, plan: Plan, sources: np.ndarray | None = None) -> Solution:
    """The unchecked solution. `sources` is for plans that number their tasks another way."""
    sources = task_sources(instance) if sources is None else sources
    parts = route_slices(plan)
    if isinstance(instance, ArcInstance):
        arcs = np.append([0, 0], usable_arcs(instance, sources[1:]))[plan.arcs]
        routes = [edge_route(instance, arcs[part]) for part in parts]
    else:
        nodes = sources[plan.arcs // 2]
        routes = [_stop_route(instance, nodes[part], plan.amounts[part]) for part in parts]
    return Solution(instance.problem, routes)


def route_slices(plan: Plan) -> list[slice]:
    ends = np.flatnonzero(plan.arcs == DEPOT).tolist()
    return [slice(start + 1, end) for start, end in zip([-1, *ends], ends, strict=False)]


def edge_route(instance: ArcInstance, arcs: np.ndarray) -> Route:
    network, ids = instance.network, instance.ids
    rows = zip(arcs.tolist(), network.tails[arcs], network.heads[arcs], strict=True)
    return Route(edges=[Served(arc // 2, ids[tail], ids[head]) for arc, tail, head in rows])


def _stop_route(instance: NodeInstance, nodes: np.ndarray, amounts: np.ndarray) -> Route:
    if instance.problem == "tsp":
        nodes = np.append(instance.depot, nodes)
    given = None
    if instance.problem == "sdvrp":  # two deliveries in a row to one stop are one visit
        firsts = np.flatnonzero(np.diff(nodes, prepend=-1))
        given = [instance.loads.quantity(units) for units in np.add.reduceat(amounts, firsts)]
        nodes = nodes[firsts]
    return Route([instance.ids[node] for node in nodes.tolist()], given)
