"""One annealer on a fleet problem, with its penalties."""

import numpy as np

from epose.search.annealing import anneal, working_plan
from epose.search.construction import packed_plan
from epose.search.fleet_problem import FleetProblem
from epose.search.parameters import Moves, Schedule
from epose.search.plan_loading import load_plan
from epose.search.rewriting import empty_scratch
from epose.search.routes import empty_routes
from epose.search.segments import empty_segments
from epose.tasks.definition import Plan
from epose.tasks.random import random_state

_PENALTY_RANGE = 1e7
_PACK_AT = 0.35  # a run that has not fitted the fleet by then starts again from a tight packing
_NONE_WAITING = np.zeros((0, 2), np.int64)


class Annealer:
    """A working solution, and the best feasible one since the last `restart`."""

    chunk = 1000  # iterations between looks at the clock

    def __init__(
        self,
        problem: FleetProblem,
        generator: np.random.Generator,
        moves: Moves,
        schedule: Schedule,
    ) -> None:
        self.problem, self.tasks = problem, problem.tasks
        if self.tasks.splittable:  # parts chain many short routes together, so ruin more of them
            per_route = len(problem.all_tasks) / problem.route_count
            moves = moves._replace(
                strings=3.0, max_string=min(moves.max_string, max(2.0, per_route / 2))
            )
        redirects = bool(self.tasks.two_way.any())
        slack = moves.slack * problem.scale * (redirects or problem.refits)
        moves = moves._replace(redirects=redirects, has_shortcuts=problem.has_shortcuts)
        self.moves, self.schedule = moves._replace(slack=float(slack)), schedule
        self.random = random_state(generator)
        self.state = empty_routes(self.tasks, problem.route_count, problem.start)
        if self.tasks.rules is not None:
            self.state = self.state._replace(segments=empty_segments(self.tasks, self.state))
        self.scratch = empty_scratch(self.state)
        self.ledger = self.state.ledger
        self.usual_penalties = problem.usual_penalties()
        self._begin()

    def _begin(self) -> None:
        # A large solution takes so long to repair that steering overshoots: its limits stay hard.
        self._set_softness(len(self.problem.all_tasks) <= self.schedule.soft_up_to)
        self.restart(self.problem.start)
        self.has_fitted = bool(self.best_cost < np.inf)
        if not self.has_fitted:  # hard limits leave no way out of such a start
            self._set_softness(True)

    def _set_softness(self, is_soft: bool) -> None:
        """Soft limits may be broken on the way, at a price that is steered."""
        self.is_soft = is_soft
        for name, usual in self.usual_penalties.items():
            self.ledger[name] = usual * (self.schedule.first_penalty if is_soft else _PENALTY_RANGE)

    @property
    def cost(self) -> float:
        """Of the working solution, with its penalties."""
        return self.tasks.service_cost + self.ledger["value"]

    @property
    def best_cost(self) -> float:
        return self.tasks.service_cost + self.ledger["best_cost"]

    def figures(self) -> tuple[float, float]:
        """The working and the best cost, without what only ranks partial or uneven plans."""
        return self.cost, self.best_cost

    def working(self) -> Plan:
        return Plan(*map(np.array, working_plan(self.tasks, self.state)))

    def best(self) -> Plan | None:
        self.working()
        found = self.state.best[:, : self.ledger["best_size"]]
        return Plan(*map(np.array, found)) if self.best_cost < np.inf else None

    def restart(
        self, plan: Plan, unplaced: np.ndarray | None = None, focus: np.ndarray | None = None
    ) -> None:
        """Go on from `plan` and the `unplaced` units, ruining only around the tasks in `focus`."""
        self.ledger["best_cost"], self.iterations = np.inf, 0
        self.focus = self.problem.all_tasks if focus is None else focus
        left_over = np.full(len(self.tasks.demand), -1) if unplaced is None else unplaced.copy()
        load_plan(self.tasks, self.state, self.scratch, plan, left_over)
        waiting = self.problem.order[left_over[self.problem.order] >= 0]
        self._anneal(np.column_stack([waiting, left_over[waiting]]), 0.0, 0)

    def follow(self, progress: float, stage: float) -> None:
        """Learn how far the whole run has come, and the present annealing."""
        self.has_fitted |= bool(self.best_cost < np.inf)
        if not self.has_fitted and progress >= _PACK_AT:
            self.has_fitted = True
            if packed := packed_plan(self.tasks, self.problem.start.arcs, self.problem.route_count):
                self._switch_to(packed)

    def _switch_to(self, plan: Plan) -> None:
        """Go on from another plan, within the same annealing."""
        iterations = self.iterations
        self.restart(plan, focus=self.focus)
        self.iterations = iterations

    def run(self, count: int, temperature: float) -> None:
        """`temperature` is in units of the typical gap."""
        violations = self._anneal(_NONE_WAITING, float(temperature * self.problem.scale), count)
        self.iterations += count
        if self.is_soft:
            self._steer_penalties([violating / count for violating in violations])

    def _steer_penalties(self, shares: list[float]) -> None:
        schedule = self.schedule
        for (name, usual), share in zip(self.usual_penalties.items(), shares, strict=False):
            excess = share - schedule.infeasible_share
            steered = self.ledger[name] * np.exp(schedule.penalty_gain * excess)
            self.ledger[name] = min(max(steered, usual / 100), usual * _PENALTY_RANGE)

    def _anneal(self, waiting: np.ndarray, heat: float, count: int) -> tuple[int, int, int]:
        workspace = self.problem.neighbours, self.state, self.scratch, self.moves, self.random
        return anneal(self.tasks, *workspace, waiting, self.focus, heat, self.iterations, count)
