"""A test run: decode a set of instances, check every solution and report."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from omegaconf import OmegaConf

from epose.datamodules.files import read_dataset
from epose.datamodules.standard import Arrays, reference_lengths, standard_set
from epose.envs import Batch
from epose.envs.base import fit_unit_square
from epose.errors import InputError, require
from epose.formats.reports.json_solution import solution_to_dict
from epose.lit_models.config import evaluation_settings
from epose.lit_models.devices import choose_accelerator
from epose.lit_models.gaps import length_figures, length_sums
from epose.lit_models.settings import EvaluationData
from epose.plots.route_picture import plot_routes
from epose.policy.checkpoints import load_policy, read_checkpoint
from epose.policy.decoding import decode
from epose.policy.solutions import walks_to_plans
from epose.problem.arrays import from_coordinates
from epose.problem.checker import check
from epose.problem.instance import NodeInstance
from epose.problem.options import MAX_POLICY_NODES, require_within
from epose.system.files import write_text
from epose.system.run_folders import claim_folder
from epose.tasks.plans import plan_to_solution

DEFAULT_COUNT = 1000


def evaluate(overrides: Sequence[str]) -> tuple[dict[str, Any], Path]:
    """The figures that go into results.json, and the folder that holds it."""
    settings = evaluation_settings(overrides)
    checkpoint = read_checkpoint(str(settings.ckpt), settings.problem)
    problem, device = checkpoint["config"]["problem"], choose_accelerator(settings.accelerator)
    policy = load_policy(checkpoint).to(device)
    arrays, scale, references = _test_set(problem, settings.data, checkpoint["config"]["data"])
    instances = [_instance(problem, arrays, row, scale) for row in range(len(references))]
    folder = claim_folder(
        settings.out_dir, f"test-{problem}", ("test.yaml", "results.json", "solutions.json")
    )
    write_text(folder / "test.yaml", OmegaConf.to_yaml(asdict(settings)))

    batch = Batch.of(arrays._replace(coords=_inside_unit_square(arrays.coords))).to(device)
    started = time.perf_counter()
    walks = decode(policy, batch, settings.decode, settings.seed, settings.samples)[0].cpu()
    seconds = time.perf_counter() - started

    plans = walks_to_plans(policy.env, batch.to("cpu"), walks)
    solutions = [
        check(instance, plan_to_solution(instance, plan, np.arange(batch.nodes)))
        for instance, plan in zip(instances, plans, strict=True)
    ]
    lengths = torch.tensor([solution.cost for solution in solutions], dtype=torch.float64)
    figures = length_figures(length_sums(lengths, torch.tensor(references)))
    results: dict[str, Any] = {
        "problem": problem,
        "size": batch.nodes - policy.env.has_depot,
        "decode": settings.decode,
    }
    for name, figure in figures.items():
        value = int(figure) if name.endswith("count") else float(figure)
        results[name] = None if math.isnan(value) else value
    results["seconds"] = seconds
    write_text(folder / "solutions.json", json.dumps(list(map(solution_to_dict, solutions))))
    write_text(folder / "results.json", json.dumps(results, indent=2) + "\n")
    first = replace(instances[0], name=f"{problem.upper()}{results['size']}, instance 0")
    plot_routes(first, solutions[0], folder / "routes.png")
    return results, folder


def _test_set(
    problem: str, data: EvaluationData, trained_on: dict[str, Any]
) -> tuple[Arrays, int, np.ndarray]:
    """The instances, their load units per 1 of demand, and their reference lengths."""
    if data.file is None:
        which = problem, data.size or trained_on["size"], data.count or DEFAULT_COUNT, "test"
        require_within(which[1], MAX_POLICY_NODES, "nodes")
        return standard_set(*which), 1, reference_lengths(*which)
    arrays, scale = read_dataset(Path(data.file), problem)
    count, nodes = arrays.demand.shape
    require_within(nodes, MAX_POLICY_NODES, "nodes")
    require((data.count or 0) <= count, f"data.count={data.count}, but the file has only {count}")
    arrays = arrays.select(slice(data.count))
    return arrays, scale, _references_if_standard(problem, arrays)


def _references_if_standard(problem: str, arrays: Arrays) -> np.ndarray:
    """Other toolkits save the standard test sets as files, and those have references."""
    count, nodes = arrays.demand.shape
    size = nodes - (problem != "tsp")
    references = reference_lengths(problem, size, count, "test")
    if known := int(np.isfinite(references).sum()):
        pairs = zip(
            arrays.select(slice(known)), standard_set(problem, size, known, "test"), strict=True
        )
        if not all(np.allclose(given, standard, rtol=0, atol=1e-6) for given, standard in pairs):
            references[:] = np.nan
    return references


def _instance(problem: str, arrays: Arrays, row: int, scale: int) -> NodeInstance:
    coords, demand, capacity = (array[row] for array in arrays)
    try:
        if problem == "tsp":
            return from_coordinates(coords)
        return from_coordinates(coords, demand / scale, problem=problem, capacity=capacity / scale)
    except InputError as error:
        raise InputError(f"instance {row}: {str(error).split(';')[0]}") from None


def _inside_unit_square(coords: np.ndarray) -> np.ndarray:
    """Rescale the instances that lie outside the square, or fill only a corner of it."""
    inside = (coords.min(axis=(1, 2)) >= 0) & (coords.max(axis=(1, 2)) <= 1)
    as_trained = inside & (np.ptp(coords, axis=1).max(axis=1) > 0.5)
    return np.where(as_trained[:, None, None], coords, fit_unit_square(coords))
