"""References for any set: from a table of best known costs, or from the search engine."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from epose.datamodules.best_known import BestKnown
from epose.datamodules.data_settings import FileSettings
from epose.datamodules.instance_sets import InstanceSet
from epose.envs import ENVS, Env
from epose.errors import require
from epose.jit import announcing_compilation
from epose.problem.checker import check
from epose.problem.instance import NodeInstance
from epose.problem.solution import Solution
from epose.search.engine import default_seconds, prepare_ruled_runs, prepare_runs, search
from epose.system.budget import Budget
from epose.system.files import make_folder, write_text
from epose.tasks.definition import tasks_of
from epose.tasks.plans import plan_to_solution
from epose.tasks.ruled_translation import Translation
from epose.tracking import ProgressBar, Tracker


def add_references(instances: InstanceSet, env: Env, settings: FileSettings) -> InstanceSet:
    """The table's replace any others. The search only fills in those that are missing."""
    if settings.references == "search":
        _fill_by_search(instances, env, settings.search_seconds)
    elif settings.references:
        _fill_from_table(instances, Path(settings.references).expanduser())
    return instances


def _fill_from_table(instances: InstanceSet, path: Path) -> None:
    table, matched = BestKnown(path), 0
    for group in instances.groups:
        for row, name in enumerate(group.names):
            if (cost := table.cost_of(name)) is not None:
                group.references[row], matched = cost, matched + 1
    require(matched, f"{path} names none of the instances, such as {instances.groups[0].names[0]}")
    instances.reference_source = str(path)


def _fill_by_search(instances: InstanceSet, env: Env, seconds: float | None) -> None:
    require(env.name in ENVS, f"the search engine does not know {env.name}; give its references")
    folder = user_cache_path("epose") / "references"
    make_folder(folder)
    missing = [(g, row) for g in instances.groups for row in np.flatnonzero(np.isnan(g.references))]
    with Tracker([ProgressBar("references", shown=("step",))]) as tracker:
        for done, (group, row) in enumerate(missing):
            tracker.record({"step": done, "progress": done / len(missing)})
            key = env.name, seconds, InstanceSet("", [group.select(np.array([row]))]).fingerprint
            path = folder / hashlib.sha256(repr(key).encode()).hexdigest()[:32]
            if not path.exists():
                source = group.source and replace(group.source, vehicles=None)
                instance = source or env.instance(group.arrays.select(row))
                assert instance is not None
                write_text(path, repr(searched_cost(instance, seconds)))
            group.references[row] = float(path.read_text())
    if missing:
        ours = "epose's search" + (f", {seconds:g} s" if seconds else "")
        others = instances.reference_source if len(missing) < instances.count else ""
        instances.reference_source = f"{others}; the rest by {ours}" if others else ours


def searched_cost(instance: NodeInstance, seconds: float | None) -> float:
    with announcing_compilation("the search", functions=124 if instance.rules else 71):
        _searched(instance, Budget(iterations=1))  # loading the kernels must not use up the time
    solution = _searched(instance, Budget(seconds or default_seconds(instance)))
    return float(check(instance, solution).cost or 0)


def _searched(instance: NodeInstance, budget: Budget) -> Solution:
    if instance.rules is None:
        plan = search(prepare_runs(instance, tasks_of(instance), 0, threads=1), budget, Tracker())
        assert plan is not None  # the fleet is unlimited
        return plan_to_solution(instance, plan)
    translation = Translation(instance, instance.rules)
    tasks = translation.tasks()
    plan = search(
        prepare_ruled_runs(tasks, translation.start(tasks), False, 0, 1), budget, Tracker()
    )
    assert plan is not None
    return translation.solution(plan)
