"""The shipped weights on the standard test sets. Resumes where it stopped.

    python benchmarks/policy_table.py --out runs/policies [--problems tsp] [--sizes 20 50]

A cell is the mean length, the gap where there are references, and the seconds of decoding.
"""

import argparse
import json
import shutil
from pathlib import Path

from epose.lit_models.evaluation import evaluate

PROBLEMS = ["tsp", "cvrp", "sdvrp", "cvrptw"]
COLUMNS = {
    "greedy": ["decode=greedy", "data.count=1000"],
    "multistart": ["decode=multistart", "data.count=128"],
    "beam32": ["decode=beam", "beam_width=32", "data.count=128"],
    "beam256": ["decode=beam", "beam_width=256", "data.count=128"],
}


def cell(problem: str, size: int, column: str, count: int | None, out: Path) -> str:
    folder = out / f"{problem}{size}-{column}" / str(count or "usual")
    if not (folder / "results.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        overrides = [f"ckpt=pretrained/{problem}", f"data.size={size}", f"out_dir={folder}"]
        evaluate([*overrides, *COLUMNS[column], *([f"data.count={count}"] if count else [])])
    results = json.loads((folder / "results.json").read_text())
    gap = "" if results["gap_percent"] is None else f"{results['gap_percent']:.2f}%, "
    return f"{results['mean_length']:.3f}, {gap}{results['seconds']:.0f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--problems", nargs="+", default=PROBLEMS, choices=PROBLEMS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[20, 50, 100])
    parser.add_argument("--columns", nargs="+", default=list(COLUMNS), choices=list(COLUMNS))
    parser.add_argument("--count", type=int, help="instances per cell, instead of the usual")
    chosen = parser.parse_args()
    print(f"| Set | {' | '.join(chosen.columns)} |\n|{' --- |' * (1 + len(chosen.columns))}")
    for problem in chosen.problems:
        for size in chosen.sizes:
            cells = [cell(problem, size, name, chosen.count, chosen.out) for name in chosen.columns]
            print(f"| {problem.upper()}{size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
