"""Re-costs a solution from its instance alone, and names the first rule that it breaks."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from epose.errors import InvalidSolution
from epose.problem.instance import ArcInstance, Id, Instance, NodeInstance
from epose.problem.loads import plain_number
from epose.problem.solution import Route, Served, Solution, Step

# Lets 0.1 + 0.2 meet a length limit of 0.3.
LENGTH_TOLERANCE = 1e-12


def check(instance: Instance, solution: Solution) -> Solution:
    """The solution with true costs, loads and walks. Raises `InvalidSolution` if it is wrong."""
    if isinstance(instance, NodeInstance):
        routes = _check_stops(instance, solution.routes)
    else:
        routes = _check_edges(instance, solution.routes)
    if instance.vehicles is not None and len(routes) > instance.vehicles:
        raise InvalidSolution(f"{len(routes)} routes, but only {instance.vehicles} vehicles")
    cost = plain_number(math.fsum(route.cost or 0 for route in routes))
    _check_stated("the solution's cost", solution.cost, cost)
    used = [route for route in solution.routes if route.stops or route.edges]
    for number, (stated, true) in enumerate(zip(used, routes, strict=True), 1):
        _check_stated(f"the cost of route {number}", stated.cost, true.cost)
        _check_stated(f"the load of route {number}", stated.load, true.load)
    return Solution(instance.problem, routes, cost)


def _check_stated(what: str, stated: float | None, true: float | None) -> None:
    tolerance = 0 if isinstance(true, int) and isinstance(stated, int) else 1e-6
    if (
        stated is not None
        and true is not None
        and not math.isclose(stated, true, rel_tol=tolerance)
    ):
        raise InvalidSolution(f"{what} is stated as {stated}, but is {true}")


def _check_stops(instance: NodeInstance, routes: list[Route]) -> list[Route]:
    if any(route.stops is None for route in routes):
        raise InvalidSolution(f"a {instance.problem} route must list stops")
    routes = [route for route in routes if route.stops]
    is_tour = instance.problem == "tsp"
    if is_tour and len(routes) != 1:
        raise InvalidSolution(f"a tour is one route, but there are {len(routes)}")
    visits, delivered = np.zeros(instance.size, int), np.zeros(instance.size)
    checked = []
    for number, route in enumerate(routes, 1):
        stops = np.array([_position(instance, stop) for stop in route.stops or ()])
        if not is_tour and instance.depot in stops:
            raise InvalidSolution(f"route {number} lists the depot among its stops")
        amounts = _amounts(instance, route, stops, number)
        np.add.at(visits, stops, 1)
        np.add.at(delivered, stops, amounts)
        walk = stops if is_tour else np.append(stops, instance.depot)
        cost = math.fsum(instance.distances(walk, np.append(walk[1:], walk[0])))
        _check_limits(instance, number, amounts.sum(), cost + instance.service_times[stops].sum())
        load = None if is_tour else instance.loads.quantity(amounts.sum())
        checked.append(replace(route, load=load, cost=plain_number(cost)))
    if not is_tour:
        visits[instance.depot] = 1
    _check_deliveries(instance, visits, delivered)
    return checked


def _amounts(instance: NodeInstance, route: Route, stops: np.ndarray, number: int) -> np.ndarray:
    if instance.problem != "sdvrp" or route.amounts is None:
        return instance.loads.demand[stops]
    if len(route.amounts) != len(stops) or not all(0 <= a < math.inf for a in route.amounts):
        raise InvalidSolution(f"route {number} needs one amount per stop, none of them negative")
    return instance.loads.units(np.array(route.amounts, float))


def _check_deliveries(instance: NodeInstance, visits: np.ndarray, delivered: np.ndarray) -> None:
    loads = instance.loads
    for node in np.flatnonzero(visits == 0):
        raise InvalidSolution(f"stop {instance.ids[node]} is never visited")
    if instance.problem != "sdvrp":
        for node in np.flatnonzero(visits > 1):
            raise InvalidSolution(f"stop {instance.ids[node]} is visited {visits[node]} times")
    for node in np.flatnonzero(np.abs(delivered - loads.demand) > 1e-6):
        raise InvalidSolution(
            f"stop {instance.ids[node]} receives {loads.quantity(delivered[node])}, "
            f"but its demand is {loads.quantity(loads.demand[node])}"
        )


def _check_edges(instance: ArcInstance, routes: list[Route]) -> list[Route]:
    if any(route.edges is None for route in routes):
        raise InvalidSolution("a carp route must list edges")
    routes = [route for route in routes if route.edges]
    served = [np.array([_arc(instance, edge) for edge in route.edges or ()]) for route in routes]
    times = np.bincount(np.concatenate([[], *served]).astype(int) // 2, None, len(instance.ends))
    for edge in np.flatnonzero(times != instance.required).tolist():
        raise InvalidSolution(
            f"edge {instance.edge_label(edge)} (index {edge}) is served {times[edge]} times, "
            f"but is {'required once' if instance.required[edge] else 'not required'}"
        )
    checked = []
    for number, (route, steps) in enumerate(zip(routes, _walks(instance, served), strict=True), 1):
        arcs, serving = np.array(steps).T
        edges = arcs // 2
        length = math.fsum(np.where(serving, instance.service_cost[edges], instance.cost[edges]))
        load = instance.loads.demand[edges[serving == 1]].sum()
        _check_limits(instance, number, load, length)
        path = [instance.ids[vertex] for vertex in (instance.depot, *instance.network.heads[arcs])]
        if route.path is not None and route.path != path:
            _check_path(instance, route, number, instance.cost[edges].sum())
        cost = plain_number(length + instance.dumping_cost)
        checked.append(
            replace(route, path=path, load=instance.loads.quantity(load), cost=cost, steps=steps)
        )
    return checked


def _arc(instance: ArcInstance, served: Served) -> int:
    if not 0 <= served.edge < len(instance.ends):
        raise InvalidSolution(f"there is no edge with index {served.edge}")
    ends = [_position(instance, served.start), _position(instance, served.end)]
    if ends == instance.ends[served.edge].tolist():
        return 2 * served.edge
    label = f"edge {instance.edge_label(served.edge)} (index {served.edge})"
    if ends[::-1] != instance.ends[served.edge].tolist():
        raise InvalidSolution(f"{label} does not join {served.start} and {served.end}")
    if instance.oneway[served.edge]:
        raise InvalidSolution(f"{label} is one-way, but is served backwards")
    return 2 * served.edge + 1


def _walks(instance: ArcInstance, served: list[np.ndarray]) -> list[list[Step]]:
    """Each route's served arcs, joined to each other and to the depot by shortest paths."""
    network = instance.network
    origins = [node for arcs in served for node in (network.source, *network.exit[arcs])]
    targets = [node for arcs in served for node in (*network.entry[arcs], network.sink)]
    deadheads = iter(network.deadheads(np.array(origins, int), np.array(targets, int)))
    walks = []
    for number, arcs in enumerate(served, 1):
        steps: list[Step] = []
        for arc in [*arcs.tolist(), None]:
            deadhead = next(deadheads)
            if deadhead is None:
                goal = "the depot" if arc is None else f"edge {instance.edge_label(arc // 2)}"
                raise InvalidSolution(f"route {number} has no legal way to {goal}")
            steps += [Step(passed, False) for passed in deadhead]
            if arc is not None:
                steps.append(Step(arc, True))
        walks.append(steps)
    return walks


def _check_path(instance: ArcInstance, route: Route, number: int, shortest: float) -> None:
    """A stated path may differ from ours, but must be legal and no longer."""
    network, label = instance.network, f"the path of route {number}"
    path = [_position(instance, vertex) for vertex in route.path or ()]
    if not path or path[0] != instance.depot or path[-1] != instance.depot:
        raise InvalidSolution(f"{label} must start and end at the depot")
    length, arcs = 0.0, list[int]()  # the parallel arcs that the last move may have taken
    for tail, head in pairwise(path):
        move = f"{label} goes from {instance.ids[tail]} to {instance.ids[head]}"
        if (tail, head) not in network.arcs_between:
            raise InvalidSolution(f"{move}, but no edge does")
        onward = network.arcs_between[tail, head]
        arcs = [b for b in onward if not arcs or any(network.may_turn(a, b) for a in arcs)]
        if not arcs:
            raise InvalidSolution(f"{move} by a forbidden turn")
        length += network.lengths[arcs[0]]
    moves = pairwise(path)  # consumed by `in`, so the edges must come in order
    for edge in route.edges or ():
        if (_position(instance, edge.start), _position(instance, edge.end)) not in moves:
            raise InvalidSolution(f"{label} misses edge index {edge.edge}")
    if length > shortest * (1 + 1e-9):
        raise InvalidSolution(f"{label} is {length:.12g} long, but {shortest:.12g} would do")


def _check_limits(instance: Instance, number: int, load: float, length: float) -> None:
    loads, limit = instance.loads, instance.max_length
    if load - loads.capacity > 1e-6:
        raise InvalidSolution(
            f"route {number} carries {loads.quantity(load)}, "
            f"above the capacity {loads.quantity(loads.capacity)}"
        )
    if limit is not None and length > limit * (1 + LENGTH_TOLERANCE):
        raise InvalidSolution(f"route {number} is {length:.12g} long, above the limit {limit:.12g}")


def _position(instance: Instance, id_: Id) -> int:
    try:
        return instance.positions[str(id_)]
    except KeyError:
        raise InvalidSolution(f"the instance has no node {id_}") from None


def checking_seconds(instance: Instance) -> float:
    """About how long `check` will take."""
    if isinstance(instance, ArcInstance):
        return 0.003 + (3e-5 + 5e-9 * len(instance.ends)) * instance.size
    routes = instance.loads.demand.sum() / instance.loads.capacity
    return 0.003 + 3e-6 * instance.size + 1e-4 * routes
