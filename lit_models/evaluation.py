"""A test run: decode a set of instances, check every solution and report."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import OmegaConf

from epose.datamodules.data_settings import DataSettings
from epose.datamodules.instance_sets import Group, InstanceSet, depot_first
from epose.datamodules.run_data import evaluation_set
from epose.envs import ENVS, Env
from epose.errors import InvalidSolution
from epose.formats.reports.json_solution import solution_to_dict
from epose.lit_models.config import evaluation_settings
from epose.lit_models.devices import choose_devices
from epose.lit_models.gaps import cost_figures, cost_sums, percent_gaps
from epose.plots.route_picture import plot_routes
from epose.policy.checkpoints import load_policy, read_checkpoint
from epose.policy.network import Policy
from epose.problem.arrays import from_coordinates
from epose.problem.loads import plain_number
from epose.problem.solution import Solution
from epose.system.files import write_text
from epose.system.plugins import bare_name
from epose.system.run_folders import claim_folder
from epose.system.text import write_csv

_RESULTS = ("test.yaml", "results.json", "solutions.json", "costs.csv")


@dataclass
class Measured:
    results: dict[str, Any]
    costs: np.ndarray  # of each instance
    solutions: list[Solution]


def evaluate(overrides: Sequence[str]) -> tuple[dict[str, Any], Path]:
    """The figures that go into results.json, and the folder that holds it."""
    settings = evaluation_settings(overrides)
    checkpoint = read_checkpoint(str(settings.ckpt), settings.problem)
    policy = load_policy(checkpoint, settings.problem).to(choose_devices(settings.accelerator)[0])
    trained_size = checkpoint["config"].get("data", {}).get("size", DataSettings.size)
    instances = evaluation_set(policy.env, settings.data, trained_size)
    folder = claim_folder(settings.out_dir, f"test-{policy.env.name}", _RESULTS)
    write_text(folder / "test.yaml", OmegaConf.to_yaml(asdict(settings)))

    try:
        measured = measure(policy, instances, settings.decode, **settings.decoding)
    except BaseException:
        (folder / "test.yaml").unlink()  # or the next try could not use the folder
        raise
    results = {
        "checkpoint": settings.ckpt,
        "step": checkpoint.get("global_step"),
    } | measured.results
    write_text(
        folder / "solutions.json", json.dumps(list(map(solution_to_dict, measured.solutions)))
    )
    _write_costs(folder / "costs.csv", instances, measured.costs)
    write_text(folder / "results.json", json.dumps(results, indent=2) + "\n")
    _plot(policy.env, instances.groups[0], measured.solutions[0], folder / "routes.png")
    return results, folder


def measure(policy: Policy, instances: InstanceSet, strategy: str, **settings: Any) -> Measured:
    env, started = policy.env, time.perf_counter()
    walks = [group.walks(policy, strategy, **settings) for group in instances.groups]
    seconds = time.perf_counter() - started
    solutions = [
        _checked(env, group, row, walk, cost)
        for group, found in zip(instances.groups, walks, strict=True)
        for row, (walk, cost) in enumerate(zip(found.numpy(), group.costs(env, found), strict=True))
    ]
    costs = np.array([solution.cost for solution in solutions], float)
    sizes = {group.arrays.nodes - env.has_depot for group in instances.groups}
    results = {
        "problem": env.name,
        "size": sizes.pop() if len(sizes) == 1 else None,
        "set": instances.label,
        "fingerprint": instances.fingerprint,
        "decode": bare_name(strategy),
        "samples": settings.get("samples") if strategy == "sampling" else None,
        **cost_figures(cost_sums(costs, instances.references)),
        "references": instances.reference_source or None,
        "seconds": seconds,
        "notes": instances.notes,
    }
    return Measured(results, costs, solutions)


def _checked(env: Env, group: Group, row: int, walk: np.ndarray, cost: float) -> Solution:
    one = group.arrays.select(row)
    try:
        checked = env.check(one, walk)
    except InvalidSolution as error:
        raise InvalidSolution(f"{group.names[row]}: {error}") from None
    if checked and env.name in ENVS and group.source is None:
        return checked  # with each route's load and cost, which hold for the built-in objective
    solution = replace(env.solution(one, walk), cost=plain_number(cost))
    if group.source is None:
        return solution
    ids = [group.source.ids[position] for position in depot_first(group.source)]
    routes = [replace(r, stops=[ids[int(stop)] for stop in r.stops or ()]) for r in solution.routes]
    return replace(solution, routes=routes)


def _write_costs(path: Path, instances: InstanceSet, costs: np.ndarray) -> None:
    names = [name for group in instances.groups for name in group.names]
    figures = np.column_stack(
        [costs, instances.references, percent_gaps(costs, instances.references)]
    )
    cells = (
        ["" if np.isnan(figure) else plain_number(figure) for figure in row] for row in figures
    )
    rows = ([name, *row] for name, row in zip(names, cells, strict=True))
    write_csv(path, ["instance", "cost", "reference", "gap_percent"], rows)


def _plot(env: Env, group: Group, solution: Solution, path: Path) -> None:
    instance = group.source or from_coordinates(group.arrays.coords[0])
    name = f"{env.name.upper()}, {Path(group.names[0]).name}"
    shown = replace(instance, name=name, problem="cvrp" if env.has_depot else "tsp", rules=None)
    plot_routes(shown, solution, path)
