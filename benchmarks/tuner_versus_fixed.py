"""Does ERW-KDE beat the engine's fixed ruin parameters? Paired runs at equal time.

python benchmarks/tuner_versus_fixed.py FILE... [--seeds 3] [--seconds 1]
"""

import argparse

import numpy as np
from scipy.stats import wilcoxon

import epose
from epose.search.engine import prepare_runs, search
from epose.search.settings import Schedule
from epose.stopping import Budget
from epose.tasks.model import tasks_of
from epose.tracking import Tracker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1.0)
    arguments = parser.parse_args()
    changes = []
    for instance in map(epose.read, arguments.files):
        tasks = tasks_of(instance)
        epose.solve(instance, iterations=1)  # loads the kernels
        for seed in range(arguments.seeds):
            costs = []
            for tuned in (False, True):
                runs = prepare_runs(instance, tasks, seed, 1, schedule=Schedule(tuned=tuned))
                search(runs, Budget(arguments.seconds), Tracker())
                costs.append(runs[0].best_cost)
            changes.append(100 * (costs[1] / costs[0] - 1))
    wins, losses = (np.sum(np.sign(changes) == sign) for sign in (-1, 1))
    print(
        f"Tuned against fixed over {len(changes)} pairs: cost {np.mean(changes):+.3f}%, "
        f"{wins} wins, {losses} losses, signed-rank p = {wilcoxon(changes).pvalue:.3f}"
    )


if __name__ == "__main__":
    main()
