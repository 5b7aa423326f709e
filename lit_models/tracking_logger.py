"""The callbacks of `epose.tracking` as a Lightning logger."""

from collections.abc import Iterable, Mapping
from typing import Any

from lightning.pytorch.loggers import Logger
from lightning.pytorch.utilities import rank_zero_only

from epose.tracking import Callback, Tracker


class TrackingLogger(Logger):
    """Passes on whatever is logged. `Trainer(log_every_n_steps=1)` gives a record per step."""

    def __init__(self, callbacks: Iterable[Callback]) -> None:
        super().__init__()
        self.tracker, self.is_running = Tracker(callbacks), False

    @property
    def name(self) -> str:
        return ""

    @property
    def version(self) -> str:
        return ""

    @rank_zero_only
    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        self._start()

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self._start()
        # Lightning logs in single precision, whose further digits are noise.
        figures = {
            name: float(f"{value:.8g}") for name, value in metrics.items() if name != "epoch"
        }
        self.tracker.record({"step": step or 0, **figures})

    @rank_zero_only
    def finalize(self, status: str) -> None:
        if self.is_running:
            self.is_running = False
            self.tracker.end(failed=status == "failed")

    def _start(self) -> None:
        if not self.is_running:
            self.tracker.start()
            self.is_running = True
