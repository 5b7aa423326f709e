"""The seconds that `epose solve` takes on a fresh install, and once its kernels are compiled.

    python benchmarks/first_solves.py [KIND ...]

Each kind starts from an empty cache, and searches for only 100 iterations. With no KIND, the
table also goes into docs/benchmarks.md.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from inputs import input_file
from interfaces import publish

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
VILLAGE = EXAMPLES / "village.osm"
KINDS = {
    "tour": lambda: [EXAMPLES / "holes.tsp"],
    "fleet": lambda: [EXAMPLES / "shops.vrp"],
    "large-fleet": lambda: [input_file("loads.vrp", 2000)],
    "loads-that-do-not-pack": lambda: [unpackable_loads(), "--capacity", "10", "--vehicles", "2"],
    "windows": lambda: [EXAMPLES / "windows.vrp"],
    "large-day": lambda: [input_file("day.xlsx", 2000), "--speed", "20"],
    "day-on-a-map": lambda: [EXAMPLES / "day" / "orders.xlsx", "--map", VILLAGE],
    "arc-routing": lambda: [EXAMPLES / "gritting.dat"],
    "sahid": lambda: [EXAMPLES / "gritting.dat", "--method", "opt-sahid"],
    "postman": lambda: [VILLAGE],
    "street-crews": lambda: [VILLAGE, "--vehicles", "2", "--balance"],
}


def unpackable_loads() -> Path:
    """The plain search gives up on these, so the one with rules is compiled as well."""
    path = Path("loads.csv")
    path.write_text("id,x,y,demand\ndepot,0,0,0\na,1,2,6\nb,3,1,6\nc,2,5,6\n")
    return path


def seconds_to_solve(arguments: list, cache: str) -> float:
    command = [sys.executable, "-m", "epose", "solve", *arguments, "--iterations", "100"]
    environment, started = os.environ | {"NUMBA_CACHE_DIR": cache}, time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if not done.stdout:  # the status says less, since it is 1 for a partial plan
        sys.exit(done.stderr)
    return time.perf_counter() - started


if __name__ == "__main__":
    table = "| Kind of solve | First run (s) | Later runs (s) |\n| --- | --- | --- |\n"
    for kind in sys.argv[1:] or KINDS:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            first, later = (seconds_to_solve(KINDS[kind](), "cache") for _ in range(2))
        print(row := f"| {kind} | {first:.1f} | {later:.1f} |", flush=True)
        table += f"{row}\n"
    if not sys.argv[1:]:
        publish("first solves", table)
