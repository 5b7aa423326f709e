"""Work per second on two cores against one: search threads, training ranks and training threads.

    python benchmarks/scaling.py

One core and two take turns, and each counts with its best of three runs.
"""

import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

from inputs import input_file

import epose
from epose.tracking import CsvLog


def search_rate(name: str, size: int, threads: int) -> float:
    result = epose.solve(epose.read(input_file(name, size)), time_limit=2, threads=threads)
    return threads * result.history[-1]["step"] / result.seconds


def training_rate(key: str, count: int) -> float:
    overrides = ["trainer.threads=1", f"{key}={count}"] if "devices" in key else [f"{key}={count}"]
    overrides += ["trainer.max_steps=20", "trainer.accelerator=cpu"]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "epose", "train", *overrides, f"out_dir={folder}"]
        subprocess.run(command, check=True, capture_output=True)
        last = CsvLog.read(Path(folder, "metrics.csv"))[-2]  # before the validation
    return last["instances"] / last["seconds"]


RATES = {
    "search threads, CVRP with 500 stops": partial(search_rate, "loads.vrp", 500),
    "search threads, TSP with 5,000 stops": partial(search_rate, "tour.tsp", 5000),
    "search threads, 1,000 streets": partial(search_rate, "streets.dat", 1000),
    "training ranks": partial(training_rate, "trainer.devices"),
    "training threads": partial(training_rate, "trainer.threads"),
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for label, rate in RATES.items():
            one, two = map(max, zip(*((rate(1), rate(2)) for _ in range(3)), strict=True))
            print(f"{label}: {two / one:.2f}x", flush=True)
