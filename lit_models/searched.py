"""Tours from the search engine, as experience for the replay buffer."""

from functools import partial

import numpy as np
import torch

from epose.envs import ENVS, Batch, Env
from epose.lit_models.replay import Experience
from epose.search.engine import prepare_runs, search
from epose.system.budget import Budget
from epose.tasks.definition import DEPOT, task_sources, tasks_of
from epose.tracking import Tracker

# Per node. Enough to come within about 1% of the optimum, in a few milliseconds.
_KICKS, _RUINS = 1, 60
SEARCHED_PROBLEMS = ("tsp", "cvrp", "sdvrp")


def searched_experience(env: Env, batch: Batch, rollouts: int, seed: int) -> Experience:
    """One searched solution per instance, written as `rollouts` different walks.

    Deliveries are never split: the environment's rule could not reproduce other amounts.
    """
    random, walks = np.random.default_rng(seed), []
    for row in range(batch.size):
        one = batch.select(row).arrays()
        coords, instance = one.coords, (ENVS["cvrp"] if env.has_depot else env).instance(one)
        assert instance is not None
        # The first chunk of a tour's iterations goes to its first descent.
        runs = prepare_runs(instance, tasks_of(instance), seed, threads=1)
        iterations = _RUINS * batch.nodes if env.has_depot else runs[0].chunk + _KICKS * batch.nodes
        plan = search(runs, Budget(iterations=iterations), Tracker())
        assert plan is not None
        nodes = task_sources(instance)[plan.arcs // 2]
        respell = partial(_swept_routes, coords) if env.has_depot else _rotated_tour
        walks += [torch.tensor(respell(nodes, random)) for _ in range(rollouts)]
    padded = torch.nn.utils.rnn.pad_sequence(walks, batch_first=True).to(batch.coords.device)
    padded = padded.unflatten(0, (batch.size, rollouts))
    zeros = torch.zeros_like(padded[..., 1:], dtype=torch.float)
    return Experience(batch, padded, zeros, env.states_along(batch, padded), zeros, searched=True)


def _rotated_tour(nodes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.roll(nodes, random.integers(len(nodes)))[:: random.choice((1, -1))].copy()


def _swept_routes(coords: np.ndarray, nodes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The routes in turn around the depot, which keeps the pending customers together."""
    routes = np.split(nodes, np.flatnonzero(nodes == DEPOT)[:-1] + 1)
    angles = [np.arctan2(*(coords[route] - coords[DEPOT]).sum(0)) for route in routes]
    order = _rotated_tour(np.argsort(angles), random)
    turns = random.choice((1, -1), len(routes))
    return np.concatenate([np.append(DEPOT, routes[i][:-1][:: turns[i]]) for i in order])
