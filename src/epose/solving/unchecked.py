"""From an instance to a solution that has not been checked yet."""

from dataclasses import replace

import numpy as np

from epose.errors import NoSolutionFound
from epose.problem.instance import ArcInstance, Id, Instance, NodeInstance
from epose.problem.plain_rules import rules_of
from epose.problem.solution import Route, Solution
from epose.solving.dispatch import Solver
from epose.solving.warm_up import prepared_ruled_tasks, prepared_tasks
from epose.tasks.addresses import by_address
from epose.tasks.plans import plan_to_solution
from epose.tasks.ruled_translation import Translation


def unchecked_solution(solver: Solver, start_seed: int | None = None) -> Solution:
    """It leaves required jobs out where the search found no room for them."""
    instance = solver.instance
    if solver.method == "search" and (orders := _orders_by_address(instance)):
        return _tour_of_addresses(solver, orders)
    if instance.rules is None and not (solver.method == "search" and _limits_turns(instance)):
        tasks = prepared_tasks(instance, solver.method, solver.budget)
        plan = solver.run(tasks, solver.seed if start_seed is None else start_seed)
        if plan is not None:
            return plan_to_solution(instance, plan)
        if not solver.has_fallback:
            raise NoSolutionFound(
                "no solution within the fleet, the length limit and the roads was found; "
                "allow more time, more vehicles or longer routes"
            )
    return _under_rules(solver)


def _limits_turns(instance: Instance) -> bool:
    """Only the rules' evaluator keeps a length apart from a cost that has U-turn penalties."""
    return isinstance(instance, ArcInstance) and bool(
        instance.max_length and instance.network.penalty
    )


def _under_rules(solver: Solver) -> Solution:
    instance = solver.instance
    translation = Translation(instance, rules_of(instance))
    if len(translation.jobs):
        tasks = prepared_ruled_tasks(translation, solver.budget)
        plan = solver.run_under_rules(
            tasks, translation.start(tasks), translation.rules.keeps_given
        )
    else:
        plan = solver.do_nothing()
    solution = translation.solution(plan)
    if instance.rules is None:
        return replace(solution, routes=[replace(route, vehicle=None) for route in solution.routes])
    return solution


def _orders_by_address(instance: Instance) -> list[np.ndarray]:
    """The nodes at each address of a tour, the depot's first; or nothing if no two share one."""
    if (
        not isinstance(instance, NodeInstance)
        or instance.problem != "tsp"
        or instance.matrix is not None
    ):
        return []
    nodes = np.roll(np.arange(instance.size), -instance.depot)
    order, firsts = by_address(instance.points[nodes])
    if len(firsts) == instance.size or instance.max_length:
        return []
    return sorted(np.split(nodes[order], firsts[1:]), key=lambda group: group[0] != instance.depot)


def _tour_of_addresses(solver: Solver, orders: list[np.ndarray]) -> Solution:
    """Orders at one address would crowd out each other's candidate edges, so they go as one."""
    instance, firsts = solver.instance, [group[0] for group in orders]
    assert isinstance(instance, NodeInstance)
    assert instance.coords is not None
    numbers: list[Id] = list(range(len(orders)))
    addresses = replace(
        instance,
        ids=numbers,
        depot=0,
        coords=instance.coords[firsts],
        loads=replace(instance.loads, demand=instance.loads.demand[firsts]),
        service_times=instance.service_times[firsts],
        names=None,
    )
    (tour,) = unchecked_solution(replace(solver, instance=addresses)).routes
    nodes = np.concatenate([orders[int(address)] for address in tour.stops or ()])
    return Solution("tsp", [Route([instance.ids[node] for node in nodes.tolist()])])
