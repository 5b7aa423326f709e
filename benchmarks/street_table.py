"""The tables in docs/streets.md. Times are CPU seconds, so that a busy machine does not skew them.

python benchmarks/street_table.py gaps town.osm ...    # one route, against a lower bound
python benchmarks/street_table.py scale 72 227         # first answers for invented cities
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from make_city import city_xml

SECONDS, SEEDS, BOUND_SECONDS = 3, 3, 15
CREWS = ([], ["--shift", "8h"], ["--shift", "8h", "--capacity", "80km", "--refill", "50.03,8.05"])


def gaps(files):
    time.perf_counter = time.process_time  # before epose takes it for its budgets
    import numpy as np

    import epose
    from epose.solving.postman.postman import Postman
    from epose.solving.postman.window_program import WindowProgram
    from epose.system.budget import Budget

    for file in files:
        instance = epose.read(file)
        first = epose.solve(instance, iterations=0).history[-1]["best"]
        results = [epose.solve(instance, time_limit=SECONDS, seed=seed) for seed in range(SEEDS)]
        postman, everywhere = Postman(instance, instance.required), np.ones(len(instance.ids), bool)
        program = WindowProgram(postman.graph, postman.flow, everywhere, Budget(BOUND_SECONDS))
        program.relax(1000)
        metres = [result.cost for result in results]
        worst = max(result.history[-1]["best"] for result in results)
        print(
            f"| {Path(file).stem} | {instance.size:,} | {min(metres):,.0f} to {max(metres):,.0f} | "
            f"{first / program.bound - 1:.2%} | {max(worst / program.bound - 1, 0):.2%} | "
            f"{max(result.seconds for result in results):.1f} |",
            flush=True,
        )


def scale(sides):
    for side in sides:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "city.osm").write_text(city_xml(int(side)))
            for crews in CREWS:
                arguments = ["solve", "city.osm", "--iterations", "0", "--out", "x.json", *crews]
                command = [sys.executable, "-m", "epose", *arguments]
                run = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
                summary = run.stdout.read().splitlines()
                _, status, usage = os.wait4(run.pid, 0)
                assert status == 0, summary
                served = next(line for line in summary if line.startswith("Served"))
                print(
                    f"| {summary[0]} | {' '.join(crews)} | {usage.ru_utime + usage.ru_stime:.1f} | "
                    f"{usage.ru_maxrss / 1024:,.0f} | {served} |",
                    flush=True,
                )


if __name__ == "__main__":
    {"gaps": gaps, "scale": scale}[sys.argv[1]](sys.argv[2:])
