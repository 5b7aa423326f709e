"""Paths, random instances and exact references that several test files use."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import strategies as st

import epose

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
CASES = ROOT / "tests" / "cases"

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
seeds = st.integers(0, 2**32 - 1)

TINY_TRAINING = [
    "data.size=8",
    "data.batch_size=4",
    "data.validation_count=5",
    "model.rollouts=6",
    "model.fresh_updates=2",
    "model.replay_updates=1",
    "policy.width=16",
    "policy.feed_forward=16",
    "trainer.accelerator=cpu",
]


def read_text(text, name="input.txt", encoding="utf-8", **options):
    Path(name).write_text(text, encoding=encoding, newline="")
    return epose.read(name, **options)


def random_edges(seed, vertices=6, extra=6):
    """A strongly connected multigraph with loops, zero costs and perhaps one-way arcs."""
    random = np.random.default_rng(seed)
    ring = [(vertex, (vertex + 1) % vertices) for vertex in range(vertices)]
    pairs = ring + random.integers(vertices, size=(extra, 2)).tolist()
    oneway_share = random.choice([0, 0.4])
    return [
        (*pair, int(random.integers(9)), int(random.integers(5)), random.random() < oneway_share)
        for pair in pairs
    ]


def floyd_warshall(edges):
    size = max(max(edge[:2]) for edge in edges) + 1
    table = np.where(np.eye(size), 0, np.inf)
    for tail, head, cost, _, oneway in edges:
        for a, b in [(tail, head)] + [(head, tail)] * (not oneway):
            table[a, b] = min(table[a, b], cost)
    for via in range(size):
        table = np.minimum(table, table[:, via, None] + table[via])
    return table


def arc_route_cost(edges, table, depot, served):
    """`served` holds (index, from, to)."""
    stops = [depot, *(end for _, *ends in served for end in ends), depot]
    deadheading = sum(table[a, b] for a, b in zip(stops[::2], stops[1::2], strict=True))
    return deadheading + sum(edges[index][2] for index, _, _ in served)


def best_partition(items, route_cost, vehicles=None):
    """The least total of `route_cost(subset)` over all partitions into at most `vehicles`."""
    if not items:
        return 0
    if vehicles == 0:
        return np.inf
    first, *rest = items
    return min(
        route_cost((first, *others))
        + best_partition(
            [i for i in rest if i not in others], route_cost, vehicles and vehicles - 1
        )
        for size in range(len(items))
        for others in itertools.combinations(rest, size)
    )
