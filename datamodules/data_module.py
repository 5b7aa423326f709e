"""The DataModule: an endless stream of instances, and fixed sets to measure on."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import Any

from lightning import LightningDataModule
from lightning.pytorch.utilities import rank_zero_info

from epose.datamodules.data_settings import DataSettings, EvaluationData, FileSettings
from epose.datamodules.instance_sets import InstanceSet
from epose.datamodules.run_data import RunData, evaluation_set
from epose.datamodules.set_reading import Sources
from epose.envs import Env, env_named


def seed_or_global(seed: int | None) -> int:
    """By default, the seed that `lightning.seed_everything` has set."""
    return int(os.environ.get("PL_GLOBAL_SEED", 0)) if seed is None else seed


@dataclass
class _Batches:
    """Unlike a DataLoader, this gets no sampler from Lightning: the ranks differ already."""

    count: int
    batches: Iterable[Any]

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Any]:
        return islice(self.batches, self.count)


class RoutingDataModule(LightningDataModule):
    """`settings` are those of conf/data. An epoch is `epoch_steps` batches of the stream."""

    def __init__(
        self,
        problem: str | Env = "tsp",
        seed: int | None = None,
        test_file: Sources | None = None,
        test_count: int | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self.env, self.seed = env_named(problem), seed_or_global(seed)
        self.settings = DataSettings(**{key: _plain(value) for key, value in settings.items()})
        shared = {field.name: getattr(self.settings, field.name) for field in fields(FileSettings)}
        self.test_data = EvaluationData(
            file=test_file, count=test_count, distribution=self.settings.distribution, **shared
        )

    @cached_property
    def data(self) -> RunData:
        found = RunData(self.env, self.settings)
        for note in found.notes:
            rank_zero_info(note)
        return found

    @cached_property
    def test_set(self) -> InstanceSet:
        found = evaluation_set(self.env, self.test_data, self.settings.size)
        for note in found.notes:
            rank_zero_info(note)
        return found

    def train_dataloader(self) -> _Batches:
        trainer, stream = self.trainer, self.data.stream
        # Each batch is made when it is asked for, from the step that the run has then reached.
        steps = count() if trainer is None else (trainer.global_step for _ in count())
        rank = 0 if trainer is None else trainer.global_rank
        return _Batches(
            self.settings.epoch_steps, (stream.batch(s, self.seed, rank) for s in steps)
        )

    def val_dataloader(self) -> _Batches:
        return _Batches(1, [self._share(self.data.validation)])

    def test_dataloader(self) -> _Batches:
        return _Batches(1, [self._share(self.test_set)])

    def predict_dataloader(self) -> _Batches:
        """The test set, in one batch for each run of instances of one size."""
        groups = self._share(self.test_set).groups
        return _Batches(len(groups), [InstanceSet("", [group]) for group in groups])

    def _share(self, instances: InstanceSet) -> InstanceSet:
        """This rank's. Padding the shares to one length would skew the mean."""
        if self.trainer is None:
            return instances
        return instances.select(slice(self.trainer.global_rank, None, self.trainer.world_size))


def _plain(value: Any) -> Any:
    """Checkpoints store the settings, and may hold no `Path`."""
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return str(value) if isinstance(value, Path) else value
