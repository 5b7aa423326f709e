"""The search on public files with time windows, fleets and depots. Resumes where it stopped.

    python benchmarks/rules_table.py DATA --out runs/rules [--seconds 60 --last 3] [--peer COMMAND]

DATA has a folder per family, and a best_known.csv with the columns file and best_known in each
family's published units. `COMMAND FILE SECONDS` must print a JSON object with the peer's cost in
those units. Our limit is in CPU time, so other work on the machine does not shorten a run.
"""

import argparse
import csv
import json
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np

import epose
from epose.formats.reports.json_solution import solution_to_dict

# By folder: the rounding, and the published units in one of the file's.
FAMILIES = {
    "VRPTW": ("tenths", 1),
    "ORTEC": (None, 1),
    "MDVRPTW": ("thousandths", 1000),
    "HFVRP": ("thousandths", 1000),
    "MTVRPTWR": ("tenths", 10),
    "SDVRPTW": ("thousandths", 1000),
    "PCVRPTW": ("tenths", 10),
    "Solomon": ("tenths", 1),
    "Cordeau": (None, 1),
    "VRPSPD": (None, 1),
}


def ours(file: Path, seconds: float) -> str:
    rounding, units = FAMILIES[file.parent.name]
    instance = epose.read(file, rounding=rounding)
    result = epose.solve(instance, time_limit=seconds, seed=1, count_loading=False)
    return json.dumps({"cost": result.cost * units, "plan": solution_to_dict(result.solution)})


def cost(file: Path, seconds: float, out: Path, peer: str | None) -> float:
    saved = (
        out
        / ("peer" if peer else "epose")
        / f"{seconds:g}"
        / f"{file.parent.name}_{file.name}.json"
    )
    if not saved.exists():
        saved.parent.mkdir(parents=True, exist_ok=True)
        command = [*shlex.split(peer or ""), str(file), str(seconds)]
        saved.write_text(
            subprocess.check_output(command, text=True) if peer else ours(file, seconds)
        )
    return json.loads(saved.read_text())["cost"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--last", type=int, help="only so many files of each family's second half")
    parser.add_argument("--families", nargs="+", default=list(FAMILIES), choices=list(FAMILIES))
    parser.add_argument("--peer")
    arguments = parser.parse_args()
    time.perf_counter = time.process_time
    with (arguments.data / "best_known.csv").open() as table:
        known = {row["file"]: row["best_known"] for row in csv.DictReader(table)}
    print("| Family | Solver | Files | Mean gap | First half | Second half |")
    for family in arguments.families:
        names = sorted(name for name in known if name.startswith(f"{family}/") and known[name])
        first, second = names[::2], names[1::2]
        if arguments.last:  # a small family is made up from its first half
            second = second[-arguments.last :]
            first = first[len(first) + len(second) - arguments.last :]
        for peer in dict.fromkeys([None, arguments.peer]):
            gaps = {
                name: cost(arguments.data / name, arguments.seconds, arguments.out, peer)
                / float(known[name])
                - 1
                for name in first + second
            }
            halves = [[gaps[name] for name in part] for part in (gaps, first, second)]
            means = " | ".join(f"{np.mean(half):.2%}" if half else "" for half in halves)
            print(
                f"| {family} | {'peer' if peer else 'epose'} | {len(gaps)} | {means} |", flush=True
            )


if __name__ == "__main__":
    main()
