"""The search engine on public instances, beside its peers. Resumes where it stopped.

    python benchmarks/search_table.py DATA --out runs/table [--sets X SDVRP] [--jobs 2]

DATA holds the files and a best_known.csv with the columns file and best_known. Each run is a
process of its own on one thread. Our solutions are kept, each with its command.
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path

import numpy as np

TSP_FILES = ("pcb442", "att532", "gr666", "rat783", "dsj1000", "pr1002")
# By name: patterns of files, seconds, and peers.
SETS = {
    "gdb": (["carp/gdb/*"], 3, []),
    "val": (["carp/val/*"], 3, []),
    "egl": (["carp/egl/*"], 3, []),
    "EGL-G": (["carp/egl-g/*"], 30, []),
    "Hefei": (["carp/hefei/*"], 30, []),
    "Beijing": (["carp/beijing/*"], 60, []),
    "Danish": (["carp/danish/*"], 120, []),
    "X": (["cvrplib/X-*"], 10, ["pyvrp", "hgs"]),
    "Belgium": ([f"cvrplib/{name}*" for name in ("Leuven", "Ghent", "Flanders")], 120, []),
    "SDVRP": (["sdvrp/*"], 5, ["alkaid"]),
    "TSPLIB": ([f"tsplib/{name}.tsp" for name in TSP_FILES], 2, ["lkh"]),
    "usa13509": (["tsplib/usa13509.tsp"], 30, []),
}
PEER_MODULES = {"pyvrp": "pyvrp", "hgs": "hygese", "alkaid": "sdvrp_py", "lkh": "elkai"}


def run_here(solver: str, file: str, seconds: float) -> dict:
    import peers

    import epose
    from epose.formats.reports.json_solution import solution_to_dict

    instance = epose.read(file)
    if solver == "epose":
        limit = seconds - instance.read_seconds
        result = epose.solve(instance, time_limit=limit, seed=0, count_loading=False)
        command = f"epose solve {Path(file).name} --time-limit {seconds:g} --seed 0"
        return solution_to_dict(result.solution) | result.run | {"command": command}
    nodes, loads = np.arange(instance.size), instance.loads
    matrix = instance.distances(nodes[:, None], nodes).astype(int)
    started = time.perf_counter()
    if solver == "lkh":
        walks = peers.lkh(matrix)
    elif solver == "alkaid":
        walks = peers.alkaid(matrix, loads.demand, loads.capacity, seconds)
    else:
        walks = getattr(peers, solver)(
            matrix, instance.coords, loads.demand, loads.capacity, seconds
        )
    return {"cost": peers.walks_length(matrix, walks), "seconds": time.perf_counter() - started}


def run(solver: str, file: Path, seconds: float, out: Path) -> dict:
    saved = out / solver / f"{file.name}.json"
    if not saved.exists():
        saved.parent.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, __file__, "--one", solver, str(file), str(seconds), str(saved)]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return json.loads(saved.read_text())


def summary(runs: list[dict], best_known: list[float]) -> str:
    gaps = [100 * (run["cost"] / best - 1) for run, best in zip(runs, best_known, strict=True)]
    seconds, megabytes = (max(run[key] for run in runs) for key in ("seconds", "megabytes"))
    below = sum(gap < 0 for gap in gaps)
    return f"{np.mean(gaps):.3f}% | {max(gaps):.2f}% | {below} | {seconds:.1f} | {megabytes:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=list(SETS), choices=list(SETS))
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    needed = {PEER_MODULES[peer] for name in arguments.sets for peer in SETS[name][2]}
    if missing := sorted(module for module in needed if not find_spec(module)):
        parser.error(f"{', '.join(missing)} not found; run pip install -e '.[bench]'")
    with (arguments.data / "best_known.csv").open() as table:
        known = {row["file"]: row["best_known"] for row in csv.DictReader(table)}
    print("| Set | Files | Solver | Mean gap | Worst | Below best known | Longest s | Peak MB |")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        rows = []
        for name in arguments.sets:
            patterns, seconds, rivals = SETS[name]
            files = [f for f in known if known[f] and any(fnmatch(f, p) for p in patterns)]
            for solver in ("epose", *rivals):
                runs = [
                    pool.submit(run, solver, arguments.data / f, seconds, arguments.out)
                    for f in files
                ]
                rows.append(
                    (f"{name} | {len(files)} | {solver}", runs, [float(known[f]) for f in files])
                )
        for label, runs, best_known in rows:
            print(f"| {label} | {summary([r.result() for r in runs], best_known)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        found = run_here(sys.argv[2], sys.argv[3], float(sys.argv[4]))
        found["megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        scratch = Path(f"{sys.argv[5]}.part")
        scratch.write_text(json.dumps(found))
        scratch.replace(sys.argv[5])
    else:
        main()
