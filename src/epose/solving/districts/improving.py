"""Running the engine on a street plan: on all of it, or on one district after another."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from epose.problem.arc_paths import TurnNetwork, graph_of
from epose.solving.dispatch import Solver
from epose.solving.districts.budget_share import share_of
from epose.solving.districts.district import District
from epose.solving.districts.route_pieces import chains_of
from epose.solving.districts.street_plan import StreetPlan
from epose.solving.unchecked import unchecked_solution
from epose.tracking import Tracker

_WHOLE_UP_TO = 1500  # chains
_DISTRICT_CHAINS = 500
_MARGIN = 2.0  # paths may use this many times a district's vertices
_DISTRICT_SECONDS = 0.5  # what a district gets, if every one can have its turn
_DISTRICT_ITERATIONS = 20_000


def improve(solver: Solver, plan: StreetPlan) -> None:
    instance, budget = plan.instance, solver.budget
    chains = chains_of(plan)
    # What each vertex adds to the number of chains.
    weights = np.bincount(instance.ends[instance.required].ravel(), minlength=len(instance.ids)) / 2
    weights[chains.joints] = 0
    if max(weights.sum(), instance.size / 10) <= _WHOLE_UP_TO:
        everywhere = np.ones(len(instance.network.overshoot), bool)
        district = District(plan, instance.required, everywhere, chains)
        district.adopt(unchecked_solution(replace(solver, instance=district.instance)))
        return

    random, cost, done = np.random.default_rng(solver.seed), plan.cost(plan.runs), 0
    for inside, around in _districts(plan, weights, random):
        solver.tracker.record(budget.moment(done) | {"cost": cost, "best": cost})
        if budget.exhausted(done):
            return
        district = District(plan, inside, around, chains)
        share = _DISTRICT_ITERATIONS / (budget.iterations or math.inf)
        if budget.seconds is not None:
            share = _DISTRICT_SECONDS / max(budget.remaining, 1e-3)
        with share_of(budget, min(share, 1.0)) as part:
            seed = int(random.integers(2**31))
            small = replace(
                solver, instance=district.instance, budget=part, tracker=Tracker(), seed=seed
            )
            found = unchecked_solution(small)
        cost += district.adopt(found)
        done += part.iterations or _DISTRICT_ITERATIONS


def _districts(
    plan: StreetPlan, weights: np.ndarray, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Without end: each one's required edges, and the graph nodes in and around it."""
    instance, network = plan.instance, plan.instance.network
    ends, size = instance.ends, len(weights)
    streets = graph_of(ends.ravel(), ends[:, ::-1].ravel(), np.ones(ends.size), size)
    while True:
        waiting = np.bincount(ends[instance.required].ravel(), minlength=size) > 0
        centres = random.permutation(np.flatnonzero(waiting))
        for centre in [*ends[random.permutation(plan.left_over // 2), 0], *centres.tolist()]:
            if not waiting[centre]:
                continue
            near = breadth_first_order(streets, centre, return_predecessors=False)
            count = weights[near].cumsum().searchsorted(_DISTRICT_CHAINS) + 1
            rank = np.full(size, np.inf)
            rank[near] = np.arange(len(near)) / count
            waiting[rank < 0.6] = False
            nearest = rank[ends].min(axis=1)
            around = np.zeros(len(network.overshoot), bool)
            if isinstance(network, TurnNetwork):
                around[: 2 * len(ends)] = (nearest < _MARGIN).repeat(2)
            else:
                around[ends[nearest < _MARGIN]] = True
            yield instance.required & (nearest < 1), around
