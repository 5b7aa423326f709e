"""Live progress on the terminal."""

from collections.abc import Sequence

from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Column

from epose.system.console import error_console
from epose.tracking.callbacks import Callback, Record


class ProgressBar(Callback):
    """A bar on standard error with the latest value of each `shown` figure."""

    def __init__(
        self, label: str, shown: Sequence[str] = ("best", "val_length"), digits: int = 9
    ) -> None:
        self.label, self.shown, self.digits = label, shown, digits
        self.latest: Record = {}

    def on_start(self) -> None:
        console = error_console()
        self.bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=10),
            TaskProgressColumn(),
            TimeRemainingColumn(compact=True),
            TextColumn("left"),
            # On a narrow terminal, only the last figures are cut off.
            TextColumn(
                "{task.fields[figures]}", markup=False, table_column=Column(ratio=1, no_wrap=True)
            ),
            expand=True,
            console=console,
            refresh_per_second=4,
            transient=True,
            disable=not console.is_terminal,
        )
        self.task = self.bar.add_task(self.label, total=1.0, figures="")
        self.bar.start()

    def on_record(self, record: Record) -> None:
        self.latest |= record
        figures = "  ".join(
            f"{name} {self.latest[name]:.{12 if name == 'step' else self.digits}g}"
            for name in self.shown
            if name in self.latest
        )
        self.bar.update(self.task, completed=record.get("progress"), figures=figures)

    def on_end(self) -> None:
        self.bar.stop()
