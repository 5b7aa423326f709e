"""The errors that epose raises on purpose. Each carries one message meant for the user."""


class EposeError(Exception):
    """Base of every deliberate error."""

    exit_status = 1


class InputError(EposeError, ValueError):
    """A file, array or setting that cannot be used."""

    exit_status = 2


class InvalidSolution(EposeError):
    """A solution that breaks a rule of its instance."""


class NoSolutionFound(EposeError):
    """The search ended without meeting the fleet or route-length limit."""


def require(condition: object, message: str) -> None:
    """Raise `InputError(message)` unless the condition holds."""
    if not condition:
        raise InputError(message)
