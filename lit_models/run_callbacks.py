"""What `epose train` adds to Lightning's checkpointing and stopping."""

import signal
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins import TorchCheckpointIO

from epose.system.budget import Budget
from epose.system.files import make_folder, replacing

# On SIGUSR1 under SLURM, Lightning would requeue the job with a checkpoint of its own making.
_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1")]
_NOHUP = "SIGHUP", signal.SIG_IGN
_AT_VALIDATIONS: dict[str, Any] = {
    "save_on_train_epoch_end": False,
    "enable_version_counter": False,
}


class AtomicCheckpoints(TorchCheckpointIO):
    """Lightning's own saving goes through the temporary folder, and copies if that is elsewhere."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        make_folder(Path(path).parent)
        with replacing(Path(path)) as scratch, scratch.open("wb") as file:
            torch.save(checkpoint, file)


class BestCheckpoint(ModelCheckpoint):
    """Its record holds on resuming if best.ckpt is still there and the validation set the same."""

    state_key = "BestCheckpoint"

    def __init__(self, validation_set: str) -> None:
        super().__init__(filename="best", monitor="val_length", **_AT_VALIDATIONS)
        self.validation_set = validation_set
        self._saved: dict[str, Any] = {}

    def state_dict(self) -> dict[str, Any]:
        return {"score": self.best_model_score, "validation_set": self.validation_set}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._saved = state_dict

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        super().on_train_start(trainer, module)
        path, score = self.format_checkpoint_name({}), self._saved.get("score")
        is_comparable = score is not None and self._saved["validation_set"] == self.validation_set
        if is_comparable and self.file_exists(path, trainer):
            self.best_k_models = {path: self._saved["score"]}
            self.best_model_score = self.kth_value = self._saved["score"]
            self.best_model_path = self.kth_best_model_path = path


class LastCheckpoint(ModelCheckpoint):
    """`save_last` would write only when a better checkpoint is written too."""

    state_key = "LastCheckpoint"

    def __init__(self) -> None:
        super().__init__(filename="last", **_AT_VALIDATIONS)

    def state_dict(self) -> dict[str, Any]:
        return {}  # knowing of another folder's last.ckpt, it might remove that

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        self.on_validation_end(trainer, module)  # for a run that does not validate


class GracefulStop(Callback):
    """A signal to any rank ends the run after its step, a validation and the checkpoints."""

    def __init__(self) -> None:
        self.signals, self.while_training = Budget(), ExitStack()
        self.interrupted = False

    def on_train_start(self, trainer: Trainer, _: Any) -> None:
        under_nohup = [s for s in _STOP_SIGNALS if (s.name, signal.getsignal(s)) == _NOHUP]
        numbers = [number for number in _STOP_SIGNALS if number not in under_nohup]
        self.while_training.enter_context(self.signals.ending_on(*numbers))

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self.interrupted = trainer.strategy.reduce_boolean_decision(self.signals.interrupted, False)
        trainer.should_stop |= self.interrupted

    def on_train_end(self, trainer: Trainer, _: Any) -> None:
        self.while_training.close()

    def on_exception(self, trainer: Trainer, _: Any, exception: BaseException) -> None:
        self.while_training.close()
