"""The errors that epose raises on purpose. Each carries one message meant for the user."""

from collections.abc import Sequence
from typing import Any


class EposeError(Exception):
    """Base of every deliberate error."""

    exit_status = 1


class InputError(EposeError, ValueError):
    """A file, array or setting that cannot be used."""

    exit_status = 2


class InvalidSolution(EposeError):
    """A solution that breaks a rule of its instance.

    `faults` has a line for each broken rule. `solution` is re-costed and timed, where possible.
    """

    def __init__(self, message: str, faults: Sequence[str] = (), solution: Any = None) -> None:
        super().__init__(message)
        self.faults, self.solution = list(faults) or [message], solution


class NoSolutionFound(EposeError):
    """Something required could not be served. `result` holds the best partial plan, if any."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


def require(condition: object, message: str) -> None:
    """Raise `InputError(message)` unless the condition holds."""
    if not condition:
        raise InputError(message)


def require_choice(key: str, value: object, choices: tuple[str, ...]) -> None:
    require(value in choices, f"{key}={value}: choose from {', '.join(choices)}")


def require_ranges(settings: object, group: str, **ranges: tuple[float, float | None]) -> None:
    """Each named setting lies between its bounds, or is None."""
    for name, (low, high) in ranges.items():
        value = getattr(settings, name)
        require(
            value is None or low <= value <= (1e18 if high is None else high),
            f"{group}{name}={value} must be "
            + (f"at least {low:g}" if high is None else f"between {low:g} and {high:g}"),
        )
