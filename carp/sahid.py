"""SAHiD (Tang et al. 2017) with its parameters chosen online (Huang, Li and Yao)."""

import numpy as np

from epose.carp.decomposition import cut_routes, decompose
from epose.carp.local_search import local_search
from epose.carp.sahid_settings import SahidSettings
from epose.carp.split import split
from epose.carp.variants import ORIGINAL_POINT
from epose.system.budget import Budget
from epose.tasks.costs import total_cost
from epose.tasks.definition import Plan, Tasks
from epose.tasks.random import random_state
from epose.tracking import Tracker
from epose.tuning import Tuner

PAPER_ITERATIONS = 500


def initial_routes(tasks: Tasks, settings: SahidSettings, seed: int) -> np.ndarray:
    """Lines 2 and 3 of Algorithm 1: every task is a piece of its own."""
    random = random_state(np.random.default_rng(seed))
    count = len(tasks.demand)
    tour = decompose(tasks, 2 * np.arange(1, count), np.arange(count), ORIGINAL_POINT[1], random)
    return local_search(tasks, split(tasks, tour), settings.route_pairs, random)


def sahid(
    tasks: Tasks,
    current: np.ndarray,
    tuner: Tuner,
    settings: SahidSettings,
    generator: np.random.Generator,
    budget: Budget,
    tracker: Tracker,
) -> Plan:
    """Algorithm 1, from the routes in `current`."""
    random = random_state(generator)
    best = current
    cost = best_cost = total_cost(tasks, current)
    iteration = idle = 0
    tracker.record(budget.moment(iteration) | {"cost": cost, "best": best_cost})
    while not budget.exhausted(iteration):
        alpha, beta = point = tuner.ask()
        arcs, bounds = cut_routes(current, alpha, random)
        candidate = split(tasks, decompose(tasks, arcs, bounds, beta, random))
        candidate = local_search(tasks, candidate, settings.route_pairs, random)
        candidate_cost = total_cost(tasks, candidate)

        success = candidate_cost < cost
        tuner.tell(point, success)
        iteration, idle = iteration + 1, idle + 1
        tolerated = idle > settings.patience and candidate_cost <= settings.threshold * best_cost
        if success or tolerated:
            current, cost, idle = candidate, candidate_cost, 0
        if cost < best_cost:
            best, best_cost = current, cost

        # Long runs keep only their successes and a thinning share of the rest.
        if success or iteration % (1 + iteration // 1000) == 0 or budget.exhausted(iteration):
            figures = {"alpha": float(alpha), "beta": float(beta), "success": int(success)}
            tracker.record(budget.moment(iteration) | {"cost": cost, "best": best_cost} | figures)
    return Plan.unsplit(tasks, best)
