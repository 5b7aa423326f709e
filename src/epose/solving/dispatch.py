"""Running the chosen method on an instance's tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from epose.carp.sahid_settings import SahidSettings
from epose.problem.checker import checking_seconds
from epose.problem.instance import Instance, NodeInstance
from epose.search.engine import Run, default_seconds, prepare_ruled_runs, prepare_runs, search
from epose.solving.methods import SAHID_METHODS
from epose.system.budget import Budget
from epose.tasks.costs import leg_lengths, longest_route, total_cost
from epose.tasks.definition import DEPOT, Plan, Tasks
from epose.tracking import Tracker

_POLICY_SHARE = 0.2  # of a hybrid run's time


@dataclass
class Solver:
    instance: Instance
    method: str
    budget: Budget
    tracker: Tracker
    seed: int = 0
    threads: int = 1
    policy: Any = None
    sahid: SahidSettings = field(default_factory=SahidSettings)

    @property
    def has_fallback(self) -> bool:
        """Where `run` finds no plan, `run_under_rules` can find a partial one."""
        return self.method in ("search", "hybrid") and self.instance.problem in ("cvrp", "carp")

    def run(self, tasks: Tasks, start_seed: int) -> Plan | None:
        plan = self._any_plan(tasks, start_seed)
        if plan is not None and tasks.no_way < np.inf:
            return plan if leg_lengths(tasks, plan.arcs).max() < tasks.no_way else None
        return plan

    def run_under_rules(self, tasks: Tasks, given: Plan, keeps_given: bool) -> Plan:
        self._close_budget()
        runs = prepare_ruled_runs(tasks, given, keeps_given, self.seed, self.threads)
        plan = self._improve(runs)
        assert plan is not None  # it starts from a feasible one
        return plan

    def do_nothing(self) -> Plan:
        self.tracker.record(self.budget.moment(0) | {"cost": 0, "best": 0})
        arcs = np.full(int(self.instance.problem == "tsp"), DEPOT)
        return Plan(arcs, np.zeros_like(arcs))

    def _close_budget(self) -> None:
        if self.budget.is_open:
            self.budget.seconds = self.budget.elapsed + default_seconds(self.instance)

    def _any_plan(self, tasks: Tasks, start_seed: int) -> Plan | None:
        if len(tasks.demand) == 1:
            return self.do_nothing()
        if self.method in SAHID_METHODS:
            return self._sahid(tasks, start_seed)
        if self.method == "policy":
            return self._decode(tasks, self.budget, self.tracker)
        return self._search(tasks)

    def _sahid(self, tasks: Tasks, start_seed: int) -> Plan | None:
        from epose.carp.sahid import PAPER_ITERATIONS, initial_routes, sahid
        from epose.carp.variants import VARIANTS

        if self.budget.is_open:
            self.budget.iterations = PAPER_ITERATIONS
        settings, generator = self.sahid, np.random.default_rng([self.seed, 1])
        start, tuner = initial_routes(tasks, settings, start_seed), VARIANTS[self.method](generator)
        plan = sahid(tasks, start, tuner, settings, generator, self.budget, self.tracker)
        return plan if longest_route(tasks, plan.arcs) <= tasks.max_length else None

    def _search(self, tasks: Tasks) -> Plan | None:
        self._close_budget()
        budget, start = self.budget, None
        if self.method == "hybrid":
            share = budget.seconds and _POLICY_SHARE * budget.seconds
            start = self._decode(tasks, Budget(share), Tracker())
        runs = prepare_runs(self.instance, tasks, self.seed, self.threads, start)
        return self._improve(runs, tasks.no_way if self.has_fallback else None)

    def _improve(self, runs: Sequence[Run], hopeless: float | None = None) -> Plan | None:
        # Only a first plan shows how many routes the limits force, and each takes time to check.
        routes = int((runs[0].working().arcs == DEPOT).sum())
        self.budget.keep_back(
            checking_seconds(self.instance, routes) - checking_seconds(self.instance)
        )
        return search(runs, self.budget, self.tracker, hopeless)

    def _decode(self, tasks: Tasks, budget: Budget, tracker: Tracker) -> Plan:
        from epose.policy.planning import policy_plans

        assert isinstance(self.instance, NodeInstance)
        found: list[tuple[float, Plan]] = []
        for plan in policy_plans(self.policy, self.instance, budget, self.threads):
            found.append((total_cost(tasks, plan.arcs), plan))
            costs = {"cost": found[-1][0], "best": min(cost for cost, _ in found)}
            tracker.record(budget.moment(len(found)) | costs)
        return min(found, key=lambda pair: pair[0])[1]
