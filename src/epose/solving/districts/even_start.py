"""A first plan for equal vehicles: a tour is cut where it passes near the depot, and evened out.

Two routes that pass one junction can exchange what follows it at no cost. So the cuts need not
fall where a vehicle is full, which is mostly far from the depot.
"""

import math
from functools import cache

import numpy as np

from epose.jit import announcing_compilation
from epose.problem.arrays import from_edges
from epose.problem.plain_rules import rules_of
from epose.problem.reach import Reach
from epose.problem.rules import VehicleType
from epose.solving.districts.sharer import Sharer, evened, shift_length
from epose.solving.districts.splitting import split
from epose.solving.districts.street_plan import Run, StreetPlan
from epose.system.budget import Budget

_WASTED_TRIP = 0.1  # a shift's last trip is dropped if it would be a smaller share of a full one


def shared_if_better(plan: StreetPlan, tours: list[np.ndarray], budget: Budget) -> StreetPlan:
    """`plan` is the one in which each vehicle follows the tours for as long as it may."""
    rules = plan.rules
    if sum(1 + int((run.calls < 0).sum()) for run in plan.runs) < 2:
        return plan
    with announcing_compilation("the sharing of streets", functions=6), budget.loading():
        _load_kernels()
    if np.isfinite(rules.closes[tours[-1] // 2]).any():
        return plan
    shared = (_with_refills if rules.sites else _without_refills)(plan, tours, budget)
    if shared is None:
        return plan
    return min(plan, shared, key=lambda one: (len(one.left_over), one.cost(one.runs)))


@cache
def _load_kernels() -> None:
    toy = from_edges([(0, 1, 1, 1), (1, 0, 1, 1)], capacity=1)
    _without_refills(
        StreetPlan(toy, rules_of(toy), [], np.zeros(0, int)), [np.array([0, 2])], Budget()
    )


def _without_refills(
    plan: StreetPlan, tours: list[np.ndarray], budget: Budget
) -> StreetPlan | None:
    rules, vehicle = plan.rules, plan.rules.vehicles[0]
    if len(rules.vehicles) > 1 or len(tours) > 1:
        return None
    routes = evened(Sharer(plan, tours[0], vehicle, [vehicle.start], [vehicle.end]), budget)
    runs = [Run(0, arcs) for arcs in routes]
    return StreetPlan(plan.instance, rules, runs, np.zeros(0, int)) if runs else None


def _with_refills(plan: StreetPlan, tours: list[np.ndarray], budget: Budget) -> StreetPlan | None:
    """The last tour is cut into trips between sites, a whole number of which fill a shift."""
    rules, vehicle, edges = plan.rules, plan.rules.vehicles[0], tours[-1] // 2
    capacity = min(kind.capacity for kind in rules.vehicles)
    load = (rules.deliveries + rules.pickups)[edges].sum()
    if rules.balance or not all(kind.reloads for kind in rules.vehicles) or load <= capacity[0]:
        return None
    sites, reach = [site.place for site in rules.sites], Reach(plan.instance, rules)
    stop, longest = max(site.duration for site in rules.sites), shift_length(vehicle)
    if longest < math.inf:
        commute = min(reach.between(vehicle.start, site)[1, 0] for site in sites)
        working = longest - 2 * commute + stop * (not rules.unloads_last)
        full_trip = rules.service[edges].sum() * capacity[0] / load + stop
        longest = working / max(1, math.ceil(working / full_trip - _WASTED_TRIP)) - stop
    if longest <= 0:
        return None
    trip = VehicleType(count=len(edges), start=0, end=0, capacity=capacity, max_duration=longest)
    trips = evened(Sharer(plan, tours[-1], trip, sites, sites), budget)
    if not trips:
        return None
    # Each trip is followed by one that starts near the site where it ends.
    nearest_before, nearest_after = (
        np.argmin([way(site)[0] for site in sites], axis=0)
        for way in (reach.outward, reach.homeward)
    )
    waiting = [[trip for trip in trips if nearest_before[trip[0]] == k] for k in range(len(sites))]
    ordered, site = [], 0
    while any(waiting):
        ordered.append((waiting[site] or max(waiting, key=len)).pop())
        site = nearest_after[ordered[-1][-1]]
    return split(plan.instance, rules, tours[:-1], ordered)
