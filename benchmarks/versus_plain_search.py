"""Does a variant beat the plain search? Paired runs at equal time.

python benchmarks/versus_plain_search.py hybrid|policy FILE... [--seeds 3] [--seconds 1]
"""

import argparse

import numpy as np
from scipy.stats import wilcoxon

import epose


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variant", choices=("hybrid", "policy"))
    parser.add_argument("files", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1.0)
    arguments = parser.parse_args()
    changes, limit = [], {"time_limit": arguments.seconds, "count_loading": False}
    for instance in map(epose.read, arguments.files):
        for seed in range(arguments.seeds):
            plain, other = (
                epose.solve(instance, method=variant, seed=seed, **limit).cost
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
