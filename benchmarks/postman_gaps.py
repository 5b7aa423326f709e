"""One route along every street, against a lower bound: a table of docs/benchmarks.md.

    python benchmarks/postman_gaps.py town.osm ...

Times are CPU seconds, so that a busy machine does not skew them.
"""

import sys
import time
from pathlib import Path

SECONDS, SEEDS, BOUND_SECONDS = 3, 3, 15


def row(file: str) -> str:
    import numpy as np

    import epose
    from epose.solving.postman.postman import Postman
    from epose.solving.postman.window_program import WindowProgram
    from epose.system.budget import Budget

    instance = epose.read(file)
    first = epose.solve(instance, iterations=0).history[-1]["best"]
    results = [epose.solve(instance, time_limit=SECONDS, seed=seed) for seed in range(SEEDS)]
    postman, everywhere = Postman(instance, instance.required), np.ones(len(instance.ids), bool)
    program = WindowProgram(postman.graph, postman.flow, everywhere, Budget(BOUND_SECONDS))
    program.relax(1000)
    metres = [result.cost for result in results]
    worst = max(result.history[-1]["best"] for result in results)
    return (
        f"| {Path(file).stem} | {instance.size:,} | {min(metres):,.0f} to {max(metres):,.0f} | "
        f"{first / program.bound - 1:.2%} | {max(worst / program.bound - 1, 0):.2%} | "
        f"{max(result.seconds for result in results):.1f} |"
    )


if __name__ == "__main__":
    time.perf_counter = time.process_time  # before epose takes it for its budgets
    for file in sys.argv[1:]:
        print(row(file), flush=True)
