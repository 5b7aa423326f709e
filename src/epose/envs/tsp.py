"""The travelling salesman problem."""

import numpy as np
from torch import Tensor

from epose.envs.environment import Env
from epose.envs.fields import Arrays, Batch, State
from epose.envs.random_points import random_points
from epose.problem.arrays import from_coordinates
from epose.problem.instance import NodeInstance


class TspEnv(Env):
    name = "tsp"
    has_depot = False

    def generate(
        self, random: np.random.Generator, size: int, count: int, distribution: str
    ) -> Arrays:
        return Arrays(coords=random_points(random, size, count, distribution, has_depot=False)[0])

    def standard_set(self, size: int, count: int, seed: int) -> Arrays:
        return Arrays(coords=np.random.RandomState(seed).uniform(size=(count, size, 2)))

    def default_first(self, batch: Batch) -> Tensor:
        # Any start can give the same tour, but an outlying one leaves the easiest way back.
        return (batch.coords - batch.coords.mean(1, keepdim=True)).square().sum(-1).argmax(1)

    def step(self, batch: Batch, state: State, action: Tensor) -> State:
        return state.visit(action)

    def mask(self, batch: Batch, state: State) -> Tensor:
        return state.pending

    def fewest_steps_left(self, batch: Batch, state: State) -> int:
        return int(state.pending.sum(-1).max())

    def instance(self, one: Arrays) -> NodeInstance:
        return from_coordinates(one.coords)
