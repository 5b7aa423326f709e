"""The shipped weights on the standard test sets. Resumes where it stopped.

    python benchmarks/policy_table.py --out runs/policies [--problems tsp] [--sizes 20 50]

A cell is the mean length, the gap where there are references, and the seconds of decoding.
"""

import argparse
import json
import shutil
from pathlib import Path

from epose.lit_models.evaluation import evaluate

PROBLEMS = ["tsp", "cvrp", "sdvrp"]
COUNTS = {"greedy": 1000, "multistart": 128, "augment": 128, "sampling": 128}


def cell(problem: str, size: int, decode: str, count: int, out: Path) -> str:
    folder = out / f"{problem}{size}-{decode}" / str(count)
    if not (folder / "results.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        overrides = [f"ckpt=pretrained/{problem}", f"decode={decode}", f"out_dir={folder}"]
        evaluate([*overrides, f"data.size={size}", f"data.count={count}"])
    results = json.loads((folder / "results.json").read_text())
    gap = "" if results["gap_percent"] is None else f"{results['gap_percent']:.2f}%, "
    return f"{results['mean_length']:.3f}, {gap}{results['seconds']:.0f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--problems", nargs="+", default=PROBLEMS, choices=PROBLEMS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[20, 50, 100, 200])
    parser.add_argument("--decode", nargs="+", default=list(COUNTS), choices=list(COUNTS))
    parser.add_argument("--count", type=int, help=f"instances per cell, instead of {COUNTS}")
    chosen = parser.parse_args()
    print(f"| Set | {' | '.join(chosen.decode)} |\n|{' --- |' * (1 + len(chosen.decode))}")
    for problem in chosen.problems:
        for size in chosen.sizes:
            cells = [
                cell(problem, size, decode, chosen.count or COUNTS[decode], chosen.out)
                for decode in chosen.decode
            ]
            print(f"| {problem.upper()}{size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
