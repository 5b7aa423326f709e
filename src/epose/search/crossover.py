"""Selective route exchange (Nagata and Kobayashi): a child takes some routes from each parent."""

from typing import NamedTuple

import numpy as np

from epose.tasks.definition import DEPOT, Plan, Tasks


class Child(NamedTuple):
    routes: Plan
    unplaced: np.ndarray  # (T,) units of each task that no route delivers; -1 if there are none
    disturbed: np.ndarray  # the tasks around which the child differs from its first parent


def exchange_routes(tasks: Tasks, base: Plan, donor: Plan, random: np.random.Generator) -> Child:
    """`base`, with a cluster of the donor's routes in place of as many of its own."""
    count = len(tasks.demand)
    jobs = count if tasks.rules is None else tasks.rules.first_site
    if not (len(base.arcs) and len(donor.arcs)):  # a parent has declined every job
        return Child(base, np.full(count, -1), np.arange(1, jobs))
    base_tasks, donor_tasks = base.arcs // 2, donor.arcs // 2
    base_routes, donor_routes = _route_numbers(base), _route_numbers(donor)
    base_route_of = np.zeros(count, int)
    base_route_of[base_tasks] = base_routes
    served = (donor_tasks != DEPOT) & (donor_tasks < jobs)
    shared = np.zeros((donor_routes[-1] + 1, base_routes[-1] + 1))  # tasks in common
    np.add.at(shared, (donor_routes[served], base_route_of[donor_tasks[served]]), 1)
    given, dropped = _matching_clusters(shared, random)

    from_donor = given[donor_routes]
    is_given = np.zeros(count, bool)
    is_given[donor_tasks[from_donor & served]] = True
    from_base = ~dropped[base_routes] & ~is_given[base_tasks]
    arcs = np.append(donor.arcs[from_donor], base.arcs[from_base])
    amounts = np.append(donor.amounts[from_donor], base.amounts[from_base])
    unplaced, present = tasks.demand.copy(), np.zeros(count, bool)
    np.subtract.at(unplaced, arcs // 2, amounts)
    present[arcs // 2] = True
    unplaced[present & (unplaced == 0)] = -1
    disturbed = np.union1d(base_tasks[~from_base], np.flatnonzero(is_given))
    unplaced[np.isin(np.arange(count), disturbed, invert=True)] = -1  # declined by both
    disturbed = disturbed[(disturbed != DEPOT) & (disturbed < jobs)]
    return Child(Plan(arcs, amounts), unplaced, disturbed if len(disturbed) else np.arange(1, jobs))


def _route_numbers(plan: Plan) -> np.ndarray:
    return np.append(0, np.cumsum(plan.arcs == DEPOT)[:-1])


def _matching_clusters(
    shared: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Equally many routes of each parent, grown so that they serve nearly the same tasks."""
    given, dropped = np.zeros(len(shared), bool), np.zeros(shared.shape[1], bool)
    # Start from a route that the base lacks, since the others would change nothing.
    novelty = shared.sum(axis=1) - shared.max(axis=1) + 1e-6
    route = int(np.argmax(novelty.clip(max=1) * random.random(len(shared))))
    for _ in range(random.integers(1, min(max(1, min(shared.shape) // 2), 16) + 1)):
        given[route] = True
        dropped[np.where(dropped, -1, given @ shared).argmax()] = True
        pull = np.where(given, -1, shared @ dropped * random.uniform(0.5, 1, len(shared)))
        route = int(pull.argmax())
        if pull[route] <= 0:
            break
    return given, dropped
