"""The DataModule: an endless stream of fresh instances, and fixed sets to measure on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning import LightningDataModule
from torch.utils.data import DataLoader, IterableDataset

from epose.datamodules.generators import generate
from epose.datamodules.settings import DataSettings
from epose.datamodules.standard import reference_lengths, standard_set
from epose.envs import ENVS, Batch


class ValidationShard(NamedTuple):
    batch: Batch
    references: torch.Tensor  # (B,) NaN where there is none


@dataclass
class InstanceStream(IterableDataset):
    """Batch k depends on (seed, rank, k) alone, so ranks differ and a resumed run carries on."""

    problem: str
    settings: DataSettings
    seed: int
    rank: int = 0
    first_batch: int = 0

    def __iter__(self) -> Iterator[Batch]:
        return map(self.batch, count(self.first_batch))

    def batch(self, number: int) -> Batch:
        settings = self.settings
        # All ranks draw the same size, so none waits for another.
        sizes = np.random.default_rng([self.seed, number])
        size = int(sizes.integers(settings.min_size or settings.size, settings.size + 1))
        random = np.random.default_rng([self.seed, number, self.rank + 1])
        has_depot = ENVS[self.problem].has_depot
        return Batch.of(
            generate(random, has_depot, size, settings.batch_size, settings.distribution)
        )


class RoutingDataModule(LightningDataModule):
    def __init__(
        self, problem: str, settings: DataSettings, seed: int, first_batch: int = 0
    ) -> None:
        super().__init__()
        self.problem, self.settings, self.seed = problem, settings, seed
        self.first_batch = first_batch

    def train_dataloader(self) -> DataLoader:
        assert self.trainer is not None
        rank = self.trainer.global_rank
        stream = InstanceStream(self.problem, self.settings, self.seed, rank, self.first_batch)
        return DataLoader(stream, batch_size=None)

    def val_dataloader(self) -> DataLoader:
        """This rank's share as a single batch. Padding the shares would skew the mean."""
        assert self.trainer is not None
        which = self.problem, self.settings.size, self.settings.validation_count, "validation"
        rows = slice(self.trainer.global_rank, None, self.trainer.world_size)
        references = torch.tensor(reference_lengths(*which)[rows], dtype=torch.float)
        shards: Any = [ValidationShard(Batch.of(standard_set(*which).select(rows)), references)]
        return DataLoader(shards, batch_size=None)
