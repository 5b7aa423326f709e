"""The seconds that `epose solve` takes on a fresh install, and once its kernels are compiled.

    python benchmarks/first_solves.py [KIND ...]

Each kind starts from an empty cache, and searches for only 100 iterations.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from inputs import input_file

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
VILLAGE = EXAMPLES / "village.osm"
KINDS = {
    "tour": lambda: [EXAMPLES / "holes.tsp"],
    "fleet": lambda: [EXAMPLES / "shops.vrp"],
    "large-fleet": lambda: [input_file("fleet.vrp", 2000)],
    "windows": lambda: [EXAMPLES / "windows.vrp"],
    "large-day": lambda: [input_file("day.xlsx", 2000), "--speed", "20"],
    "day-on-a-map": lambda: [EXAMPLES / "day" / "orders.xlsx", "--map", VILLAGE],
    "arc-routing": lambda: [EXAMPLES / "gritting.dat"],
    "sahid": lambda: [EXAMPLES / "gritting.dat", "--method", "opt-sahid"],
    "postman": lambda: [VILLAGE],
    "street-crews": lambda: [VILLAGE, "--vehicles", "2", "--balance"],
}


def seconds_to_solve(arguments: list, cache: str) -> float:
    command = [sys.executable, "-m", "epose", "solve", *arguments, "--iterations", "100"]
    environment, started = os.environ | {"NUMBA_CACHE_DIR": cache}, time.perf_counter()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    print("| Kind of solve | First run (s) | Later runs (s) |\n| --- | --- | --- |")
    for kind in sys.argv[1:] or KINDS:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            first, later = (seconds_to_solve(KINDS[kind](), "cache") for _ in range(2))
        print(f"| {kind} | {first:.1f} | {later:.1f} |", flush=True)
