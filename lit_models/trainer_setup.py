"""The Trainer of `epose train`."""

import inspect
import logging
import os
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning import Callback, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.plugins import CheckpointIO
from lightning.pytorch.plugins.environments import (
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

from epose.errors import InputError, require
from epose.lit_models.devices import JOBS_VARIABLE, choose_devices, device_count
from epose.lit_models.local_ranks import Ranks
from epose.lit_models.run_callbacks import AtomicCheckpoints
from epose.lit_models.run_settings import TrainSettings
from epose.lit_models.tracking_logger import TrackingLogger
from epose.system.cores import cores_each

_HINTS = (
    "does not have many workers",
    "ended before the epoch",
    "LeafSpec",
    "eval mode",
    "broadcast_buffers",
    "exists and is not empty",
    "`srun` command is available",
)


def build_trainer(
    settings: TrainSettings, callbacks: Sequence[Callback], logger: TrackingLogger
) -> Trainer:
    """Any further `trainer.` setting goes to Lightning. Lists add to ours, and the rest replace."""
    _quieten_lightning()
    own = settings.trainer
    accelerator, devices = choose_devices(own.accelerator, own.devices)
    ranks = device_count(devices) * own.num_nodes
    threads = own.threads or _threads(device_count(devices))
    torch.set_num_threads(threads)
    for key in own.extra.keys() - inspect.signature(Trainer).parameters.keys():
        raise InputError(f"there is no setting trainer.{key}, here or in Lightning's Trainer")
    try:
        extra = instantiate(own.extra, _convert_="all") if own.extra else {}
        plugins = _listed(extra.pop("plugins", None)) + _cluster(ranks, own.num_nodes)
        if not any(isinstance(plugin, CheckpointIO) for plugin in plugins):
            plugins.append(AtomicCheckpoints())
        require(extra.get("enable_checkpointing", True), "epose train always writes checkpoints")
        arguments: dict[str, Any] = {
            "accelerator": accelerator,
            "devices": devices,
            "num_nodes": own.num_nodes,
            "strategy": Ranks(threads) if ranks > 1 else "auto",
            "precision": own.precision,
            "max_time": own.max_seconds and {"seconds": own.max_seconds},
            "max_steps": own.max_steps or -1,
            "max_epochs": -1,
            "val_check_interval": own.val_check_interval,
            "check_val_every_n_epoch": None if isinstance(own.val_check_interval, int) else 1,
            "callbacks": [*callbacks, *_listed(extra.pop("callbacks", None))],
            "logger": [logger, *_listed(extra.pop("logger", None))],
            "plugins": plugins,
            # Under SLURM, Lightning would resume from any hpc_ckpt file in the working directory.
            "default_root_dir": settings.out_dir or "runs",
            "log_every_n_steps": 1,
            "num_sanity_val_steps": 0,
            "enable_progress_bar": False,
            "enable_model_summary": False,
        }
        return Trainer(**arguments | extra)
    except (InstantiationException, MisconfigurationException, TypeError, ValueError) as error:
        raise InputError(f"trainer: {' '.join(str(error).split())}") from None


def _listed(value: Any) -> list[Any]:
    """A config may hold one object, a list of them, or a group of them by name."""
    found = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    )
    return [part for part in found if not isinstance(part, bool | None)]


def _cluster(ranks: int, nodes: int) -> list[Any]:
    """Lightning takes SLURM's number of tasks for the number of ranks, whatever `devices` says."""
    if TorchElasticEnvironment.detect() or not SLURMEnvironment.detect():
        return []
    tasks = int(os.environ["SLURM_NTASKS"])
    if tasks == nodes == 1 and ranks > 1:
        return [LightningEnvironment()]  # the job's only task starts the others itself
    require(
        tasks == ranks and (tasks == 1 or "SLURM_NTASKS_PER_NODE" in os.environ),
        f"SLURM runs {tasks} task(s), and trainer.devices times trainer.num_nodes is {ranks}; "
        "set --ntasks-per-node to trainer.devices",
    )
    return []


def _threads(devices: int) -> int:
    if "OMP_NUM_THREADS" in os.environ:
        return torch.get_num_threads()
    return cores_each(devices * int(os.environ.get(JOBS_VARIABLE, 1)))


def _quieten_lightning() -> None:
    """Its banners and hints are about features that these runs leave out on purpose."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("lightning.pytorch.profilers").setLevel(logging.INFO)  # their reports
    for hint in _HINTS:
        warnings.filterwarnings("ignore", f"(?s).*{hint}")
