"""Time each feature from Python and from the command line: small, large, and ten times that.

    python benchmarks/interfaces.py [--only REGEX] [--columns 0 1] [--cpu]

A cell is "size: Python seconds / command seconds, the command's peak memory". Python calls run
with the libraries loaded; a command pays for starting up, and reads and solves before it writes.
A cell that had to compile is run again.
"""

import argparse
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from inputs import FORMATS, input_file, options_of

import epose

LIMITS = (1, 5, 15)  # seconds, by column
SWEEP = "method: grid\nparameters: {trainer.max_steps: {value: 2}}"
# Linux hands a parent's peak memory down to its children, so a small process starts the command.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""
_folders = (f"run-{number}" for number in itertools.count())


class Calls(NamedTuple):
    python: Callable[[], Any] | None
    command: list[Any]


class Feature(NamedTuple):
    name: str
    sizes: tuple[int, ...]
    prepare: Callable[[int, int], Calls]  # given the size and the column


def arguments(name: str, size: int, **options: Any) -> list[Any]:
    given = options_of(name, size) | options
    return [input_file(name, size), *(f"--{k.replace('_', '-')}={v}" for k, v in given.items())]


def read(name: str, size: int, **options: Any) -> Any:
    return epose.read(input_file(name, size), **options_of(name, size), **options)


@cache
def solved(name: str, size: int) -> Any:
    return epose.solve(read(name, size), iterations=0)


def reading(name: str, size: int, _: int) -> Calls:
    return Calls(partial(read, name, size), ["solve", *arguments(name, size, iterations=0)])


def writing(name: str, suffix: str, option: str, size: int, _: int) -> Calls:
    result, path = solved(name, size), f"out.{suffix}"
    command = ["solve", *arguments(name, size, iterations=0, **{option: path})]
    return Calls(partial(result.plot if option == "plot" else result.save, path), command)


def checking(name: str, suffix: str, size: int, _: int) -> Calls:
    solved(name, size).save(plan := f"checked.{suffix}")
    command = ["check", *arguments(name, size), plan]
    return Calls(lambda: epose.check(read(name, size), plan), command)


def replanning(name: str, size: int, _: int) -> Calls:
    """The earlier plan lacks five of the orders."""
    rows = solved(name, size).to_frame()
    rows[~rows["Id"].isin([f"A{k}" for k in range(5)])].to_csv(plan := "earlier.csv", index=False)
    command = ["solve", *arguments(name, size, iterations=0), f"--from={plan}"]
    return Calls(lambda: epose.solve(read(name, size, from_plan=plan), iterations=0), command)


def solving(name: str, method: str, size: int, column: int) -> Calls:
    options = {"method": method, "time_limit": LIMITS[column]}
    command = ["solve", *arguments(name, size, **options)]
    return Calls(lambda: epose.solve(read(name, size), **options), command)


def comparing(size: int, _: int) -> Calls:
    name, options = "streets.dat", {"runs": 2, "iterations": 50, "jobs": 1}
    command = ["compare", *arguments(name, size, **options, out_dir=next(_folders))]
    return Calls(lambda: epose.compare([read(name, size)], next(_folders), **options), command)


def training(size: int, _: int) -> Calls:
    from epose.lit_models.training import train

    overrides = [f"data.size={size}", "trainer.max_steps=1", "data.validation_count=8"]
    return Calls(partial(train, overrides), ["train", *overrides])


def testing(decode: str, count: int, _: int) -> Calls:
    from epose.lit_models.evaluation import evaluate

    overrides = ["ckpt=pretrained/cvrp", "data.size=20", f"decode={decode}", f"data.count={count}"]
    return Calls(partial(evaluate, overrides), ["test", *overrides])


def decoding(problem: str, size: int, _: int) -> Calls:
    from epose.datamodules.standard import standard_set
    from epose.envs import Batch
    from epose.policy.checkpoints import load_policy, read_checkpoint
    from epose.policy.decoding import decode

    policy = load_policy(read_checkpoint(f"pretrained/{problem}"))
    batch = Batch.of(standard_set(problem, size, 1, "test"))
    command = ["test", f"ckpt=pretrained/{problem}", f"data.size={size}", "data.count=1"]
    return Calls(partial(decode, policy, batch, "greedy"), command)


def sweeping(jobs: int, _: int) -> Calls:
    Path("sweep.yaml").write_text(SWEEP)
    seeds = "seed=" + ",".join(map(str, range(jobs)))
    return Calls(None, ["sweep", "sweep.yaml", seeds, f"--out-dir={next(_folders)}"])


def features() -> Iterator[Feature]:
    def on(name: str, label: str, prepare: Callable, *given: str, sizes: Any = None) -> Feature:
        return Feature(
            f"{label} {name}", sizes or FORMATS[name].sizes, partial(prepare, name, *given)
        )

    yield Feature("help", (0,), lambda *_: Calls(None, ["--help"]))
    yield from (on(name, "read", reading) for name in FORMATS)
    outputs = {
        ("stops.csv", "out"): "json csv geojson gpx",
        ("fleet.vrp", "out"): "sol",
        ("tour.tsp", "out"): "tour",
        ("city.osm", "out"): "json csv geojson gpx xlsx html",
        ("day.xlsx", "out"): "xlsx html",
        ("day-by-road.xlsx", "out"): "gpx",
        ("day-by-road.xlsx", "plot"): "html",
        ("stops.csv", "plot"): "png svg pdf html",
        ("city.osm", "plot"): "png html",
    }
    for (name, option), suffixes in outputs.items():
        for suffix in suffixes.split():
            yield on(name, f"{option} .{suffix} from", writing, suffix, option)
    yield from (on(name, "check", checking, "json") for name in ("stops.csv", "city.osm"))
    yield on("day.xlsx", "check .xlsx of", checking, "xlsx")
    yield on("day.xlsx", "--from for", replanning)
    planned = ("city.osm", "shifts.osm", "day.xlsx", "day-by-road.xlsx")
    for name in ("tour.tsp", "stops.csv", "split.sd", "streets.dat", *planned):
        yield on(name, "solve search", solving, "search")
    for method in ("sahid", "random-sahid", "adaptive-sahid", "opt-sahid"):
        yield on("streets.dat", f"solve {method}", solving, method)
    for method in ("policy", "hybrid"):
        yield on("fleet.vrp", f"solve {method}", solving, method, sizes=(50, 300, 3000))
    yield Feature("compare", FORMATS["streets.dat"].sizes, comparing)
    yield Feature("train, by nodes", (20, 50, 500), training)
    counts = {"greedy": 1000, "multistart": 100, "augment": 10, "sampling": 2}
    for decode, count in counts.items():
        yield Feature(f"test {decode}, by count", (1, count, 10 * count), partial(testing, decode))
    for problem in ("tsp", "cvrp", "sdvrp"):
        yield Feature(f"decode {problem}, by nodes", (100, 1000, 5000), partial(decoding, problem))
    yield Feature("sweep, by jobs", (1, 2), sweeping)


def cell(feature: Feature, column: int, in_cpu_time: bool) -> str:
    size = feature.sizes[column]
    python, command = feature.prepare(size, column)
    launch = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "epose", *map(str, command)]
    finished = subprocess.run(launch, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(finished.stderr)
    if "This happens once" in finished.stderr:  # without a cache, every run compiles
        return cell(feature, column, in_cpu_time)
    in_python = "-"
    if python:
        clock = time.process_time if in_cpu_time else time.perf_counter
        started = clock()
        python()
        in_python = f"{clock() - started:.2f}"
    wall, cpu, megabytes = map(float, finished.stdout.split())
    return f"{size:,}: {in_python} / {cpu if in_cpu_time else wall:.2f}, {megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the features' names")
    parser.add_argument("--columns", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    chosen = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    print("| Feature | Small | Large | Ten times |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for feature in filter(lambda feature: re.search(chosen.only, feature.name), features()):
            if warm_up := feature.prepare(feature.sizes[0], 0).python:
                warm_up()
            timed = set(chosen.columns) & set(range(len(feature.sizes)))
            cells = [cell(feature, k, chosen.cpu) if k in timed else "" for k in range(3)]
            print(f"| {feature.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
