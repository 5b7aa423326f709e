"""Which instances a run trains, validates and is tested on."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from epose.datamodules.data_settings import DataSettings, EvaluationData
from epose.datamodules.instance_sets import InstanceSet
from epose.datamodules.reference_costs import add_references
from epose.datamodules.set_reading import read_set
from epose.datamodules.streams import GeneratedStream, SetStream, Stream
from epose.envs import Env
from epose.errors import require

DEFAULT_TEST_COUNT = 1000
_HELD_OUT_SHARE = 0.1


class RunData:
    """Validation follows the training data, or best.ckpt would be chosen for other instances."""

    def __init__(self, env: Env, settings: DataSettings) -> None:
        self.env, self.settings = env, settings
        self.notes: list[str] = []
        self.training = (
            read_set(settings.train_file, env, settings) if settings.train_file else None
        )
        if settings.val_file:
            self._validation = read_set(settings.val_file, env, settings)
            self.notes += self._validation.notes
        elif self.training:
            self.training, self._validation = self._hold_out(self.training)
        else:
            self._validation = InstanceSet.standard(
                env, settings.size, settings.validation_count, "validation", settings.distribution
            )
        self.notes += self.training.notes if self.training else []

    @cached_property
    def validation(self) -> InstanceSet:
        return add_references(self._validation, self.env, self.settings)

    @property
    def validation_key(self) -> str:
        """Validation lengths can be compared while this stays the same."""
        settings = self.settings
        if settings.train_file or settings.val_file:
            return self._validation.fingerprint
        distribution = settings.distribution or self.env.distributions[0]
        return f"{settings.validation_count} {distribution} instances of size {settings.size}"

    @cached_property
    def stream(self) -> Stream:
        if self.training:
            return SetStream(self.env, self.training, self.settings.batch_size)
        return GeneratedStream(self.env, self.settings)

    def _hold_out(self, whole: InstanceSet) -> tuple[InstanceSet, InstanceSet]:
        count = min(int(_HELD_OUT_SHARE * whole.count), self.settings.validation_count)
        if not count:
            self.notes.append(f"validating on the {whole.count} training instance(s) themselves")
            return whole, whole
        self.notes.append(f"{count} of the {whole.count} instances are held out for validation")
        rows = np.random.default_rng(0).permutation(whole.count)
        held_out = replace(whole.select(rows[:count]), label=f"held out of {whole.label}")
        return whole.select(rows[count:]), held_out


def evaluation_set(env: Env, data: EvaluationData, default_size: int) -> InstanceSet:
    if data.file is None:
        size, count = data.size or default_size, data.count or DEFAULT_TEST_COUNT
        found = InstanceSet.standard(env, size, count, "test", data.distribution)
    else:
        found = read_set(data.file, env, data)
        enough = (data.count or 0) <= found.count
        require(enough, f"data.count={data.count}, but {found.label} has only {found.count}")
        found = found.select(slice(data.count))
    return add_references(found, env, data)
