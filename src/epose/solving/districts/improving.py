"""Running the engine on a street plan: on all of it, or on one district after another."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from epose.problem.instance import ArcInstance
from epose.solving.dispatch import Solver
from epose.solving.districts.budget_share import share_of
from epose.solving.districts.district import District
from epose.solving.districts.route_pieces import chains_of
from epose.solving.districts.street_plan import StreetPlan
from epose.solving.postman.flow_graph import junction_graph
from epose.solving.unchecked import unchecked_solution
from epose.tracking import Tracker

_WHOLE_UP_TO = 1500  # chains
_PRUNE_FROM = 10_000  # edges
_DETOUR = 1.3  # times the longest round trip to any work
_PLAIN_FACTOR = 2.4  # without rules there is one matrix, not two
_SHORT_ROUTE = 80  # chains
_DISTRICT_CHAINS = 500
_MARGIN = 2.0  # paths may use this many times a district's vertices
_TURNS = 12  # how often each street is to be in a district, if time allows
_DISTRICT_SECONDS = 0.2, 2.0  # the least and the most
_DISTRICT_ITERATIONS = 20_000


def improve(solver: Solver, plan: StreetPlan) -> None:
    instance, budget = plan.instance, solver.budget
    chains = chains_of(plan)
    size = chains.density.sum()
    are_short = size < _SHORT_ROUTE * len(plan.runs)
    # The engine is five times as quick without rules. On short routes that beats having a start.
    is_plain = are_short and not (instance.rules or instance.max_length or instance.vehicles)
    if size <= _WHOLE_UP_TO * (_PLAIN_FACTOR if is_plain else 1):
        district = District(plan, instance.required, _within_reach(instance), chains)
        merged = replace(district.instance, rules=None) if is_plain else district.instance
        district.adopt(unchecked_solution(replace(solver, instance=merged)))
        return

    random, cost, done = np.random.default_rng(solver.seed), plan.cost(plan.runs), 0
    seconds = np.clip(budget.remaining * _DISTRICT_CHAINS / (_TURNS * size), *_DISTRICT_SECONDS)
    for inside, around in _districts(plan, chains.density, random):
        solver.tracker.record(budget.moment(done) | {"cost": cost, "best": cost})
        if budget.exhausted(done):
            return
        district = District(plan, inside, around, chains)
        share = _DISTRICT_ITERATIONS / (budget.iterations or math.inf)
        if budget.seconds is not None:
            share = float(seconds) / max(budget.remaining, 1e-3)
        with share_of(budget, min(share, 1.0)) as part:
            seed = int(random.integers(2**31))
            small = replace(
                solver, instance=district.instance, budget=part, tracker=Tracker(), seed=seed
            )
            found = unchecked_solution(small)
        cost += district.adopt(found)
        done += part.iterations or _DISTRICT_ITERATIONS


def _districts(
    plan: StreetPlan, density: np.ndarray, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Without end: each one's required edges, and the graph nodes in and around it."""
    instance = plan.instance
    ends, size = instance.ends, len(density)
    streets = junction_graph(ends, size)
    while True:
        waiting = np.bincount(ends[instance.required].ravel(), minlength=size) > 0
        centres = random.permutation(np.flatnonzero(waiting))
        for centre in [*ends[random.permutation(plan.left_over // 2), 0], *centres.tolist()]:
            if not waiting[centre]:
                continue
            near = breadth_first_order(streets, centre, return_predecessors=False)
            count = density[near].cumsum().searchsorted(_DISTRICT_CHAINS) + 1
            rank = np.full(size, np.inf)
            rank[near] = np.arange(len(near)) / count
            waiting[rank < 0.6] = False
            nearest = rank[ends].min(axis=1)
            yield instance.required & (nearest < 1), _nodes_of(instance, nearest < _MARGIN)


def _within_reach(instance: ArcInstance) -> np.ndarray:
    """The graph nodes, but for the far parts of a large map in which only a corner is served."""
    if len(instance.ends) < _PRUNE_FROM:
        return np.ones(len(instance.network.overshoot), bool)
    trips = instance.network.round_trips.reshape(-1, 2).min(axis=1) + instance.cost
    return _nodes_of(instance, trips <= _DETOUR * trips[instance.required].max())


def _nodes_of(instance: ArcInstance, edges: np.ndarray) -> np.ndarray:
    network, arcs = instance.network, edges.repeat(2)
    nodes = np.zeros(len(network.overshoot), bool)
    nodes[network.entry[arcs]] = nodes[network.exit[arcs]] = True
    return nodes
