"""Compiling or loading the kernels apart from the search, so that the budget can allow for it."""

from dataclasses import replace
from functools import cache

import numpy as np

from epose.jit import announcing_compilation
from epose.problem.arrays import from_coordinates, from_edges
from epose.problem.distance_metrics import Metric
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.plain_rules import rules_of
from epose.solving.dispatch import Solver
from epose.solving.methods import SAHID_METHODS
from epose.system.budget import Budget
from epose.tasks.costs import total_cost
from epose.tasks.definition import Tasks, tasks_of
from epose.tasks.distances import Points
from epose.tasks.ruled_translation import Translation
from epose.tracking import Tracker


def prepared_tasks(instance: Instance, method: str, budget: Budget) -> Tasks:
    """The instance's tasks, with the kernels that `method` needs for them in memory."""
    _prepare_network(instance, budget)
    tasks = tasks_of(instance)
    with budget.loading():
        _load_kernels(method, instance.problem == "tsp", _matrix_type(tasks))
    return tasks


def prepared_ruled_tasks(translation: Translation, budget: Budget) -> Tasks:
    _prepare_network(translation.instance, budget)
    tasks = translation.tasks()
    with budget.loading(), announcing_compilation("the search with rules", functions=124):
        _load_ruled_kernels(_matrix_type(tasks))
    return tasks


def _prepare_network(instance: Instance, budget: Budget) -> None:
    if isinstance(instance, ArcInstance):
        with budget.loading(), announcing_compilation("the shortest paths", functions=4):
            _load_shortest_paths()


def _matrix_type(tasks: Tasks) -> np.dtype | None:
    return None if isinstance(tasks.distances, Points) else tasks.distances.dtype


@cache
def _load_shortest_paths() -> None:
    toy = from_edges([(0, 1, 1, 0), (1, 2, 1, 0), (2, 3, 1, 1)])
    tasks_of(toy)
    toy.network.deadheads(np.array([0]), np.array([2]))


@cache
def _load_kernels(method: str, is_tour: bool, matrix_type: np.dtype | None) -> None:
    """Solve a toy with the same kind of distances, so that its kernels are compiled or loaded."""
    toy = _toy(is_tour)
    tasks = _with_distances(tasks_of(toy), matrix_type)
    if method == "policy":
        with announcing_compilation("the costing of routes", functions=4):
            total_cost(tasks, np.zeros(1, np.int64))
    elif method in SAHID_METHODS:
        with announcing_compilation("SAHiD", functions=27):
            Solver(toy, method, Budget(iterations=2), Tracker()).run(tasks, 0)
    else:
        with announcing_compilation("the search", functions=31 if is_tour else 71):
            Solver(toy, "search", Budget(iterations=200), Tracker()).run(tasks, 0)


@cache
def _load_ruled_kernels(matrix_type: np.dtype | None) -> None:
    toy = _toy(is_tour=False)
    translation = Translation(toy, replace(rules_of(toy), closes=np.full(toy.size, 100.0)))
    tasks = _with_distances(translation.tasks(), matrix_type)
    tasks = tasks._replace(rules=tasks.rules._replace(travel=np.zeros((0, 0), matrix_type)))
    solver = Solver(toy, "search", Budget(iterations=20), Tracker())
    solver.run_under_rules(tasks, translation.start(tasks), keeps_given=False)


def _toy(is_tour: bool) -> NodeInstance:
    demands: dict = {} if is_tour else {"demands": np.arange(12), "capacity": 20}
    return from_coordinates(np.random.default_rng(0).random((12, 2)), **demands)


def _with_distances(tasks: Tasks, matrix_type: np.dtype | None) -> Tasks:
    if matrix_type is not None:
        return tasks._replace(distances=np.array(tasks.distances, matrix_type))
    coords = np.random.default_rng(0).random((len(tasks.distances), 3))
    return tasks._replace(distances=Points(coords, int(Metric.EUCLIDEAN)))
