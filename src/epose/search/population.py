"""How one thread spends its budget on a fleet problem.

A short budget goes into a single annealing. A longer one would gain little from that, so it
anneals several founders and then breeds them, giving each child a short, cool annealing.
"""

from typing import NamedTuple

import numpy as np

from epose.search.annealer import Annealer
from epose.search.crossover import exchange_routes
from epose.tasks.definition import DEPOT, Plan

_DECIDE_AT = 0.02  # by this progress the number of iterations can be foreseen
_MOST_ROUTES_TO_BREED = 2000  # crossover compares every pair


class Member(NamedTuple):
    cost: float
    plan: Plan


class FleetRun:
    def __init__(self, annealer: Annealer, generator: np.random.Generator) -> None:
        self.annealer, self.generator, self.chunk = annealer, generator, annealer.chunk
        self.problem, self.schedule = annealer.problem, annealer.schedule
        self.size = len(self.problem.all_tasks)
        self.members: list[Member] = []
        self.founders, self.decided = 1, False
        self.parent: int | None = None  # of the child that is being annealed
        self.length = np.inf  # of the present annealing, if it is one of several
        self.fallback = Member(np.inf, self.problem.start)
        self.shown_best = np.inf

    @property
    def cost(self) -> float:
        return self.annealer.cost if self.parent is None else self.best_cost

    @property
    def best_cost(self) -> float:
        return min(self.annealer.best_cost, *(m.cost for m in (self.fallback, *self.members)))

    def figures(self) -> tuple[float, float]:
        cost, best = self.annealer.figures()
        if self.annealer.best_cost <= self.best_cost:
            self.shown_best = best
        return cost if self.parent is None else self.shown_best, self.shown_best

    def working(self) -> Plan:
        return (self.parent is not None and self.best()) or self.annealer.working()

    def best(self) -> Plan | None:
        cost, plan = min((*self.members, self._latest()), key=lambda member: member.cost)
        return plan if cost < np.inf else None

    def adopt(self, plan: Plan) -> None:
        """Continue from another run's solution. If there is a population, it joins that."""
        self.fallback = self._latest()
        self.annealer.restart(plan)
        if self.parent is not None:
            self.parent = int(np.argmax([member.cost for member in self.members]))

    def advance(self, count: int, progress: float, expected_iterations: float) -> None:
        schedule = self.schedule
        if not self.decided and progress >= _DECIDE_AT:
            self._decide(expected_iterations)
        if self.annealer.iterations >= self.length:
            self._begin_next()
        length = self.length if self.founders > 1 else expected_iterations
        stage = self.annealer.iterations / length if self.founders > 1 else progress
        # With few iterations per task there is no time to recover from a hot start.
        effort = length / self.size
        hottest = (
            schedule.hottest * min(1.0, effort / schedule.full_heat_effort) ** schedule.heat_power
        )
        hottest *= min(1.0, effort / schedule.least_effort)
        hottest = hottest if self.parent is None else schedule.child_heat
        coldest = min(schedule.coldest, hottest / 4)
        # Stopping while still warm would leave a large solution full of small faults.
        quench = min(1.0, 0.05 + (1 - stage) / schedule.quench_share)
        self.annealer.follow(progress, stage)
        self.annealer.run(count, quench * hottest * (coldest / hottest) ** stage)

    def _decide(self, expected_iterations: float) -> None:
        schedule, self.decided = self.schedule, True
        founding = schedule.founding_share * expected_iterations
        founders = min(int(founding / (schedule.founder_effort * self.size)), schedule.max_members)
        routes = (self.annealer.working().arcs == DEPOT).sum()
        if founders >= schedule.min_members and 1 < routes <= _MOST_ROUTES_TO_BREED:
            self.founders, self.length = founders, founding / founders

    def _begin_next(self) -> None:
        self._admit(self._latest())
        if len(self.members) < self.founders:
            self.annealer.restart(self.problem.start)
            return
        self.parent, *rivals = self.generator.permutation(len(self.members))[:3].tolist()
        donor = min((self.members[rival] for rival in rivals), key=lambda member: member.cost)
        base = self.members[self.parent].plan
        child = exchange_routes(self.problem.tasks, base, donor.plan, self.generator)
        self.annealer.restart(*child)
        self.length = self.schedule.child_effort * len(child.disturbed)

    def _admit(self, member: Member) -> None:
        """A child competes with its first parent alone, which keeps the population varied."""
        self.fallback = Member(np.inf, self.problem.start)
        if self.parent is None:
            self.members.append(member)
            return
        is_new = all(abs(member.cost - other.cost) > 1e-9 * member.cost for other in self.members)
        if is_new and member.cost < self.members[self.parent].cost:
            self.members[self.parent] = member

    def _latest(self) -> Member:
        """The best of the present annealing, including what it had before an `adopt`."""
        plan = self.annealer.best()
        if plan is None or self.fallback.cost <= self.annealer.best_cost:
            return self.fallback
        return Member(self.annealer.best_cost, plan)
