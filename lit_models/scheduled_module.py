"""Following any Trainer's budget. Ranks agree on the progress, so they schedule and stop alike."""

import time
from typing import Any

import torch
from lightning import LightningModule
from lightning.pytorch.callbacks import Timer
from torch import Tensor

from epose.tracking import Record

Figures = dict[str, Tensor]


class ScheduledModule(LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.progress = 0.0  # through max_steps, max_epochs or max_time, whichever ends first
        self.seconds, self.instances = 0.0, 0

    def on_progress(self) -> None:
        """Called whenever `progress` or the step has changed."""

    def on_train_start(self) -> None:
        if self.global_step == 0:
            self.seconds, self.instances = 0.0, 0
        self._started = time.monotonic() - self.seconds
        self._step_limit = self.trainer.estimated_stepping_batches  # -1 or inf if there is none
        timers = [timer for timer in self._timers() if timer.time_remaining() is not None]
        limits = [timer.time_elapsed() + (timer.time_remaining() or 0) for timer in timers]
        self._time_limit = min(limits, default=float("inf"))
        self.advance({})

    def advance(self, figures: Figures) -> Record:
        """Settle the progress, and in the same exchange the means of each rank's `figures`."""
        values = [figure.detach().float() for figure in figures.values()]
        own = torch.stack(values).tolist() if values else []  # a GPU finishes the step here
        trainer, seconds = self.trainer, time.monotonic() - self._started
        shares = seconds / max(self._time_limit, 1e-9), self.global_step / self._step_limit
        rows = torch.zeros(trainer.world_size, len(own) + 2, dtype=torch.float64)
        rows[trainer.global_rank] = rows.new_tensor([*own, seconds, min(1.0, max(shares))])
        by_rank = trainer.strategy.reduce(rows.to(self.device), reduce_op="sum").cpu()
        self.seconds, self.progress = by_rank[:, -2:].amax(0).tolist()
        if self.progress >= 1:  # unlike max_steps alone, this makes Lightning validate at the end
            trainer.should_stop = True
        self.on_progress()
        moment = {
            "step": float(self.global_step),
            "seconds": self.seconds,
            "instances": float(self.instances),
            "progress": self.progress,
        }
        return moment | dict(zip(figures, by_rank[:, :-2].mean(0).tolist(), strict=True))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["used"] = {"seconds": self.seconds, "instances": self.instances}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        used = checkpoint.get("used", {"seconds": 0.0, "instances": 0})
        self.seconds, self.instances = used["seconds"], used["instances"]
        for timer in self._timers():  # the earlier run may have had no time limit
            elapsed = {"time_elapsed": {"train": self.seconds}}
            checkpoint.setdefault("callbacks", {})[timer.state_key] = elapsed

    def _timers(self) -> list[Timer]:
        trainer: Any = self._trainer
        return [c for c in trainer.callbacks if isinstance(c, Timer)] if trainer else []
