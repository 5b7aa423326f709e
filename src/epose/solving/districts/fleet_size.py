"""How many vehicles it would take to do the work that a plan leaves over."""

import math
from dataclasses import replace

import numpy as np

from epose.solving.dispatch import Solver
from epose.solving.districts.budget_share import share_of
from epose.solving.districts.even_start import shared_if_better
from epose.solving.districts.improving import improve
from epose.solving.districts.splitting import split
from epose.solving.districts.street_plan import StreetPlan
from epose.tracking import Tracker

COUNTING_SHARE = 0.3  # of the budget
_TRIES = 2


def shortfall_note(solver: Solver, plan: StreetPlan, tours: list[np.ndarray]) -> str:
    """Its number of vehicles is that of a plan which was made, and so is enough."""
    instance, fleet = plan.instance, len(plan.rules.vehicle_types)
    length, unit = instance.service_cost, " m" * (instance.streets is not None)
    work, left = length[instance.required].sum(), length[plan.left_over // 2].sum()
    full = _completed(solver, plan, tours)
    hopeless = length[full.left_over // 2].sum()
    note = f"Left over: {left:,.0f}{unit} of {work:,.0f}{unit}."
    if len(full.left_over):
        note += f" No number of vehicles could serve {hopeless:,.0f}{unit} within these limits."
    if len(full.left_over) >= len(plan.left_over):
        return note

    needed = len(full.runs)
    likely = math.ceil(len(plan.runs) * (work - hopeless) / (work - left or 1))
    likely = max(likely, len(plan.runs) + 1)
    for tries, count in enumerate(range(likely, min(needed, likely + _TRIES))):
        share = COUNTING_SHARE / _TRIES if solver.budget.iterations else 1 / (_TRIES - tries)
        if _suffices(solver, full, count, share):
            needed = count
            break
    what = "The rest" if len(full.left_over) else "All the work"
    if needed > fleet:
        return f"{note} {what} would take {needed:,} vehicles, not {fleet:,}."
    return f"{note} {what} would take {needed:,} vehicles of the right types."


def _completed(solver: Solver, plan: StreetPlan, tours: list[np.ndarray]) -> StreetPlan:
    """With as many more vehicles of each type as a quick plan needs."""
    instance = plan.instance
    vehicles = tuple(replace(kind, count=instance.size) for kind in plan.rules.vehicles)
    rules = replace(plan.rules, vehicles=vehicles, balance=False)
    rests = [tour[np.isin(tour // 2, plan.left_over // 2)] for tour in tours]
    extended = split(instance, rules, [rest for rest in rests if len(rest)])
    extended.runs += plan.runs
    if len(vehicles) > 1:  # a fresh plan would use only the nearest type
        return extended
    fresh = shared_if_better(split(instance, rules, tours), tours, solver.budget)
    return min(extended, fresh, key=lambda one: (len(one.left_over), len(one.runs)))


def _suffices(solver: Solver, full: StreetPlan, count: int, share: float) -> bool:
    """Whether the search fits the work of the shortest routes into the `count` others."""
    if solver.budget.exhausted(0):
        return False
    runs = sorted(full.runs, key=lambda run: -len(run.calls))
    used = np.bincount([run.kind for run in runs[:count]], minlength=len(full.rules.vehicles))
    vehicles = tuple(
        replace(kind, count=n) for kind, n in zip(full.rules.vehicles, used.tolist(), strict=True)
    )
    loose = np.concatenate([full.left_over, *(run.calls[run.calls >= 0] for run in runs[count:])])
    plan = StreetPlan(full.instance, replace(full.rules, vehicles=vehicles), runs[:count], loose)
    with share_of(solver.budget, share) as part:
        improve(replace(solver, budget=part, tracker=Tracker()), plan)
    return len(plan.left_over) <= len(full.left_over)
