"""What the runs on a problem with rules share."""

import numpy as np

from epose.search.construction import greedy_plan
from epose.search.fleet_problem import FleetProblem
from epose.tasks.definition import Plan, Tasks
from epose.tasks.neighbours import has_shortcuts, nearest_tasks, typical_gap
from epose.tasks.plans import route_slices
from epose.tasks.ruled_neighbours import by_suitability, usual_pace

_NEIGHBOURS = 64
_CANDIDATES = 3  # per neighbour, where skills decide among them
_MOVE_COST = 2.0  # typical gaps, for a job that leaves its given vehicle


class RuledProblem(FleetProblem):
    """Its `start` is the given routes, until `build_first_plan` completes them."""

    def __init__(self, tasks: Tasks, given: Plan, keeps_given: bool) -> None:
        rules, self.tasks = tasks.rules, tasks
        self.all_tasks = np.arange(1, rules.first_site)
        jobs, vehicles = _jobs_alone(tasks), rules.vehicles
        self.is_timed = bool(np.isfinite(rules.tasks["closes"][self.all_tasks]).any())
        has_skills = bool(np.isinf(rules.assignment[:, self.all_tasks]).any())
        near = nearest_tasks(jobs, self.all_tasks, _NEIGHBOURS * (_CANDIDATES if has_skills else 1))
        near = np.vstack([near[:1], near])
        tour = greedy_plan(jobs, near).arcs[:-1] // 2
        prizes = rules.tasks["prize"][tour]
        is_required = prizes >= rules.required_prize
        self.order = tour[np.argsort(-prizes * is_required, kind="stable")]  # the urgent go first
        self.has_optional = not is_required.all()
        self.pace = usual_pace(tasks, near)
        if self.is_timed or has_skills:
            near = by_suitability(tasks, near, has_skills)
        self.neighbours = near[:, :_NEIGHBOURS].copy()
        rates = vehicles["distance_cost"] + vehicles["time_cost"] * self.pace
        self.rate = float(rates.mean()) or 1.0  # per unit of distance
        gap = typical_gap(jobs, self.neighbours) or float(tasks.duration.mean()) or 1.0
        self.scale = self.rate * gap
        self.has_shortcuts = has_shortcuts(jobs, self.neighbours)
        self.refits = len(vehicles) > 1 or bool(vehicles["reloads"].any())
        if keeps_given:
            self._price_moves(given)
        self.route_count = min(int(vehicles["count"].sum()), len(self.all_tasks))
        self.start, self.longest_weight = given, 0.0

    def _price_moves(self, given: Plan) -> None:
        assignment = self.tasks.rules.assignment
        for part in route_slices(given):
            jobs = np.intersect1d(given.arcs[part] // 2, self.all_tasks)
            others = np.arange(len(assignment)) != given.amounts[part.stop]
            assignment[np.ix_(others, jobs)] += _MOVE_COST * self.scale

    def usual_penalties(self) -> dict[str, float]:
        loads = self.tasks.rules.loads[self.all_tasks, 0].max(axis=1)
        fixed = self.tasks.rules.vehicles["fixed_cost"] / self.tasks.rules.capacity[:, 0].clip(1)
        return {
            "load_penalty": self.scale / max(1.0, loads.mean()) + fixed.mean(),
            "length_penalty": self.rate,
            "time_penalty": self.rate / (self.pace or 1),
        }


def _jobs_alone(tasks: Tasks) -> Tasks:
    """Without the rules and the sites."""
    fields = {name: getattr(tasks, name) for name in ("two_way", "demand", "duration")}
    jobs: dict = {name: values[: tasks.rules.first_site] for name, values in fields.items()}
    return tasks._replace(rules=None, **jobs)
