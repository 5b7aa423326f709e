"""Work per second on two cores against one: search threads, training ranks and training threads.

python benchmarks/scaling.py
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
    overrides += ["trainer.max_steps=20", "trainer.accelerator=cpu", f"out_dir={key}{count}"]
    command = [sys.executable, "-m", "epose", "train", *overrides]
    subprocess.run(command, check=True, capture_output=True)
    last = CsvLog.read(Path(f"{key}{count}", "metrics.csv"))[-1]
    return last["instances"] / last["seconds"]


RATES = {
    "search threads, CVRP with 500 stops": partial(search_rate, "fleet.vrp", 500),
    "search threads, TSP with 5,000 stops": partial(search_rate, "tour.tsp", 5000),
    "search threads, 1,000 streets": partial(search_rate, "streets.dat", 1000),
    "training ranks": partial(training_rate, "trainer.devices"),
    "training threads": partial(training_rate, "trainer.threads"),
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for label, rate in RATES.items():
            print(f"{label}: {rate(2) / rate(1):.2f}x", flush=True)
