"""The batch size, precision and number of ranks of a run that leaves them open."""

import os
import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import psutil
import torch

from epose.lit_models.devices import JOBS_VARIABLE, uses_gpu
from epose.lit_models.run_settings import TrainSettings
from epose.policy.policy_settings import PolicySettings
from epose.system.cores import cores_each
from epose.system.plugins import bare_name

OPEN_KEYS = (("data", "batch_size"), ("trainer", "precision"), ("trainer", "devices"))

# A GPU spends a small batch's time waiting for launches, so this many times as much is nearly free.
_GPU_BATCH_FACTOR = 24
_GPU_NODE_PAIRS = 576 * 32 * 100**2  # in all the walks of a batch, which bounds its memory
_MOST_RANKS = 8  # each one enlarges the batch, which pays less and less
_BYTES_PER_RANK, _BYTES_PER_NODE_PAIR = 800e6, 40
_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


def fitted_to_device(
    settings: TrainSettings, open_names: Collection[str], is_command: bool
) -> TrainSettings:
    """Lightning starts ranks by running the program again, so only a command may choose several."""
    data, trainer = settings.data, settings.trainer
    if settings.tuned_for == "gpu":
        # The size of the instances in files is not known yet.
        if "batch_size" in open_names and not data.train_file:
            factor = min(_GPU_BATCH_FACTOR, max(1, _GPU_NODE_PAIRS // _node_pairs(settings)))
            data = replace(data, batch_size=factor * data.batch_size)
        if "precision" in open_names and uses_gpu(trainer.accelerator) and _has_bfloat16():
            trainer = replace(trainer, precision="bf16-mixed")
    settings = replace(settings, data=data, trainer=trainer)
    if "devices" in open_names:
        # With a budget of steps, further ranks would change the result and save no time.
        has_count = trainer.max_steps or trainer.extra.get("max_epochs")
        wanted = 1 if has_count else _MOST_RANKS
    elif settings.ranks_were_chosen:  # by the run that this one resumes or repeats
        wanted = trainer.devices
    else:
        return settings
    if "LOCAL_RANK" in os.environ and (is_command or settings.ranks_were_chosen):
        ranks = max(
            1, int(os.environ.get("WORLD_SIZE", 1)) // trainer.num_nodes
        )  # they run already
    else:
        ranks = min(wanted, _room_for_ranks(settings)) if is_command else 1
    return replace(settings, trainer=replace(trainer, devices=ranks), ranks_were_chosen=ranks > 1)


def _has_bfloat16() -> bool:
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def _node_pairs(settings: TrainSettings) -> int:
    data = settings.data
    return data.batch_size * (settings.model.rollouts or data.size) * data.size**2


def _room_for_ranks(settings: TrainSettings) -> int:
    trainer, policy = settings.trainer, settings.policy
    is_shared_out = (
        trainer.threads
        or trainer.num_nodes > 1
        or "strategy" in trainer.extra
        or os.environ.keys() & {"OMP_NUM_THREADS", "SLURM_JOB_ID", JOBS_VARIABLE}
    )
    # Code of one's own may leave a parameter without a gradient, which several ranks cannot bear.
    has_own_code = bare_name(settings.model.rule) != settings.model.rule or (
        policy.encoder,
        policy.decoder,
    ) != (PolicySettings.encoder, PolicySettings.decoder)
    if is_shared_out or has_own_code or uses_gpu(trainer.accelerator) or sys.platform == "win32":
        return 1
    if settings.data.train_file:  # each rank would hold all of it, at sizes not known yet
        return 1
    needed = _BYTES_PER_RANK + _BYTES_PER_NODE_PAIR * _node_pairs(settings)
    return max(1, min(cores_each(1), int(_free_memory() // needed)))


def _free_memory() -> int:
    free = psutil.virtual_memory().available
    limit = _CONTAINER_MEMORY.read_text().strip() if _CONTAINER_MEMORY.exists() else ""
    return min(free, int(limit)) if limit.isdecimal() else free
