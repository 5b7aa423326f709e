"""The search on streets: a postman's tours, cut into routes, which the engine then improves."""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np

from epose.jit import announcing_compilation
from epose.problem.arrays import from_edges
from epose.problem.instance import ArcInstance
from epose.problem.options import MAX_MATRIX_EDGES, require_within
from epose.problem.plain_rules import rules_of
from epose.problem.rules import Rules
from epose.problem.solution import Solution
from epose.search.engine import default_seconds
from epose.solving.dispatch import Solver
from epose.solving.districts.budget_share import share_of
from epose.solving.districts.even_start import shared_if_better
from epose.solving.districts.fleet_size import COUNTING_SHARE, shortfall_note
from epose.solving.districts.improving import improve
from epose.solving.districts.splitting import split
from epose.solving.districts.street_plan import StreetPlan
from epose.solving.postman.postman import Postman

_MATRIX_VERTICES = 12_000  # an edge list with more is solved in districts
_TOURS_SHARE = 0.2  # of the budget, unless the tour is the whole answer
_SCATTERED_SHARE = 0.4
_LEAST_SHARE = 0.1
_MOST_TOURS = 50
_CREW_METRES = 500.0


def suits_streets(solver: Solver) -> bool:
    """For maps, postmen, and edge lists that are too large for a matrix of distances."""
    instance = solver.instance
    if not isinstance(instance, ArcInstance) or not instance.size:
        return False
    rules = rules_of(instance)
    if solver.method != "search" or not _are_street_rules(instance, rules):
        require_within(
            instance.size, MAX_MATRIX_EDGES, "required edges with this method and these rules"
        )
        return False
    is_large = len(np.unique(instance.ends[instance.required])) > _MATRIX_VERTICES
    is_postman = instance.rules is None and instance.max_length is None
    is_postman &= int(instance.loads.demand.sum()) <= instance.loads.capacity
    return (
        instance.streets is not None or is_postman or is_large or instance.size > MAX_MATRIX_EDGES
    )


def _are_street_rules(instance: ArcInstance, rules: Rules) -> bool:
    """Nobody waits, all work is required, and a load only grows or only shrinks."""
    jobs = instance.required
    return not (
        rules.opens[jobs].any()
        or rules.release[jobs].any()
        or any(site.opens or site.closes < math.inf for site in rules.sites)
        or np.isfinite(rules.prizes[jobs]).any()
        or len(rules.load_names) > 1
        or (rules.deliveries.any() and rules.pickups.any())
        or rules.given
        or rules.urgency is not None
        or len(_kinds_of_work(instance, rules)[0]) > _MOST_TOURS
    )


def street_solution(solver: Solver) -> Solution:
    """Unchecked. If it leaves work over, a note says how many vehicles would do it all."""
    instance, budget = solver.instance, solver.budget
    assert isinstance(instance, ArcInstance)
    rules = _with_crews_priced(instance)
    with announcing_compilation("the postman's tours", functions=2), budget.loading():
        _load_kernels()
    if budget.is_open:
        budget.seconds = budget.elapsed + default_seconds(instance)
    budget.leave(_LEAST_SHARE)

    kinds, kind_of = _kinds_of_work(instance, rules)
    postmen = [Postman(instance, kind_of == kind) for kind in range(len(kinds))]
    plan = split(instance, rules, tours := _tours(postmen))
    is_alone = len(postmen) == 1 and _is_one_tour(plan)
    observe = partial(_record, solver, postmen[0]) if is_alone else lambda: None
    for postman in postmen:
        share = _TOURS_SHARE * postman.graph.required.sum() / instance.size
        if is_alone:
            share = _SCATTERED_SHARE if postman.is_scattered else 1.0
        with share_of(budget, share) as part:
            postman.improve(part, solver.seed, observe)
    if any(postman.iterations for postman in postmen):
        plan = split(instance, rules, tours := _tours(postmen))
    if is_alone and _is_one_tour(plan) and (postmen[0].is_done or not postmen[0].is_scattered):
        _record(solver, postmen[0])
        return replace(plan.solution(), notes=_gap_note(postmen[0]))

    plan = shared_if_better(plan, tours, budget)
    cost = plan.cost(plan.runs)
    solver.tracker.record(budget.moment(0) | {"cost": cost, "best": cost})
    if len(plan.left_over) and not budget.exhausted(0):
        with share_of(budget, 1 - COUNTING_SHARE) as part:
            improve(replace(solver, budget=part), plan)
    if len(plan.left_over):
        return replace(plan.solution(), notes=(shortfall_note(solver, plan, tours),))
    if not budget.exhausted(0):
        improve(solver, plan)
    return plan.solution()


def _with_crews_priced(instance: ArcInstance) -> Rules:
    """With shifts but no limit on vehicles, nobody wants one more crew to save a few metres."""
    rules = rules_of(instance)
    if instance.streets is None:
        return rules
    vehicles = tuple(
        replace(kind, fixed_cost=_CREW_METRES)
        if kind.count >= instance.size and kind.latest < math.inf and not kind.fixed_cost
        else kind
        for kind in rules.vehicles
    )
    return replace(rules, vehicles=vehicles)


@cache
def _load_kernels() -> None:
    toy = from_edges([(0, 1, 1, 1), (1, 2, 1, 0), (2, 3, 1, 1)])
    Postman(toy, toy.required)


def _kinds_of_work(instance: ArcInstance, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a due time and a set of vehicles, the earliest first; and each edge's, or -1."""
    jobs, kind_of = instance.required, np.full(len(instance.required), -1)
    due = (rules.closes + rules.service)[jobs].round(3)
    keys = np.vstack([due, rules.allowed[:, jobs].sum(axis=0), rules.allowed[:, jobs]]).T
    kinds, kind_of[jobs] = np.unique(keys, axis=0, return_inverse=True)
    return kinds, kind_of


def _tours(postmen: list[Postman]) -> list[np.ndarray]:
    return [route for postman in postmen for route in postman.routes()]


def _is_one_tour(plan: StreetPlan) -> bool:
    """Whether the postman's route breaks no rule, and the rules have nothing better to offer."""
    rules, vehicle = plan.rules, plan.rules.vehicles[0]
    return (
        len(rules.vehicles) == len(plan.runs) == 1
        and vehicle.start == vehicle.end == plan.instance.depot
        and not (rules.balance and vehicle.count > 1)
        and not len(plan.left_over)
        and bool((plan.runs[0].calls >= 0).all())
    )


def _record(solver: Solver, postman: Postman) -> None:
    steps = postman.iterations if postman.is_done or not postman.is_scattered else 0
    record = solver.budget.moment(steps) | {"cost": postman.cost, "best": postman.cost}
    solver.tracker.record(record | ({"bound": postman.bound} if postman.bound > 0 else {}))


def _gap_note(postman: Postman) -> tuple[str, ...]:
    if postman.bound <= 0:
        return ()
    aside = ", with U-turns at their penalty" * bool(postman.graph.instance.network.penalty)
    if (gap := postman.cost / postman.bound - 1) < 1e-6:
        return (f"No single route is shorter{aside}.",)
    return (f"The route is within {math.ceil(gap * 1e4) / 1e4:.2%} of a lower bound{aside}.",)
