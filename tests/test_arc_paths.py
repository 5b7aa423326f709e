"""Paths between arcs, and the lengths driven along them."""

import numpy as np
import pytest
from hypothesis import given
from support import seeds

from epose.problem.arc_paths import TurnNetwork, TurnRules
from epose.tasks.shortest_paths import costs_and_lengths


@given(seeds)
def test_lengths_are_those_of_the_paths_driven_and_hold_no_penalty(seed):
    random = np.random.default_rng(seed)
    ends = np.array([random.choice(15, 2, replace=False) for _ in range(25)])
    # Multiples of the penalty make paths tie that differ in their U-turns.
    cost = random.integers(1, 4, 25) * 75.0 if seed % 2 else random.uniform(1, 300, 25)
    turns = TurnRules(random.integers(50, size=(200, 2)), np.arange(25))
    network = TurnNetwork(ends, cost, random.random(25) < 0.3, ends[0], turns)
    origins = np.append(list(network.departures.values()), network.exit)
    targets = np.append(list(network.arrivals.values()), network.entry)
    _, lengths = costs_and_lengths(network, origins, targets)
    rows, columns = np.nonzero(origins[:, None] != targets)
    paths = network.deadheads(origins[rows], targets[columns])
    driven = [network.no_way if path is None else network.lengths[path].sum() for path in paths]
    assert lengths[rows, columns] == pytest.approx(driven, abs=1e-3)
    assert (lengths[rows, columns] >= driven).all()
