"""An annealer under rules: when its limits are hard, and what it asks of a balanced plan.

Under hard limits a job that fits nowhere is declined, so every solution is a feasible plan, though
perhaps a partial one. Small problems with no optional work take soft and hard limits in turn. The
rest go soft only for a while, if required work is still left out.
"""

import numpy as np

from epose.search.annealer import Annealer
from epose.search.parameters import Schedule, ruled_moves
from epose.search.ruled_problem import RuledProblem

_HARD_PENALTY = 1e3  # times the usual; the price of a breach does the rest
_BREACH = 10  # times the highest prize
_SOFT_WHILE_SHORT = 0.2, 0.55  # the part of a run in which left-out work makes the limits soft
_SQUEEZE_UNTIL = 0.85  # of an annealing


class RuledAnnealer(Annealer):
    chunk = 250
    problem: RuledProblem

    def __init__(
        self, problem: RuledProblem, generator: np.random.Generator, schedule: Schedule
    ) -> None:
        moves = ruled_moves(problem.is_timed, len(problem.tasks.rules.vehicles) > 1)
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
            highest = max(self.tasks.rules.required_prize, self.tasks.rules.tasks["prize"].max())
            self.ledger["breach_penalty"] = _BREACH * highest
            for name, usual in self.usual_penalties.items():
                self.ledger[name] = usual * _HARD_PENALTY

    def figures(self) -> tuple[float, float]:
        best = self.ledger["best_shown_cost"] if self.best_cost < np.inf else np.inf
        return self.ledger["shown_cost"], best

    def follow(self, progress: float, stage: float) -> None:
        self.has_served_all |= bool(self.best_cost < self.tasks.rules.required_prize)
        self.annealings += not self.iterations
        if self.has_served_all:
            # A high prize would pay for breaking a soft limit all through the run.
            is_turn = self.annealings % 2 == 1 and not self.problem.has_optional
            should_be_soft = self.is_small and is_turn
        else:
            first, last = _SOFT_WHILE_SHORT
            should_be_soft = (self.is_small or first <= progress) and progress < last
        if should_be_soft != self.is_soft:
            plan = self.best()
            self._set_softness(should_be_soft)
            if not should_be_soft and plan is not None:  # the working solution may break limits
                self._switch_to(plan)
        if self.problem.longest_weight and self.ledger["best_longest"] > 0:
            # Ask for less than the best so far; at the end, only for a cheaper plan as good.
            squeeze = self.schedule.squeeze * max(0.0, 1 - stage / _SQUEEZE_UNTIL) ** 2
            self.ledger["ceiling"] = self.ledger["best_longest"] * (1 - squeeze)
