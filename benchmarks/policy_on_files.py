"""The shipped weights on public files of up to 300 nodes, as `--method policy` solves them.

    python benchmarks/policy_on_files.py DATA 'tsplib/*.tsp'

DATA is as for search_table.py.
"""

import csv
import sys
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

import epose

LARGEST = 300


def main(data: Path, pattern: str) -> None:
    with (data / "best_known.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if fnmatch(row["file"], pattern)]
    gaps = []
    for row in (row for row in rows if row["best_known"]):
        try:
            instance = epose.read(data / row["file"])
        except epose.InputError:  # fixed edges
            continue
        if instance.size <= LARGEST and instance.matrix is None:
            cost = epose.solve(instance, method="policy").cost
            gaps.append(100 * (cost / float(row["best_known"]) - 1))
            print(f"{row['file']}: {gaps[-1]:.2f}%", flush=True)
    print(f"{len(gaps)} files: mean gap {np.mean(gaps):.2f}%, worst {max(gaps):.2f}%")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
