"""The Lightning callback that keeps a run's budget, records and checkpoints."""

import math
import signal
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.plugins import TorchCheckpointIO

from epose.lit_models.base import Figures, RoutingModule
from epose.system.budget import Budget
from epose.system.files import make_folder, replacing
from epose.tracking import Record, Tracker

# On SIGUSR1 under SLURM, Lightning would requeue the job with a checkpoint of its own making.
_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGUSR1")]


class AtomicCheckpoints(TorchCheckpointIO):
    """Lightning's own saving goes through the temporary folder, and copies if that is elsewhere."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        make_folder(Path(path).parent)
        with replacing(Path(path)) as scratch, scratch.open("wb") as file:
            torch.save(checkpoint, file)


class Supervisor(Callback):
    """Ranks agree on the progress after every step, so they schedule alike and stop together."""

    def __init__(self, module: RoutingModule, folder: Path, tracker: Tracker) -> None:
        self.module, self.folder, self.tracker = module, folder / "checkpoints", tracker
        limits = module.settings.trainer
        self.budget = Budget(limits.max_seconds, limits.max_steps)
        self.seconds, self.instances, self.best_length = 0.0, 0, math.inf
        self.saved_step, self.best_on = -1, self._validation_set()
        self.while_training = ExitStack()

    def state_dict(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("seconds", "instances", "best_length", "best_on")
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)

    def on_train_start(self, trainer: Trainer, _: Any) -> None:
        torch.set_flush_denormal(True)  # sharp attention breeds them, and CPUs crawl through them
        self.while_training.callback(torch.set_flush_denormal, False)
        self.budget.started = time.perf_counter() - self.seconds
        self.while_training.enter_context(self.budget.ending_on(*_STOP_SIGNALS))
        # A resumed run may have another folder, or another validation set.
        if not (self.folder / "best.ckpt").exists() or self.best_on != self._validation_set():
            self.best_length = math.inf
        self.best_on = self._validation_set()
        self.best_length = trainer.strategy.broadcast(self.best_length)
        self._agree(trainer, {})

    def on_train_batch_end(
        self, trainer: Trainer, _: Any, figures: Any, batch: Any, index: int
    ) -> None:
        self.instances += batch.size * trainer.world_size
        self._record(trainer, self._agree(trainer, figures))

    def on_validation_end(self, trainer: Trainer, _: Any) -> None:
        if trainer.global_step == self.saved_step:
            return
        self._record(trainer, self.module.validation)
        if self.module.validation["val_length"] < self.best_length:
            self.best_length = self.module.validation["val_length"]
            trainer.save_checkpoint(self.folder / "best.ckpt")
        trainer.save_checkpoint(self.folder / "last.ckpt")
        self.saved_step = trainer.global_step

    def on_train_end(self, trainer: Trainer, _: Any) -> None:
        self.while_training.close()

    def on_exception(self, trainer: Trainer, _: Any, exception: BaseException) -> None:
        self.while_training.close()

    def _validation_set(self) -> list[int]:
        return [self.module.settings.data.size, self.module.settings.data.validation_count]

    def _agree(self, trainer: Trainer, figures: Figures) -> Record:
        """Settle the progress, and in the same exchange the means of each rank's `figures`."""
        values = [figure.float() for figure in figures.values()]
        own = torch.stack(values).tolist() if values else []  # a GPU finishes the step here
        budget = self.budget
        own += [budget.elapsed, budget.used(trainer.global_step), budget.interrupted]
        rows = torch.zeros(trainer.world_size, len(own), dtype=torch.float64)
        rows[trainer.global_rank] = rows.new_tensor(own)
        by_rank = trainer.strategy.reduce(rows.to(self.module.device), reduce_op="sum").cpu()
        self.seconds, self.module.progress, interrupted = by_rank[:, -3:].amax(0).tolist()
        # Lightning validates once more before it stops, which writes last.ckpt.
        trainer.should_stop = bool(interrupted) or self.module.progress >= 1
        return dict(zip(figures, by_rank[:, :-3].mean(0).tolist(), strict=True))

    def _record(self, trainer: Trainer, figures: Record) -> None:
        moment = {
            "step": trainer.global_step,
            "seconds": round(self.seconds, 3),
            "instances": self.instances,
            "progress": self.module.progress,
        }
        self.tracker.record(moment | figures)
