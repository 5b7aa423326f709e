"""The terminal that progress bars share."""

from functools import cache

from rich.console import Console


@cache
def error_console() -> Console:
    """Standard error. Bars that show at the same time need one console, or they overwrite."""
    return Console(stderr=True)
