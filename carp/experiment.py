"""The paper's protocol: many seeded runs of several methods, each saved as it finishes."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np

from epose.errors import InputError, NoSolutionFound, require
from epose.formats.reports.json_solution import solution_to_dict
from epose.problem.instance import Instance
from epose.system.files import make_folder, read_text, write_text
from epose.tracking import ProgressBar, Tracker

FORMAT = 1

# By instance name, then method: each run's JSON document.
Runs = dict[str, dict[str, list[dict[str, Any]]]]


@dataclass(frozen=True)
class Protocol:
    """What must stay the same for the runs in one folder to be comparable."""

    iterations: int | None
    time_limit: float | None
    seed: int


class Job(NamedTuple):
    instance: Instance
    method: str
    number: int

    def path(self, folder: Path) -> Path:
        return folder / "runs" / self.instance.name / f"{self.method}-{self.number}.json"


def run_all(
    solve: Callable[..., Any],
    instances: Sequence[Instance],
    methods: Sequence[str],
    runs: int,
    protocol: Protocol,
    folder: Path,
    workers: int,
) -> Runs:
    """Make the runs that `folder` lacks, and return them all."""
    instances = _told_apart(instances)
    _claim(folder, protocol, instances)
    jobs = [Job(i, method, k) for i in instances for method in methods for k in range(runs)]
    missing = [job for job in jobs if not job.path(folder).exists()]
    calls = [joblib.delayed(_run)(solve, job, protocol, k) for k, job in enumerate(missing)]
    with Tracker([ProgressBar("runs", shown=("step",))]) as tracker:
        # Workers only compute, so they need not share a file system.
        for done, (index, document) in enumerate(_as_finished(calls, workers), 1):
            write_text(missing[index].path(folder), json.dumps(document))
            tracker.record({"step": done, "progress": done / len(missing)})
    found: Runs = {}
    for job in jobs:
        by_method = found.setdefault(job.instance.name, {})
        by_method.setdefault(job.method, []).append(_read_json(job.path(folder)))
    return found


def _told_apart(instances: Sequence[Instance]) -> list[Instance]:
    """Instances made from arrays share a name, so those get their position in the list too."""
    counts = Counter(instance.name for instance in instances)
    return [
        replace(one, name=f"{one.name}-{number}")
        if counts[one.name] > 1 and not one.source
        else one
        for number, one in enumerate(instances, 1)
    ]


def _run(solve: Callable[..., Any], job: Job, protocol: Protocol, index: int) -> tuple[int, dict]:
    try:
        result = solve(
            job.instance,
            method=job.method,
            iterations=protocol.iterations,
            time_limit=protocol.time_limit,
            seed=protocol.seed + job.number,
            start_seed=protocol.seed,
            count_loading=False,  # every run gets the whole limit
        )
    except NoSolutionFound as error:
        run = f"{job.instance.name}, {job.method}, seed {protocol.seed + job.number}"
        raise NoSolutionFound(f"{run}: {error}") from None
    if result.interrupted:  # half a run must not pass for a whole one
        raise KeyboardInterrupt
    return index, solution_to_dict(result.solution) | result.run | {"history": result.history}


def _as_finished(calls: list, workers: int) -> Iterator[tuple[int, dict]]:
    if joblib.parallel.get_active_backend()[0].supports_return_generator:
        yield from joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)(calls)
        return
    wave = joblib.effective_n_jobs(workers)  # Ray's back end answers only when all are done
    with joblib.Parallel(workers) as parallel:
        for start in range(0, len(calls), wave):
            yield from parallel(calls[start : start + wave])


def _claim(folder: Path, protocol: Protocol, instances: Sequence[Instance]) -> None:
    """Record what the folder's runs are of, and refuse to mix them with others."""
    names = [instance.name for instance in instances]
    require(len(set(names)) == len(names), "two of the files have the same name; rename one")
    make_folder(folder)
    path = folder / "comparison.json"
    saved: dict[str, Any] = {"format": FORMAT, "protocol": asdict(protocol), "instances": {}}
    if path.exists():
        saved = _read_json(path)
    else:
        require(not any(folder.glob("summary.*")), f"{folder} holds other results; choose another")
    require(saved.get("format") == FORMAT, f"{path} has a format that this epose cannot read")
    require(
        saved.get("protocol") == asdict(protocol),
        f"{folder} holds runs with {saved.get('protocol')}; use the same, or another --out-dir",
    )
    for instance in instances:
        digest = _digest(instance)
        require(
            saved["instances"].setdefault(instance.name, digest) == digest,
            f"{folder} holds runs on a different {instance.name}; use another --out-dir",
        )
        make_folder(folder / "runs" / instance.name)
    write_text(path, json.dumps(saved, indent=2))


def _digest(instance: Instance) -> str:
    """Of the numbers that decide an instance's solutions and costs."""
    loads, streets = instance.loads, getattr(instance, "streets", None)
    numbers = [instance.depot, loads.capacity, loads.demand, streets and streets.turns.banned]
    names = "vehicles max_length metric coords matrix service_times "
    names += "ends cost service_cost oneway required dumping_cost"
    numbers += [getattr(instance, name, None) for name in names.split()]
    content = b"|".join(
        np.asarray(value, float).tobytes() for value in numbers if value is not None
    )
    if instance.rules is not None:
        legs = getattr(instance, "road_legs", None)
        parts = [getattr(instance.rules, field.name) for field in fields(instance.rules)]
        parts += [getattr(instance, "durations", None), legs and legs.metres, legs and legs.seconds]
        for part in parts:
            content += part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
    return hashlib.sha256(instance.problem.encode() + content).hexdigest()


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path)))
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged; delete it and run again") from None
