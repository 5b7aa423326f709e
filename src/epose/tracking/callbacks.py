"""Callbacks that keep, store and draw a run's records. None of them needs a Trainer."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from epose.system.files import write_text

# Named figures from one moment of a run. All have "step"; most have "seconds" and "progress".
Record = dict[str, float]


class Callback:
    """Observes one run. Override what you need."""

    def on_start(self) -> None: ...

    def on_record(self, record: Record) -> None: ...

    def on_failure(self) -> None:
        """The run has crashed. `on_end` follows."""

    def on_end(self) -> None: ...


class Tracker:
    """Feeds several callbacks, and ends them however the run ends."""

    def __init__(self, callbacks: Iterable[Callback] = ()) -> None:
        self.callbacks = list(callbacks)

    def start(self) -> None:
        for callback in self.callbacks:
            callback.on_start()

    def record(self, record: Record) -> None:
        for callback in self.callbacks:
            callback.on_record(record)

    def end(self, failed: bool = False) -> None:
        with ExitStack() as ending:  # one that cannot end must not keep the others open
            for callback in reversed(self.callbacks):
                ending.callback(callback.on_end)
                if failed:
                    ending.callback(callback.on_failure)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        self.end(failed=kind is not None)


class History(Callback):
    """Keeps the records, after any `earlier` ones of a resumed run."""

    def __init__(self, earlier: Iterable[Record] = ()) -> None:
        self.records = list(earlier)

    def on_record(self, record: Record) -> None:
        self.records.append(record)


class CsvLog(History):
    """One row per record, on disk as soon as it arrives."""

    def __init__(self, path: Path, earlier: Iterable[Record] = ()) -> None:
        super().__init__(earlier)
        self.path = path
        self.columns: list[str] = []

    def on_record(self, record: Record) -> None:
        super().on_record(record)
        if record.keys() <= set(self.columns):
            with self.path.open("a", newline="") as file:
                csv.DictWriter(file, self.columns).writerow(record)
            return
        self.columns = list(dict.fromkeys(key for row in self.records for key in row))
        table = io.StringIO()
        writer = csv.DictWriter(table, self.columns)
        writer.writeheader()
        writer.writerows(self.records)
        write_text(self.path, table.getvalue())

    @staticmethod
    def read(path: Path) -> list[Record]:
        with path.open(newline="") as file:
            rows = list(csv.DictReader(file))
        return [{key: float(cell) for key, cell in row.items() if cell} for row in rows]


class ConvergencePlot(History):
    """Draws the named series against `x` when the run ends."""

    def __init__(
        self,
        path: Path,
        series: Sequence[str] = ("cost", "best", "train_length", "val_length"),
        x: str = "seconds",
        y_label: str = "cost",
        title: str = "",
        earlier: Iterable[Record] = (),
    ) -> None:
        super().__init__(earlier)
        self.path, self.series, self.x, self.y_label, self.title = path, series, x, y_label, title

    def on_end(self) -> None:
        from epose.plots.curves import plot_curves

        curves = {
            name: [(r[self.x], r[name]) for r in self.records if name in r and self.x in r]
            for name in self.series
        }
        plot_curves(self.path, curves, self.x, self.y_label, self.title)


class WandbLog(Callback):
    """Logs to Weights & Biases; offline unless there is a key or WANDB_MODE says otherwise.

    With `resume`, it continues the latest W&B run in `folder`.
    """

    def __init__(
        self, folder: Path, name: str, config: dict[str, Any] | None = None, resume: bool = False
    ) -> None:
        self.folder, self.name, self.config, self.resume = folder, name, config, resume
        self.exit_code = 0

    def on_start(self) -> None:
        import wandb

        # W&B reads the variable once per process, so a later change has to be passed on.
        mode: Any = os.environ.get("WANDB_MODE")
        if not mode:
            mode = wandb.setup().settings.mode
            if mode == "online" and not wandb.login(prompt=False, verify=False):
                mode = "offline"
        logs = self.folder.glob("wandb/*run-*/run-*.wandb") if self.resume else ()
        earlier = max(logs, key=os.path.getmtime, default=None)
        self.run = wandb.init(
            id=earlier.stem.removeprefix("run-") if earlier else None,
            resume="allow" if earlier and mode == "online" else None,
            project=os.environ.get("WANDB_PROJECT", "epose"),
            name=self.name,
            dir=self.folder.resolve(),
            config=self.config,
            mode=mode,
            reinit="create_new",
        )
        self.run.define_metric("*", step_metric="step")

    def on_record(self, record: Record) -> None:
        self.run.log(record)

    def on_failure(self) -> None:
        self.exit_code = 1

    def on_end(self) -> None:
        self.run.finish(self.exit_code)
