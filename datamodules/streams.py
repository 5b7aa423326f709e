"""Training batches. Batch k depends on (seed, rank, k) alone, so ranks differ and runs resume."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from epose.datamodules.data_settings import DataSettings
from epose.datamodules.instance_sets import InstanceSet
from epose.envs import Arrays, Batch, Env
from epose.errors import require

# A step holds rollouts x nodes x nodes numbers for each instance, several times over.
MAX_TRAINING_NODES = 1001


class Stream(Protocol):
    def batch(self, number: int, seed: int, rank: int = 0) -> Batch: ...


def _randoms(number: int, seed: int, rank: int) -> tuple[np.random.Generator, np.random.Generator]:
    """One for the size, which all ranks share so that none waits for another, and one's own."""
    return np.random.default_rng([seed, number]), np.random.default_rng([seed, number, rank + 1])


@dataclass
class GeneratedStream:
    env: Env
    settings: DataSettings

    def batch(self, number: int, seed: int, rank: int = 0) -> Batch:
        settings, (shared, own) = self.settings, _randoms(number, seed, rank)
        size = int(shared.integers(settings.min_size or settings.size, settings.size + 1))
        distribution = settings.distribution or self.env.distributions[0]
        return self.env.generate(own, size, settings.batch_size, distribution).batch()


class SetStream:
    """Draws each instance of a fixed set equally often, under a random symmetry."""

    def __init__(self, env: Env, instances: InstanceSet, batch_size: int) -> None:
        self.env, self.batch_size = env, batch_size
        by_size = defaultdict(list)
        for group in instances.groups:
            require(
                3 <= group.arrays.nodes <= MAX_TRAINING_NODES,
                f"{group.names[0]} has {group.arrays.nodes:,} nodes, and training on files takes "
                f"3 to {MAX_TRAINING_NODES:,}",
            )
            by_size[group.arrays.nodes].append(env.in_unit_square(group.arrays))
        self.pools = [Arrays.join(parts).batch() for parts in by_size.values()]
        self.shares = [pool.size / instances.count for pool in self.pools]

    def batch(self, number: int, seed: int, rank: int = 0) -> Batch:
        shared, own = _randoms(number, seed, rank)
        pool = self.pools[shared.choice(len(self.pools), p=self.shares)]
        # An instance comes again only when all have come, and an image only when all have.
        images, count = self.env.symmetries, self.batch_size
        rows = np.resize(own.choice(pool.size, min(count, pool.size), replace=False), count)
        first_symmetries = np.resize(own.integers(images, size=min(count, pool.size)), count)
        symmetries = (first_symmetries + np.arange(count) // pool.size) % images
        return self.env.mirrored(pool.select(torch.tensor(rows)), torch.tensor(symmetries))
