"""Compiling or loading the kernels apart from the search, so that the budget can allow for it."""

from functools import cache

import numpy as np

from epose.jit import announcing_compilation
from epose.problem.arrays import from_coordinates, from_edges
from epose.problem.instance import ArcInstance, Instance
from epose.solving.dispatch import Solver
from epose.solving.methods import SAHID_METHODS
from epose.system.budget import Budget
from epose.tasks.costs import total_cost
from epose.tasks.definition import Tasks, tasks_of
from epose.tasks.distances import Points
from epose.tracking import Tracker


def prepared_tasks(instance: Instance, method: str, budget: Budget) -> Tasks:
    """The instance's tasks, with the kernels that `method` needs for them in memory."""
    with announcing_compilation():
        if isinstance(instance, ArcInstance):
            with budget.loading():
                _load_shortest_paths()
        tasks = tasks_of(instance)
        with budget.loading():
            kind = None if isinstance(tasks.distances, Points) else tasks.distances.dtype
            _load_kernels(method, instance.problem == "tsp", kind)
    return tasks


@cache
def _load_shortest_paths() -> None:
    tasks_of(from_edges([(0, 1, 1, 1)]))


@cache
def _load_kernels(method: str, is_tour: bool, matrix_type: np.dtype | None) -> None:
    """Solve a toy with the same kind of distances, so that its kernels are compiled or loaded."""
    coords = np.random.default_rng(0).random((12, 2))
    demands: dict = {} if is_tour else {"demands": np.arange(12), "capacity": 20}
    toy = from_coordinates(coords, **demands)
    tasks = tasks_of(toy)
    points = Points(toy.points, int(toy.metric))
    tasks = tasks._replace(
        distances=np.array(tasks.distances, matrix_type) if matrix_type is not None else points
    )
    if method == "policy":
        total_cost(tasks, np.zeros(1, np.int64))
        return
    method, iterations = (method, 2) if method in SAHID_METHODS else ("search", 200)
    Solver(toy, method, Budget(iterations=iterations), Tracker()).run(tasks, 0)
