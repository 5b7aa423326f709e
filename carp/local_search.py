"""SAHiD's local search: reversal within routes, and merge-split between them."""

import numpy as np

from epose.carp.path_scanning import FAR, RULES, scan_paths
from epose.carp.split import split
from epose.jit import helper, kernel
from epose.tasks.costs import variable_cost
from epose.tasks.definition import DEPOT, Tasks, flipped, link
from epose.tasks.random import below

_LEAST_GAIN = 1e-12  # relative; anything smaller is rounding
_PARTNER_DRAWS = 12


@kernel
def local_search(tasks: Tasks, routes: np.ndarray, pairs: int, random: np.ndarray) -> np.ndarray:
    """Reverse to a local optimum, merge-split, and reverse again if that helped."""
    routes = routes.copy()
    reverse_stretches(tasks, routes)
    routes, improved = merge_split(tasks, routes, pairs, random)
    if improved:
        reverse_stretches(tasks, routes)
    return routes


@kernel
def reverse_stretches(tasks: Tasks, routes: np.ndarray) -> None:
    """Take the first improving reversal of a stretch of one route, until there is none."""
    start = 0
    for end in range(len(routes)):
        if routes[end] == DEPOT:
            route = routes[start : end + 1]
            while _reversal_pass(tasks, route, _LEAST_GAIN * variable_cost(tasks, route)):
                pass
            start = end + 1


@helper
def _reversal_pass(tasks: Tasks, route: np.ndarray, least_gain: float) -> bool:
    """`route` ends with the depot, which therefore also stands before its first arc."""
    improved = False
    for first in range(len(route) - 1):
        before, inner = route[first - 1], 0.0  # what reversing adds between the stretch's ends
        for last in range(first, len(route) - 1):
            head, tail, after = route[first], route[last], route[last + 1]
            if last > first and not tasks.reversible:
                inner += link(tasks, flipped(tasks, tail), flipped(tasks, route[last - 1]))
                inner -= link(tasks, route[last - 1], tail)
            old = link(tasks, before, head) + link(tasks, tail, after)
            new = link(tasks, before, flipped(tasks, tail))
            new += link(tasks, flipped(tasks, head), after)
            if new + inner < old - least_gain:
                for step in range((last - first) // 2 + 1):
                    one, other = route[first + step], route[last - step]
                    route[first + step] = flipped(tasks, other)
                    route[last - step] = flipped(tasks, one)
                improved, inner = True, -inner
    return improved


@kernel
def merge_split(
    tasks: Tasks, routes: np.ndarray, pairs: int, random: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Rebuild pairs of nearby routes by path scanning and split, keeping what is cheaper."""
    ends, improved = _route_ends(routes), False
    count = len(ends) - 1
    for _ in range(min(pairs, count * (count - 1) // 2)):
        if len(ends) < 3:
            break
        one = below(random, len(ends) - 1)
        other = _nearby_route(tasks, routes, ends, one, random)
        one, other = min(one, other), max(one, other)
        first, second = routes[ends[one] : ends[one + 1]], routes[ends[other] : ends[other + 1]]
        cost = (variable_cost(tasks, first) + variable_cost(tasks, second)) * (1 - _LEAST_GAIN)
        best = _best_rebuild(tasks, np.concatenate((first[:-1], second[:-1])))
        if variable_cost(tasks, best) < cost:
            between, rest = routes[ends[one + 1] : ends[other]], routes[ends[other + 1] :]
            routes = np.concatenate((routes[: ends[one]], between, rest, best))
            ends, improved = _route_ends(routes), True
    return routes, improved


@kernel
def _best_rebuild(tasks: Tasks, pool: np.ndarray) -> np.ndarray:
    best = split(tasks, scan_paths(tasks, pool, FAR))
    for rule in range(FAR + 1, RULES):
        rebuilt = split(tasks, scan_paths(tasks, pool, rule))
        if variable_cost(tasks, rebuilt) < variable_cost(tasks, best):
            best = rebuilt
    reverse_stretches(tasks, best)  # the routes that it competes with have had this too
    return best


@helper
def _nearby_route(
    tasks: Tasks, routes: np.ndarray, ends: np.ndarray, own: int, random: np.ndarray
) -> int:
    """Of a few random tasks on other routes, the route of the one nearest to a task of `own`."""
    count = len(ends) - 1
    anchor = routes[ends[own] + below(random, ends[own + 1] - ends[own] - 1)]
    nearest, chosen = np.inf, own
    for _ in range(_PARTNER_DRAWS):
        other = (own + 1 + below(random, count - 1)) % count
        arc = routes[ends[other] + below(random, ends[other + 1] - ends[other] - 1)]
        gap = link(tasks, anchor, arc)
        if gap < nearest:
            nearest, chosen = gap, other
    return chosen


@kernel
def _route_ends(routes: np.ndarray) -> np.ndarray:
    """Route r, with its closing depot, is `routes[ends[r]:ends[r + 1]]`."""
    ends, count = np.zeros(len(routes) + 1, np.int64), 0
    for position, arc in enumerate(routes):
        if arc == DEPOT:
            count += 1
            ends[count] = position + 1
    return ends[: count + 1]
