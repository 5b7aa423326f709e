"""Path scanning (Golden, DeArmon and Baker 1983): always serve a nearest task that fits."""

import numpy as np

from epose.jit import inline, kernel
from epose.tasks.definition import DEPOT, Tasks, link

FAR, NEAR, HIGH_YIELD, LOW_YIELD, FAR_THEN_NEAR = range(5)
RULES = 5


@kernel
def scan_paths(tasks: Tasks, pool: np.ndarray, rule: int) -> np.ndarray:
    """A giant tour of the tasks whose arcs are in `pool`, with ties broken by `rule`."""
    tour = pool.copy()  # served so far, then still to serve
    served, here, load = 0, DEPOT, 0
    while served < len(tour):
        nearest, best_rank, chosen, chosen_arc = np.inf, np.inf, -1, DEPOT
        for position in range(served, len(tour)):
            task = tour[position] >> 1
            if load + tasks.demand[task] > tasks.capacity:
                continue
            for arc in range(2 * task, 2 * task + 1 + tasks.two_way[task]):
                gap = link(tasks, here, arc)
                if gap <= nearest:
                    rank = _tie_rank(tasks, arc, rule, load)
                    if gap < nearest or rank < best_rank:
                        nearest, best_rank, chosen, chosen_arc = gap, rank, position, arc
        if chosen < 0:
            here, load = DEPOT, 0
            continue
        tour[chosen] = tour[served]
        tour[served] = here = chosen_arc
        load += tasks.demand[here >> 1]
        served += 1
    return tour


@inline
def _tie_rank(tasks: Tasks, arc: int, rule: int, load: int) -> float:
    """Lower is preferred."""
    if HIGH_YIELD <= rule <= LOW_YIELD:
        demand_per_cost = tasks.demand[arc >> 1] / max(tasks.duration[arc >> 1], 1e-300)
        return -demand_per_cost if rule == HIGH_YIELD else demand_per_cost
    outward = rule == FAR or (rule == FAR_THEN_NEAR and load < tasks.capacity // 2)
    home = link(tasks, arc, DEPOT)
    return -home if outward else home
