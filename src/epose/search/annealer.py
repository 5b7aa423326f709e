"""A fleet problem, and one annealer on it with its penalties."""

import numpy as np

from epose.search.annealing import anneal, working_plan
from epose.search.construction import filled_plan, greedy_plan, packed_plan, savings_plan
from epose.search.parameters import Moves, Schedule
from epose.search.plan_loading import load_plan
from epose.search.rewriting import empty_scratch
from epose.search.routes import empty_routes
from epose.search.segments import empty_segments
from epose.tasks.costs import total_cost
from epose.tasks.definition import DEPOT, Plan, Tasks
from epose.tasks.neighbours import has_shortcuts, nearest_tasks, typical_gap
from epose.tasks.random import random_state

_PENALTY_RANGE = 1e7
_PACK_AT = 0.35  # a run that has not fitted the fleet by then starts again from a tight packing
_NONE_WAITING = np.zeros((0, 2), np.int64)


class FleetProblem:
    """What the runs on one instance share. Left-over tasks are inserted in `order`."""

    refits = False  # reloads or vehicle types can improve a result after its insertions

    def __init__(self, tasks: Tasks, vehicles: int | None, start: Plan | None = None) -> None:
        self.tasks = tasks
        self.all_tasks = self.order = np.arange(1, len(tasks.demand))
        near = nearest_tasks(tasks, self.all_tasks, 64 if len(self.all_tasks) <= 20_000 else 24)
        self.neighbours = np.vstack([near[:1], near])  # row 0, the depot's, is never read
        construct = greedy_plan if tasks.single_route else savings_plan
        self.start = start or construct(tasks, self.neighbours)
        used = int((self.start.arcs == DEPOT).sum())
        if tasks.splittable and used > (vehicles or used):
            self.start = filled_plan(tasks, self.start.arcs)
        self.route_count = min(vehicles or 2**62, used + 2 + used // 10)
        self.has_shortcuts = has_shortcuts(tasks, self.neighbours)
        self.scale = typical_gap(tasks, self.neighbours) or total_cost(tasks, self.start.arcs) or 1

    def usual_penalties(self) -> dict[str, float]:
        """Per unit beyond each limit, by the ledger's names, in the order of `anneal`'s counts."""
        mean_demand = np.minimum(self.tasks.demand, self.tasks.capacity).mean()
        return {"load_penalty": self.scale / max(1.0, mean_demand), "length_penalty": 1.0}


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
