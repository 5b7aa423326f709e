"""A training run, from overrides to a folder of results."""

import logging
import os
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer
from lightning.pytorch.strategies import DDPStrategy
from omegaconf import OmegaConf

from epose import tracking
from epose.datamodules.routing import RoutingDataModule
from epose.lit_models.base import RoutingModule
from epose.lit_models.baselines import AttentionModel, Pomo
from epose.lit_models.devices import choose_accelerator
from epose.lit_models.epose import Epose
from epose.lit_models.settings import TrainSettings
from epose.lit_models.starting import start_of
from epose.lit_models.supervisor import AtomicCheckpoints, Supervisor
from epose.system.cores import cores_each
from epose.system.files import write_text
from epose.system.run_folders import claim_folder

RULES: dict[str, type[RoutingModule]] = {
    "epose": Epose,
    "pomo": Pomo,
    "attention_model": AttentionModel,
}


def train(overrides: Sequence[str] = (), callbacks: Sequence[Any] = ()) -> Path | None:
    """Train, with any further Lightning `callbacks`. Returns the run's folder on the first rank."""
    settings, first_step, first_policy = start_of(overrides)
    _quieten_lightning()
    torch.set_num_threads(_threads(settings))
    trainer: Any = _trainer(settings, callbacks)
    # Only the first rank writes, so the others need not know where.
    is_first = trainer.is_global_zero
    folder = _prepare_folder(settings) if is_first else Path()
    tracker = tracking.Tracker(_trackers(settings, folder, first_step) if is_first else ())

    torch.manual_seed(settings.seed)
    module = RULES[settings.model.rule](settings)
    if first_policy:
        module.start_from(first_policy)
    trainer.callbacks.insert(0, Supervisor(module, folder, tracker))
    data = RoutingDataModule(settings.problem, settings.data, settings.seed, first_step)
    with tracker:
        trainer.fit(module, datamodule=data, ckpt_path=settings.ckpt, weights_only=True)
    return folder if is_first else None


def _trainer(settings: TrainSettings, callbacks: Sequence[Any]) -> Trainer:
    limits: Any = settings.trainer
    is_parallel = limits.devices * limits.num_nodes > 1
    return Trainer(
        accelerator=choose_accelerator(limits.accelerator, limits.devices),
        devices=limits.devices,
        num_nodes=limits.num_nodes,
        strategy=DDPStrategy(broadcast_buffers=False) if is_parallel else "auto",
        precision=limits.precision,
        callbacks=list(callbacks),
        plugins=[AtomicCheckpoints()],
        # Under SLURM, Lightning would resume from any hpc_ckpt file in the working directory.
        default_root_dir=settings.out_dir or "runs",
        max_epochs=-1,
        val_check_interval=limits.val_check_interval,
        check_val_every_n_epoch=None,
        num_sanity_val_steps=0,
        use_distributed_sampler=False,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


def _prepare_folder(settings: TrainSettings) -> Path:
    folder = None
    if settings.ckpt and Path(settings.ckpt).parts[-2:] == ("checkpoints", "last.ckpt"):
        own = Path(settings.ckpt).parents[1]
        if settings.out_dir is None or Path(settings.out_dir).resolve() == own.resolve():
            folder = own
    label = f"{settings.problem}{settings.data.size}"
    folder = folder or claim_folder(
        settings.out_dir, label, ("config.yaml", "checkpoints", "metrics.csv")
    )
    write_text(folder / "config.yaml", OmegaConf.to_yaml(asdict(settings)))
    return folder


def _trackers(settings: TrainSettings, folder: Path, first_step: int) -> list[tracking.Callback]:
    log = folder / "metrics.csv"
    earlier = tracking.CsvLog.read(log) if log.exists() else []
    earlier = [record for record in earlier if record["step"] <= first_step]
    title = f"{settings.problem.upper()}{settings.data.size}"
    # Lengths on mixed sizes would bury the validation curve in noise.
    lengths = ["val_length"] if settings.data.min_size else ["train_length", "val_length"]
    callbacks: list[tracking.Callback] = [
        tracking.CsvLog(log, earlier),
        tracking.ProgressBar(title, (*lengths, "val_gap_percent"), digits=4),
        tracking.ConvergencePlot(
            folder / "convergence.png", lengths, y_label="mean length", title=title, earlier=earlier
        ),
    ]
    if settings.logger == "wandb":
        callbacks.append(tracking.WandbLog(folder, folder.name, asdict(settings)))
    return callbacks


def _threads(settings: TrainSettings) -> int:
    if settings.trainer.threads:
        return settings.trainer.threads
    if "OMP_NUM_THREADS" in os.environ:
        return torch.get_num_threads()
    return cores_each(settings.trainer.devices)


def _quieten_lightning() -> None:
    """Its banners and hints are about features that these runs leave out on purpose."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for hint in (
        "does not have many workers",
        "ended before the epoch",
        "LeafSpec",
        "eval mode",
        "broadcast_buffers",
    ):
        warnings.filterwarnings("ignore", f"(?s).*{hint}")
