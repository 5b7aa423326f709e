"""One annealing run on a fleet problem: its start, temperature and penalties."""

import numpy as np

from epose.search.annealing import anneal, load_plan, working_plan
from epose.search.construction import savings_plan
from epose.search.exchanges import empty_scratch
from epose.search.routes import empty_routes
from epose.search.settings import Moves, Schedule
from epose.tasks.model import DEPOT, Plan, Tasks
from epose.tasks.neighbours import nearest_tasks, typical_gap
from epose.tasks.random import random_state
from epose.tasks.split import total_cost

_PENALTY_RANGE = 1e7


class FleetProblem:
    """What the runs on one instance share."""

    def __init__(self, tasks: Tasks, vehicles: int | None, start: Plan | None = None) -> None:
        self.tasks = tasks
        customers = np.arange(1, len(tasks.demand))
        near = nearest_tasks(tasks, customers, 64 if len(customers) <= 20_000 else 24)
        self.neighbours = np.vstack([near[:1], near])  # row 0, the depot's, is never read
        self.start = start or savings_plan(tasks, self.neighbours)
        used = int((self.start.arcs == DEPOT).sum())
        self.route_count = min(vehicles or np.inf, used + 2 + used // 10)
        self.scale = (
            typical_gap(tasks, self.neighbours) or total_cost(tasks, self.start.arcs) or 1.0
        )


class FleetRun:
    chunk = 1000  # iterations between looks at the clock

    def __init__(
        self,
        problem: FleetProblem,
        generator: np.random.Generator,
        moves: Moves,
        schedule: Schedule,
    ) -> None:
        self.problem, self.tasks, self.moves, self.schedule = (
            problem,
            problem.tasks,
            moves,
            schedule,
        )
        self.random = random_state(generator)
        self.state = empty_routes(self.tasks, int(problem.route_count))
        self.scratch = empty_scratch(self.state)
        self.ledger = self.state.ledger
        mean_demand = max(1.0, np.minimum(self.tasks.demand, self.tasks.capacity).mean())
        self.usual_penalties = {"load_penalty": problem.scale / mean_demand, "length_penalty": 1.0}
        for name, usual in self.usual_penalties.items():
            self.ledger[name] = schedule.first_penalty * usual
        self.iterations = 0
        self.adopt(problem.start)

    @property
    def cost(self) -> float:
        """Of the working solution, with its penalties."""
        return self.tasks.service_cost + self.ledger["value"]

    @property
    def best_cost(self) -> float:
        return self.tasks.service_cost + self.ledger["best_cost"]

    def working(self) -> Plan:
        return Plan(*map(np.array, working_plan(self.state)))

    def best(self) -> Plan | None:
        self.working()
        size = self.ledger["best_size"]
        return Plan(*map(np.array, self.state.best[:, :size])) if size else None

    def adopt(self, plan: Plan) -> None:
        neighbours = self.problem.neighbours
        load_plan(self.tasks, neighbours, self.state, self.scratch, self.moves, self.random, plan)

    def advance(self, count: int, progress: float, expected_iterations: float) -> None:
        schedule, size = self.schedule, len(self.tasks.demand)
        # With few iterations per task there is no time to recover from a hot start.
        effort = min(1.0, expected_iterations / size / schedule.full_heat_effort)
        hottest = schedule.hottest * effort**schedule.heat_power
        coldest = min(schedule.coldest, hottest / 4)
        temperature = self.problem.scale * hottest * (coldest / hottest) ** progress
        violations = anneal(
            self.tasks,
            self.problem.neighbours,
            self.state,
            self.scratch,
            self.moves,
            temperature,
            self.random,
            self.iterations,
            count,
        )
        self.iterations += count
        for (name, usual), violating in zip(self.usual_penalties.items(), violations, strict=True):
            factor = np.exp(schedule.penalty_gain * (violating / count - schedule.infeasible_share))
            self.ledger[name] = min(
                max(self.ledger[name] * factor, usual / 100), usual * _PENALTY_RANGE
            )
