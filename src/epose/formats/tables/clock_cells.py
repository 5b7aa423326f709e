"""Times of day and lengths of time, as people write them in one cell."""

import datetime
import re
from typing import NamedTuple

from epose.formats.tables.headings import SECONDS

_DATE = r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{4}|\d\d?/\d\d?/\d\d|\d{4}/\d\d?/\d\d?"
_TIME = (
    r"(?P<hours>\d\d?)(?:(?P<mark>[:.h]) ?(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d)(?:\.\d+)?)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?|(?P<word>h|uhr))?(?P<zone>z|\+\d\d:?\d\d)?"
)
_MOMENT = re.compile(rf"(?:(?P<date>{_DATE}),?[ t]+)?{_TIME}")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_DASH = re.compile(r" ?(?:[-\u2010-\u2015/]|\.\.+|\bto\b|\buntil\b|\bbis\b) ?")
_ONLY_OPENS = re.compile(r"(?:after|from|ab|not before|>=?) ?(.+)")
_ONLY_CLOSES = re.compile(r"(?:before|by|until|till|bis|<=?) ?(.+)")
_HOUR = r"([01]?\d|2[0-4])(\.[0-5]\d)?"
_HOURS = re.compile(rf"{_HOUR} ?[-\u2013] ?{_HOUR}( ?h)?")
_CLOCK_FACE = re.compile(r"(?i)(?<![\d:])\d\d?(:[0-5]\d(?!\d)|h[0-5]\d\b| ?([ap]m|uhr)\b)")
_BESIDE_TIMES = re.compile(
    r"[aphtz]|[ap]?m|uhr|or|and|to|at|st|nd|rd|th|utc|gmt|ces?t|[ecmp][sd]t"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
)
# A column of nothing else holds times, though any one of these cells may be something else.
_IN_EVERY_ROW = (
    _HOURS,
    re.compile(r"(?i)[ap]m|morning|afternoon|evening"),
    re.compile(r"(0?[4-9]|1\d|2[0-3])\.(00|15|30|45)"),
)
_ANY_TIME = {"", "-", "\u2013", "any", "anytime", "any time", "all day", "none", "inf"}
_WORDS = {"noon": "12:00", "midday": "12:00"}
_SPAN_PART = re.compile(rf"(\d+(?:[.,]\d+)?) ?({'|'.join(sorted(SECONDS, reverse=True))}|m) ?")


class Moment(NamedTuple):
    """A time of day, or else a bare number whose meaning depends on the rest of the table."""

    seconds: float | None
    number: str = ""
    date: str = ""


def is_any_time(cell: str) -> bool:
    return cell.lower() in _ANY_TIME


def is_date(cell: str) -> bool:
    return bool(re.fullmatch(_DATE, cell))


def parse_moment(cell: str) -> Moment | None:
    text = " ".join(cell.lower().split())
    text = _WORDS.get(text, text)
    if _NUMBER.fullmatch(text):
        return Moment(None, text.replace(",", "."))
    found = _MOMENT.fullmatch(text)
    if not found:
        return None
    hours, minutes, seconds = (int(found[part] or 0) for part in ("hours", "minutes", "seconds"))
    if hours > (12 if found["half"] else 47):
        return None
    if found["half"]:
        hours = hours % 12 + 12 * (found["half"] == "p")
    return Moment(3600 * hours + 60 * minutes + seconds, date=found["date"] or "")


def split_window(cell: str) -> tuple[str, str] | None:
    """The two ends of "8-12", "before 10:00" and the like. An open end is blank."""
    text = " ".join(cell.lower().split()).strip("[]()")
    if is_any_time(text):
        return "", ""
    for dash in _DASH.finditer(text):  # dates hold dashes too
        ends = text[: dash.start()].removeprefix("from "), text[dash.end() :]
        if all(not end or parse_moment(end) for end in ends) and not is_date(text):
            return _with_shared_half(*ends)
    if (found := _ONLY_OPENS.fullmatch(text)) and parse_moment(found[1]):
        return found[1], ""
    if (found := _ONLY_CLOSES.fullmatch(text)) and parse_moment(found[1]):
        return "", found[1]
    return None


def _with_shared_half(first: str, last: str) -> tuple[str, str]:
    """In "1-4pm" both ends are in the afternoon, but not in "9-4pm"."""
    if "p" in last and "m" not in first:
        early, late = parse_moment(f"{first}pm"), parse_moment(last)
        if early and late and (early.seconds or 0) <= (late.seconds or 0):
            return f"{first}pm", last
    return first, last


def shows_a_time(cell: str) -> bool:
    """Whether a cell is evidently a time of day or a window, whatever its heading."""
    if len(cell) > 60 or not _CLOCK_FACE.search(cell):
        return False
    words = re.findall(r"[^\W\d_]+", cell.lower())
    return bool(split_window(cell)) or all(map(_BESIDE_TIMES.fullmatch, words))


def hold_times(cells: set[str]) -> bool:
    """A single 8-12 may be a house number, but not a whole column of such."""
    if any(map(shows_a_time, cells)):
        return True
    says_little = all(is_any_time(cell) or re.fullmatch(r"\d+\.00", cell) for cell in cells)
    return not says_little and any(
        all(form.fullmatch(cell) or is_any_time(cell) for cell in cells) for form in _IN_EVERY_ROW
    )


def day_number(date: str) -> int | None:
    """None where the order of day and month is in doubt."""
    parts = [int(part) for part in re.split("[-./]", date)]
    if parts[0] < 1000 and "." not in date:
        return None
    try:
        return datetime.date(*(parts if parts[0] >= 1000 else parts[::-1])).toordinal()
    except ValueError:
        return None


def parse_span(cell: str) -> float | None:
    """The seconds in "0:15", "1h30", "1 h 30 min" or "90 s". None for a bare number."""
    text = cell.lower()
    if found := re.fullmatch(r"(\d+)[:h]([0-5]\d)(?::([0-5]\d))?", text):
        return 3600 * int(found[1]) + 60 * int(found[2]) + int(found[3] or 0)
    if not text or _SPAN_PART.sub("", text):
        return None
    parts = _SPAN_PART.findall(text)
    return sum(float(number.replace(",", ".")) * SECONDS.get(unit, 60) for number, unit in parts)
