"""A problem with rules, and an annealer on it.

Under hard limits a job that fits nowhere is declined, so every solution is a feasible plan, though
perhaps a partial one. The first plan is built that way. Small problems are then annealed under soft
and hard limits in turn. Large ones go soft only for a while, if required work is still left out.
"""

import numpy as np

from epose.search.annealer import Annealer, FleetProblem
from epose.search.construction import greedy_plan
from epose.search.parameters import RULED_SCHEDULE, Moves, Schedule, ruled_moves
from epose.tasks.definition import DEPOT, Plan, Tasks
from epose.tasks.neighbours import has_shortcuts, nearest_tasks, typical_gap
from epose.tasks.plans import route_slices
from epose.tasks.ruled_neighbours import by_suitability, usual_pace

_NEIGHBOURS = 64
_CANDIDATES = 3  # per neighbour, where skills decide among them
_HARD_PENALTY = 1e3  # times the usual; the price of a breach does the rest
_BREACH = 10  # times the highest prize
_FIRST_PRIZE_FACTOR = 100.0
_SOFT_WHILE_SHORT = 0.2, 0.55  # the part of a run in which left-out work makes the limits soft
_MOVE_COST = 2.0  # typical gaps, for a job that leaves its given vehicle
_LONGEST_WEIGHT = 1e3  # the longest duration, against the cost


class RuledProblem(FleetProblem):
    def __init__(
        self, tasks: Tasks, given: Plan, keeps_given: bool, generator: np.random.Generator
    ) -> None:
        rules, self.tasks = tasks.rules, tasks
        self.all_tasks = np.arange(1, rules.first_site)
        jobs, vehicles = _jobs_alone(tasks), rules.vehicles
        self.is_timed = bool(np.isfinite(rules.tasks["closes"][self.all_tasks]).any())
        has_skills = bool(np.isinf(rules.assignment[:, self.all_tasks]).any())
        near = nearest_tasks(jobs, self.all_tasks, _NEIGHBOURS * (_CANDIDATES if has_skills else 1))
        near = np.vstack([near[:1], near])
        self.order = greedy_plan(jobs, near).arcs[:-1] // 2
        self.pace = usual_pace(tasks, near)
        if self.is_timed or has_skills:
            near = by_suitability(tasks, near)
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
        self._build(generator)

    def _price_moves(self, given: Plan) -> None:
        assignment = self.tasks.rules.assignment
        for part in route_slices(given):
            jobs = np.intersect1d(given.arcs[part] // 2, self.all_tasks)
            others = np.arange(len(assignment)) != given.amounts[part.stop]
            assignment[np.ix_(others, jobs)] += _MOVE_COST * self.scale

    def _build(self, generator: np.random.Generator) -> None:
        builder, given = RuledAnnealer(self, generator, RULED_SCHEDULE), self.start
        self.start = builder.best_start(given)
        if self.tasks.rules.balance and len(self.start.arcs):
            routes = builder.state.routes
            if total := routes["elapsed"].sum():
                self.longest_weight = (
                    _LONGEST_WEIGHT * (routes["cost"].sum() or 1) * len(routes) / total
                )
                builder.ledger["ceiling"] = total / len(routes)
                self.start = builder.completed(given)
        used = int((self.start.arcs == DEPOT).sum())
        if not self.tasks.rules.balance:
            self.route_count = min(self.route_count, 2 * used + 8)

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


class RuledAnnealer(Annealer):
    chunk = 250
    problem: RuledProblem

    def __init__(
        self, problem: RuledProblem, generator: np.random.Generator, schedule: Schedule
    ) -> None:
        moves: Moves = ruled_moves(problem.is_timed, len(problem.tasks.rules.vehicles) > 1)
        super().__init__(problem, generator, moves, schedule)

    def _begin(self) -> None:
        self.ledger["longest_weight"], self.ledger["prize_factor"] = self.problem.longest_weight, 1
        self.ledger["ceiling_penalty"] = self.usual_penalties["time_penalty"]
        self.is_small = len(self.problem.all_tasks) <= self.schedule.soft_up_to
        self.has_served_all, self.annealings = False, 0
        self._set_softness(False)
        self.restart(self.problem.start)

    def _set_softness(self, is_soft: bool) -> None:
        super()._set_softness(is_soft)
        self.ledger["breach_penalty"] = 0
        if not is_soft:
            rules = self.tasks.rules
            self.ledger["breach_penalty"] = _BREACH * max(
                rules.required_prize, rules.tasks["prize"].max()
            )
            for name, usual in self.usual_penalties.items():
                self.ledger[name] = usual * _HARD_PENALTY

    def figures(self) -> tuple[float, float]:
        best = self.best_cost - self.problem.longest_weight * self.ledger["best_longest"]
        required = self.tasks.rules.required_prize
        return self.cost % required, best % required if best < np.inf else best

    def best_start(self, given: Plan) -> Plan:
        """One job never justifies a large vehicle, so the smaller ones are held back in turn."""
        vehicles, starts = self.tasks.rules.vehicles, []
        counts, sizes = vehicles["count"].copy(), np.unique(vehicles["room"])
        for smallest in (
            sizes[:1]
            if len(given.arcs)
            else np.unique(np.quantile(sizes, [0, 0.33, 0.67, 1], method="nearest"))
        ):
            vehicles["count"] = counts * (vehicles["room"] >= smallest)
            plan = self.completed(given)
            vehicles["count"] = counts
            starts.append((self.completed(plan), self.cost))
        return min(starts, key=lambda start: start[1])[0]

    def completed(self, given: Plan) -> Plan:
        """The routes of `given` that keep the rules, with all other jobs inserted if they fit."""
        moves = self.moves
        self.moves = moves._replace(thorough_chance=1.0, blink=0.0)
        # The search drops optional jobs more readily than it opens a route that needs many to pay.
        self.ledger["prize_factor"] = _FIRST_PRIZE_FACTOR if not len(self.problem.start.arcs) else 1
        self._set_softness(False)
        self.restart(given)
        plan, routes = self.working(), self.state.routes[self.state.routes["size"] > 0]
        is_sound = routes["overload"] + routes["overlength"] + routes["lateness"] == 0
        kept = is_sound.repeat(routes["size"] + 1)
        unplaced = self.tasks.demand.copy()
        unplaced[plan.arcs[kept] // 2] = -1
        self.restart(Plan(plan.arcs[kept], plan.amounts[kept]), unplaced)
        self.moves = moves
        return self.working()

    def follow(self, progress: float, stage: float) -> None:
        self.has_served_all |= bool(self.best_cost < self.tasks.rules.required_prize)
        self.annealings += not self.iterations
        if self.has_served_all:
            should_be_soft = self.is_small and self.annealings % 2 == 1
        else:
            first, last = _SOFT_WHILE_SHORT
            should_be_soft = (self.is_small or first <= progress) and progress < last
        if should_be_soft != self.is_soft:
            iterations, plan = self.iterations, self.best()
            self._set_softness(should_be_soft)
            if not should_be_soft and plan is not None:  # the working solution may break limits
                self.restart(plan, focus=self.focus)
                self.iterations = iterations
        if self.problem.longest_weight and self.ledger["best_longest"] > 0:
            # Ask for less than the best so far; at the end, only for a cheaper plan as good.
            squeeze = self.schedule.squeeze * max(0.0, 1 - stage / 0.85) ** 2
            self.ledger["ceiling"] = self.ledger["best_longest"] * (1 - squeeze)
