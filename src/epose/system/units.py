"""Durations, times of day and lengths as people type them in options."""

import math
import re
from datetime import timedelta
from numbers import Real

from epose.errors import InputError

_SECONDS = {
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
}
_METRES = {"": 1, "m": 1, "km": 1000, "mi": 1609.344, "ft": 0.3048}
_AMOUNT = r"(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*"


def seconds_of(value: object, what: str) -> float:
    """3h, 1h30min, 90s or a `timedelta`. A bare number is seconds, but is refused as text."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, Real) and 0 <= float(value) < math.inf:
        return float(value)
    text = str(value).strip().lower()
    parts = re.findall(_AMOUNT, text)
    if not parts or re.sub(_AMOUNT, "", text) or any(unit not in _SECONDS for _, unit in parts):
        raise InputError(f"{what}: {value!r} is not a duration with a unit, such as 3h or 15min")
    return sum(float(amount) * _SECONDS[unit] for amount, unit in parts)


def clock_of(text: str, what: str) -> float:
    """Seconds from midnight to 06:30 or 06:30:15."""
    match = re.fullmatch(r"([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?", text.strip())
    if match is None:
        raise InputError(f"{what}: {text!r} is not a time of day, such as 06:30")
    hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return 3600.0 * hours + 60 * minutes + seconds


def metres_of(text: str, what: str) -> float:
    """10km, 800m, 6mi, or a bare number of metres."""
    match = re.fullmatch(_AMOUNT, text.strip().lower())
    if match is None or match[2] not in _METRES:
        raise InputError(f"{what}: {text!r} is not a length, such as 10km, 800m or 6mi")
    return float(match[1]) * _METRES[match[2]]


def clock_text(seconds: float) -> str:
    """06:30:15. After midnight the clock starts again."""
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}:{second:02}"


def duration_text(seconds: float) -> str:
    """2 h 05 min, or 14 min."""
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"
