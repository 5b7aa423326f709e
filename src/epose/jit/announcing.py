"""Telling the user how far the compiling has come. Loading from the cache says nothing."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from numba.core import event

from epose.jit.disk_cache import can_cache
from epose.system.garbage import no_garbage_collection

_FUNCTIONS_PER_LINE = 40  # of a log


@contextmanager
def announcing_compilation(part: str = "the solver", functions: int = 1) -> Iterator[None]:
    """Show on standard error what is compiled inside: a `part` of about so many `functions`."""
    endings = ExitStack()
    with endings, event.install_listener("numba:compile", _Announcer(part, functions, endings)):
        yield


class _Announcer(event.Listener):
    def __init__(self, part: str, expected: int, endings: ExitStack) -> None:
        self.part, self.expected, self.endings = part, expected, endings
        self.compiled: set[Any] = set()
        self.bar: Any = None

    def on_start(self, _: event.Event) -> None:
        if self.bar is not None:
            return
        from rich.progress import BarColumn, Progress, TimeElapsedColumn

        from epose.system.console import error_console

        note = "This happens only once."
        if not can_cache():
            note = "Set NUMBA_CACHE_DIR to a writable folder, or every run will."
        print(f"Compiling {self.part}. {note}", file=sys.stderr, flush=True)
        console, self.started = error_console(), time.perf_counter()
        columns = "compiling", BarColumn(bar_width=10), "{task.description}", TimeElapsedColumn()
        self.bar = Progress(*columns, console=console, transient=True, refresh_per_second=2)
        self.task = self.bar.add_task("", total=self.expected)
        if console.is_terminal:
            self.endings.enter_context(self.bar)
        self.endings.enter_context(no_garbage_collection())

    def on_end(self, ended: event.Event) -> None:
        function = ended.data["dispatcher"].py_func
        if function in self.compiled or not function.__module__.startswith("epose."):
            return
        self.compiled.add(function)
        done = len(self.compiled)
        total = max(self.expected, done + 1)
        count = f"{done} of about {total} functions"
        self.bar.update(self.task, completed=done, total=total, description=count)
        if done % _FUNCTIONS_PER_LINE == 0 and not self.bar.live.is_started:
            seconds = time.perf_counter() - self.started
            print(f"Compiled {count} in {seconds:.0f} s.", file=sys.stderr, flush=True)
