"""A training run, from overrides to a folder of results."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.loggers import TensorBoardLogger
from omegaconf import OmegaConf

from epose import tracking
from epose.datamodules.data_module import RoutingDataModule
from epose.errors import InputError, require
from epose.lit_models.learning_rules import rule_named
from epose.lit_models.run_callbacks import BestCheckpoint, GracefulStop, LastCheckpoint
from epose.lit_models.run_settings import TrainSettings
from epose.lit_models.starting import start_of
from epose.lit_models.tracking_logger import TrackingLogger
from epose.lit_models.trainer_setup import build_trainer
from epose.system.files import write_text
from epose.system.run_folders import claim_folder
from epose.system.text import printable


def train(
    overrides: Sequence[str] = (), callbacks: Sequence[Any] = (), is_command: bool = False
) -> Path | None:
    """Train, with any `callbacks` of Lightning or of `epose.tracking`.

    Returns the run's folder on the first rank. Further ranks run the whole program again, so
    they start unasked only if `is_command` says that it does nothing else.
    """
    settings, first_step, first_policy = start_of(overrides, is_command)
    require(
        settings.logger != "tensorboard" or find_spec("tensorboard") or find_spec("tensorboardX"),
        "logger=tensorboard needs it installed: pip install tensorboard",
    )
    torch.manual_seed(settings.seed)
    rule = rule_named(settings.model.rule)
    module = rule(settings.problem, settings.policy, settings.seed, **asdict(settings.model))
    module.run_config = settings.as_config()
    if first_policy:
        module.start_from(first_policy)
    data = RoutingDataModule(module.env, settings.seed, **asdict(settings.data))

    trackers = [callback for callback in callbacks if isinstance(callback, tracking.Callback)]
    logger, stop = TrackingLogger(trackers), GracefulStop()
    savers = BestCheckpoint(""), LastCheckpoint()
    others = [callback for callback in callbacks if callback not in trackers]
    trainer = build_trainer(settings, [*others, stop, *savers], logger)
    savers[0].validation_set = data.data.validation_key
    _ = data.data.stream, data.data.validation  # bad files are refused before anything is written
    folder = None
    if trainer.is_global_zero:  # only the first rank writes, and it tells the others where
        folder = _prepare_folder(settings, module.env.name)
        for note in [*data.data.notes, _described(settings, trainer)]:
            print(printable(note), file=sys.stderr)
        for saver in savers:
            saver.dirpath = str((folder / "checkpoints").resolve())
        logger.tracker.callbacks += _trackers(settings, module.env.name, folder, first_step)
        trainer.loggers = [logger, *(other for other in trainer.loggers if other is not logger)]
        if settings.logger == "tensorboard":
            trainer.loggers.append(TensorBoardLogger(folder, "tensorboard", version=""))
    try:
        trainer.fit(module, datamodule=data, ckpt_path=settings.ckpt, weights_only=True)
    except MisconfigurationException as error:
        raise InputError(f"trainer: {' '.join(str(error).split())}") from None
    finally:  # a run that failed before its first step must not block the folder for the next try
        if folder and not settings.ckpt and not module.global_step:
            (folder / "config.yaml").unlink(missing_ok=True)
    if folder and module.progress < 1 and not stop.interrupted:
        (folder / "stopped-early").touch()  # by a callback, so a sweep need not resume it
    return folder


def _described(settings: TrainSettings, trainer: Trainer) -> str:
    kind = "CPU process" if trainer.strategy.root_device.type == "cpu" else "GPU"
    count, plural = trainer.world_size, "s" if kind == "GPU" else "es"
    return (
        f"Training on {count} {kind}{f'{plural}, each' * (count > 1)} with batches of "
        f"{settings.data.batch_size} instances, in precision {settings.trainer.precision}"
    )


def _prepare_folder(settings: TrainSettings, problem: str) -> Path:
    folder = None
    if settings.ckpt and Path(settings.ckpt).parts[-2:] == ("checkpoints", "last.ckpt"):
        own = Path(settings.ckpt).parents[1]
        if settings.out_dir is None or Path(settings.out_dir).resolve() == own.resolve():
            folder = own
    label = problem + ("" if settings.data.train_file else str(settings.data.size))
    folder = folder or claim_folder(
        settings.out_dir, label, ("config.yaml", "checkpoints", "metrics.csv")
    )
    write_text(folder / "config.yaml", OmegaConf.to_yaml(settings.as_config()))
    return folder


def _trackers(
    settings: TrainSettings, problem: str, folder: Path, first_step: int
) -> list[tracking.Callback]:
    log, data = folder / "metrics.csv", settings.data
    earlier = tracking.CsvLog.read(log) if log.exists() else []
    earlier = [record for record in earlier if record["step"] <= first_step]
    has_files = data.train_file or data.val_file
    title = problem.upper() + ("" if has_files else str(data.size))
    # Lengths on other sizes or in other units would bury the validation curve.
    lengths = ["val_length"] if data.min_size or has_files else ["train_length", "val_length"]
    callbacks: list[tracking.Callback] = [
        tracking.CsvLog(log, earlier),
        tracking.ProgressBar(title, ("step", "val_gap_percent", *lengths[::-1]), digits=4),
        tracking.ConvergencePlot(
            folder / "convergence.png", lengths, y_label="mean length", title=title, earlier=earlier
        ),
    ]
    if settings.logger == "wandb":
        config = settings.as_config()
        callbacks.append(tracking.WandbLog(folder, folder.name, config, resume=first_step > 0))
    return callbacks
