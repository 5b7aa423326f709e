"""The features of the interface benchmark that are called from Python."""

from importlib.resources import files
from pathlib import Path

import numpy as np
from benchmark_files import CAPACITY
from stopwatch import Stopwatch

import epose


def every_output(watch: Stopwatch, file: str) -> None:
    stops = watch.time("epose.read", epose.read, file, capacity=CAPACITY)
    result = watch.time("epose.solve", epose.solve, stops, iterations=0)
    for suffix in (".csv", ".geojson", ".gpx", ".xlsx", ".html"):
        watch.time(f"save {suffix}", result.save, f"plan{suffix}")
    for suffix in (".png", ".svg", ".pdf", ".html"):
        watch.time(f"plot {suffix}", result.plot, f"picture{suffix}")


def stops_in_memory(watch: Stopwatch, file: str) -> None:
    import pandas as pd

    frame = pd.read_csv(file)
    places, demands = frame[["lat", "lon"]].to_numpy(), frame["demand"].to_numpy()
    given = {"capacity": CAPACITY, "geographic": True}
    watch.time("epose.from_coordinates", epose.from_coordinates, places, demands, **given)
    stops = watch.time("epose.from_table", epose.from_table, frame, capacity=CAPACITY)
    result = watch.time("epose.solve", epose.solve, stops, iterations=0)
    watch.time("epose.check", epose.check, stops, watch.time("to_frame", result.to_frame))


def decodings(watch: Stopwatch, count: str) -> None:
    """Of CVRP with 20 customers."""
    random = np.random.default_rng(0)
    coords = random.uniform(0, 500, (int(count), 21, 2))
    given = {"demands": random.integers(1, 10, (int(count), 20)), "capacity": 30}
    policy = watch.time("epose.load_policy", epose.load_policy, "pretrained/cvrp")
    for decode in ("greedy", "multistart", "augment", "beam", "beam_augment", "sampling"):
        watch.time(f"decode={decode}", policy.solve, coords, decode=decode, **given)


def walks(watch: Stopwatch, nodes: str) -> None:
    """One greedy walk by each of the shipped policies."""
    for checkpoint in sorted(Path(str(files("epose"))).glob("pretrained/*.ckpt")):
        policy = epose.load_policy(name := f"pretrained/{checkpoint.stem}")
        arrays = policy.env.generate(np.random.default_rng(0), int(nodes), 1, "uniform")
        watch.time(name, policy.solve, **vars(arrays))
