"""Times under a heading that has no role. They may be a window, so they are never passed over."""

import re

from epose.errors import require
from epose.formats.tables.clock_cells import hold_times, split_window
from epose.formats.tables.headings import SECONDS, heading
from epose.formats.tables.table import Table

_REMARK = re.compile("note|comment|remark|instruction")
_RECORD = re.compile(
    "received|receipt|creat|order(ed|date|time)|placed|enter|updat|modif|stamp|booked|invoic"
    "|export|last(?!deliver|drop|arriv|time|accept)|eingang|erfasst"
)
_OF_WINDOWS = {"tw", "window", "slot", "earliest", "latest", "deadline", "appointment", "arrival"}


def refuse_unread_times(table: Table, roles: str) -> None:
    for column in table.untitled():
        require(
            not hold_times(set(table.peek(column)) - {""}),
            f"column {column + 1} holds times, but has no heading; give it one, such as Until",
        )
    for column in table.unused():
        title = table.title(column)
        require(
            column in table.columns.get("ignore", []) or not _may_bind(title, table.peek(column)),
            f"column {title} holds times, but its heading does not say what they mean; give "
            f"--column 'ROLE={title}', where ROLE is {roles} or ignore",
        )


def refuse_unread_minutes(table: Table) -> None:
    """In a day by the clock whose stops take no time, a column of minutes may be that time."""
    for column in table.without_role():
        title = table.title(column)
        key, words, unit, _ = heading(title)
        is_span = unit in SECONDS or bool({"time", "minutes", "mins", "duration"} & set(words))
        require(
            not is_span or _RECORD.search(key) or not table.holds_numbers(column),
            f"column {title} may be how long a stop takes; give --column 'service={title}' or "
            f"--column 'ignore={title}'",
        )


def _may_bind(title: str, column: list[str]) -> bool:
    key, words, _, is_money = heading(title)
    if is_money or _REMARK.search(key):
        return False
    cells = set(column) - {""}
    if _RECORD.search(key):  # the past is a moment, and never a span
        return hold_times(cells) and any(all(split_window(cell) or [""]) for cell in cells)
    is_named_so = bool(cells and _OF_WINDOWS & set(words))
    return hold_times(cells) or (is_named_so and all(re.fullmatch(r"[\d.,]+", c) for c in cells))
