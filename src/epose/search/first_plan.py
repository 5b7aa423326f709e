"""The first plan under rules: each job at its cheapest position, or declined if it has none."""

import numpy as np

from epose.search.parameters import RULED_SCHEDULE
from epose.search.ruled_annealer import RuledAnnealer
from epose.search.ruled_problem import RuledProblem
from epose.tasks.definition import DEPOT, Plan

# The search drops optional jobs more readily than it opens a route that needs many of them to pay.
_PRIZE_FACTOR = 100.0
_THOROUGH_UP_TO = 2000  # jobs; trying every position for each takes time in their square
_LONGEST_WEIGHT = 1e3  # the longest duration, against the cost
_SMALLEST_VEHICLES = 0, 0.33, 0.67, 1  # quantiles of the capacities


def build_first_plan(problem: RuledProblem, generator: np.random.Generator) -> None:
    """Complete the problem's `start`, and size its routes and its balancing by that."""
    builder, given = RuledAnnealer(problem, generator, RULED_SCHEDULE), problem.start
    thoroughness = min(1.0, _THOROUGH_UP_TO / len(problem.all_tasks))
    builder.moves = builder.moves._replace(thorough_chance=thoroughness, blink=0.0)
    builder.ledger["prize_factor"] = 1 if len(given.arcs) else _PRIZE_FACTOR
    problem.start = (
        _completed(builder, given) if len(given.arcs) else _best_of_sizes(builder, given)
    )
    routes = builder.state.routes
    if not problem.tasks.rules.balance:
        used = int((problem.start.arcs == DEPOT).sum())
        problem.route_count = min(problem.route_count, 2 * used + 8)
    elif even_share := routes["elapsed"].mean():
        problem.longest_weight = _LONGEST_WEIGHT * (routes["cost"].sum() or 1) / even_share
        builder.ledger["ceiling"] = even_share
        problem.start = _completed(builder, given)


def _best_of_sizes(builder: RuledAnnealer, empty: Plan) -> Plan:
    """One job never justifies a large vehicle, so the smaller ones are held back in turn."""
    vehicles, found = builder.tasks.rules.vehicles, []
    counts, sizes = vehicles["count"].copy(), np.unique(vehicles["room"])
    for smallest in np.unique(np.quantile(sizes, _SMALLEST_VEHICLES, method="nearest")):
        vehicles["count"] = counts * (vehicles["room"] >= smallest)
        plan = _completed(builder, empty)
        vehicles["count"] = counts
        found.append((_completed(builder, plan), builder.cost))
    return min(found, key=lambda pair: pair[1])[0]


def _completed(builder: RuledAnnealer, given: Plan) -> Plan:
    """The routes of `given` that keep the rules, with all other jobs inserted if they fit."""
    builder.restart(given)
    plan, routes = builder.working(), builder.state.routes[builder.state.routes["size"] > 0]
    is_sound = routes["overload"] + routes["overlength"] + routes["lateness"] == 0
    kept = is_sound.repeat(routes["size"] + 1)
    unplaced = builder.tasks.demand.copy()
    unplaced[plan.arcs[kept] // 2] = -1
    builder.restart(Plan(plan.arcs[kept], plan.amounts[kept]), unplaced)
    return builder.working()
