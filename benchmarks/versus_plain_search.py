"""Does a variant beat the plain search? Paired runs at equal time.

    python benchmarks/versus_plain_search.py tuned|hybrid|policy FILE... [--seeds 3] [--seconds 1]

"tuned" lets ERW-KDE steer the ruin. The other two are methods of `epose solve`.
"""

import argparse

import numpy as np
from scipy.stats import wilcoxon

import epose
from epose.problem.instance import Instance
from epose.search.engine import prepare_runs, search
from epose.search.parameters import Schedule
from epose.system.budget import Budget
from epose.tasks.definition import tasks_of
from epose.tracking import Tracker


def cost(instance: Instance, variant: str, seed: int, seconds: float) -> float:
    if variant != "tuned":
        limit = {"time_limit": seconds, "count_loading": False}
        return epose.solve(instance, method=variant, seed=seed, **limit).cost
    budget = Budget(seconds)
    runs = prepare_runs(instance, tasks_of(instance), seed, 1, schedule=Schedule(tuned=True))
    search(runs, budget, Tracker())
    return runs[0].best_cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variant", choices=("tuned", "hybrid", "policy"))
    parser.add_argument("files", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1.0)
    arguments = parser.parse_args()
    changes = []
    for instance in map(epose.read, arguments.files):
        for seed in range(arguments.seeds):
            plain, other = (
                cost(instance, variant, seed, arguments.seconds)
                for variant in ("search", arguments.variant)
            )
            changes.append(100 * (other / plain - 1))
    wins, losses = (np.sum(np.sign(changes) == sign) for sign in (-1, 1))
    print(
        f"{arguments.variant} against search over {len(changes)} pairs: "
        f"cost {np.mean(changes):+.3f}%, {wins} wins, {losses} losses, "
        f"signed-rank p = {wilcoxon(changes).pvalue:.3f}"
    )


if __name__ == "__main__":
    main()
