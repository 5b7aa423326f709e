"""Ending a command in good order when the system asks it to."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from typing import Any

_GRACE_SECONDS = 10


@contextlib.contextmanager
def ending_as_on_ctrl_c() -> Iterator[None]:
    """Inside, SIGTERM and SIGHUP do what Ctrl-C would, to this process and to its children."""
    children: list[Any] = []

    def forward(_: int, frame: Any) -> None:
        children.extend(_ask_children_to_end())
        # A job in the background ignores SIGINT itself, and must still end on these.
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # Under nohup, SIGHUP stays ignored.
    ours = [number for number in numbers if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in ours:
        signal.signal(number, forward)
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)
        if children:
            _make_sure_of_the_end(children)


def _ask_children_to_end() -> list[Any]:
    """Those that a terminal would reach: the descendants in this process group."""
    import psutil

    asked = []
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error, OSError):
            is_in_group = not hasattr(os, "getpgid") or os.getpgid(child.pid) == os.getpgid(0)
            # A resource tracker cleans up after this process, and ends with it.
            if is_in_group and "resource_tracker" not in " ".join(child.cmdline()):
                if child.ppid() == os.getpid():
                    child.terminate()
                asked.append(child)
    return asked


def _make_sure_of_the_end(children: list[Any]) -> None:
    import psutil

    for child in psutil.wait_procs(children, timeout=_GRACE_SECONDS)[1]:
        with contextlib.suppress(psutil.Error):
            child.kill()
