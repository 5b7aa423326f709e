"""One message and one exit status for whatever ends a command."""

import contextlib
import os
import re
import sys
from typing import Any, TextIO

from typer.core import TyperGroup

from epose.errors import InputError
from epose.system.text import printable

_NO_MEMORY = re.compile("can't allocate memory|out of memory|can't start new thread|bad_alloc")
_TORCH_WRITE_FAILED = re.compile("file write failed|unexpected pos")


class MachineFaults(TyperGroup):
    """A full disk, a lack of memory or a closed pipe is no bug, so it gets no traceback."""

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                flush_output()
        except (MemoryError, OSError, RuntimeError) as error:
            if message := _explained(error):
                raise InputError(message) from None
            raise


def _explained(error: Exception) -> str:
    if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
        return "there is not enough memory; use a smaller input or batch, or fewer threads or jobs"
    if isinstance(error, BrokenPipeError):
        return "the output was closed before all of it was printed"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return "a file could not be written; is the disk full?" * bool(
        _TORCH_WRITE_FAILED.search(str(error))
    )


def flush_output() -> None:
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        _discard(sys.stdout)
        raise


def tell(*lines: object) -> None:
    """To standard error. If nobody reads that, the work goes on."""
    try:
        for line in lines:
            print(printable(line), file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Or else Python would try the stream again as it exits, and report that too."""
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
