"""What the runs on a problem without rules share."""

import numpy as np

from epose.search.construction import filled_plan, greedy_plan, savings_plan
from epose.tasks.costs import total_cost
from epose.tasks.definition import DEPOT, Plan, Tasks
from epose.tasks.neighbours import has_shortcuts, nearest_tasks, typical_gap


class FleetProblem:
    """Neighbours, a start and a scale. Left-over tasks are inserted in `order`."""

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
