"""Columns of times. What a bare number means follows from all of a table's times together."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables import clock_cells
from epose.formats.tables.cells import parse_numbers
from epose.formats.tables.clock_cells import Moment
from epose.formats.tables.headings import SECONDS
from epose.formats.tables.table import Table
from epose.problem.fleet_rows import DAY

_LONGEST_USUAL = {60: 120, 3600: 24}  # a median above this casts doubt on the usual unit
_LONGEST_CALL = 5 * 3600  # 5:00 is more likely five minutes, or five o'clock
_DAYS_TO_2009 = 40_000  # as spreadsheets count them
TIME_UNITS: dict[float, str] = {1: "seconds", 60: "minutes", 3600: "hours"}


class TimeColumn(NamedTuple):
    """One time for each row. A column of windows gives two of these."""

    table: Table
    column: int
    moments: list[Moment | None]  # None for no bound

    @classmethod
    def of(cls, table: Table, column: int, cells: list[str]) -> "TimeColumn":
        parsed = {cell: clock_cells.parse_moment(cell) for cell in set(cells)}
        for row, cell in enumerate(cells):
            if parsed[cell] is None and not clock_cells.is_any_time(cell):
                raise _unreadable(table, column, row, "a time such as 8:00")
        return cls(table, column, [parsed[cell] for cell in cells])

    @property
    def unit(self) -> float | None:
        return SECONDS.get(self.table.unit(self.column))

    @property
    def numbers(self) -> set[str]:
        return {moment.number for moment in self.moments if moment and moment.number}


Bounds = tuple[TimeColumn | None, TimeColumn | None]


def time_column(table: Table, role: str) -> TimeColumn | None:
    if not table.has(role):
        return None
    return TimeColumn.of(table, table.column(role), table.text(role))


def bounds(table: Table, first: str, last: str, both: str) -> Bounds:
    """A window's two ends, from a column for each or from one for both."""
    if not table.has(both):
        return time_column(table, first), time_column(table, last)
    if other := table.first_of(first, last):
        raise table.ambiguity(both, [table.column(both), table.column(other)])
    column, cells = table.column(both), table.text(both)
    split = {cell: clock_cells.split_window(cell) for cell in set(cells)}
    pairs = []
    for row, cell in enumerate(cells):
        if (pair := split[cell]) is None:
            raise _unreadable(table, column, row, "one window such as 8:00-12:00, or 'by 10:00'")
        pairs.append(pair)
    opens, closes = (TimeColumn.of(table, column, [pair[end] for pair in pairs]) for end in (0, 1))
    return opens, closes


def adopt_bare_bounds(table: Table, **roles: str) -> None:
    """Columns called only From and To, or Start and End, are a window if they hold times."""
    for bare, role in roles.items():
        cells = set(table.peek(bare)) if len(table.columns.get(bare, ())) == 1 else set()
        times = [cell for cell in cells if cell[:1] == "#" or clock_cells.parse_moment(cell)]
        if times and 2 * len(times) >= len(cells - {""}) and not table.has(role):
            table.columns[role] = table.columns.pop(bare)


def _unreadable(table: Table, column: int, row: int, expected: str) -> InputError:
    cell = table.peek(column)[row]
    aside = " (Excel makes a date of 8-12)" if re.match(r"\d{4}-\d\d-\d\d( 00:00)?$", cell) else ""
    return InputError(
        f"{table.locate(column, row)}: {cell[:40]!r} is not {expected}{aside}; correct it, or give "
        f"--column 'ignore={table.title(column)}'"
    )


@dataclass
class Clock:
    """Turns the times of all tables into seconds from the first midnight, unless `is_plain`."""

    is_plain: bool = False  # times are numbers in a unit of the user's own
    travel_unit: float | None = None  # that a matrix of durations states
    dates: set[str] = field(default_factory=set)

    def moments(self, *columns: TimeColumn | None) -> list[np.ndarray | None]:
        """NaN where there is no bound. The columns belong to one table."""
        present = [column for column in columns if column]
        return [column and self._seconds(column, present) for column in columns]

    def _seconds(self, own: TimeColumn, together: list[TimeColumn]) -> np.ndarray:
        values: dict[Moment | None, float] = {None: np.nan}
        numbers = {number for column in together for number in column.numbers}
        style = self._style(own, numbers) if own.numbers else ""
        for row, moment in enumerate(own.moments):
            if moment is not None and moment not in values:
                if moment.seconds is None:
                    values[moment] = _bare_seconds(moment.number, style)
                else:
                    values[moment] = moment.seconds + DAY * self._day(moment.date, own, row)
        return np.array([values[moment] for moment in own.moments])

    def _day(self, date: str, own: TimeColumn, row: int) -> int:
        if not date or len(self.dates) < 2:
            return 0
        days = [clock_cells.day_number(other) or 0 for other in (date, *self.dates)]
        require(
            all(days),
            f"{own.table.locate(own.column, row)}: the times fall on several days, and dates such "
            f"as {date} may have the day or the month first; write them as 2030-01-31",
        )
        return days[0] - min(days)

    def _style(self, own: TimeColumn, numbers: set[str]) -> str | float:
        """How bare numbers are meant: as "8.30", as "0830", or with the seconds in their unit."""
        values = np.array([float(number) for number in numbers])
        if self.is_plain or own.unit in (1, 60):
            return 1 if self.is_plain else float(own.unit or 0)
        if values.max() <= 1 and own.unit is None and (values % 1).any():
            return DAY  # Excel's times, without their format
        if (
            values.max() < 13
            and own.unit is None
            and (early := values[(values >= 1) & (values < 4)]).size
        ):
            raise InputError(
                f"column {own.table.title(own.column)}: {early.min():g} may be at night or in the "
                "afternoon; write times as 2pm or 14:00, or as 02:00"
            )
        if values.max() <= 24 or own.unit:
            return self._style_of_hours(own, numbers)
        is_military = ((values % 100 < 60) & (values <= 2400) & (values % 1 == 0)).all()
        if is_military and any(re.fullmatch(r"0\d{3}", number) for number in numbers):
            return "0830"
        require(
            not (values.min() > _DAYS_TO_2009 and np.ptp(values) < 31 and (values % 1).any()),
            f"column {own.table.title(own.column)}: {values.max()} is how a spreadsheet stores a "
            "date and a time; format the column as times, and save it again",
        )
        if values[values > 0].min() > 2 * DAY / 60 and values.max() <= 2 * DAY:
            return 1  # too large for minutes
        if self.travel_unit and not (is_military and values[values > 0].min() >= 400):
            return self.travel_unit
        title = own.table.title(own.column)
        raise InputError(
            f"column {title}: {values.max():g} is not a time of day; write times as 8:00, or put "
            f"their unit in the heading, as in '{title} (min)' for minutes from midnight"
        )

    def _style_of_hours(self, own: TimeColumn, numbers: set[str]) -> str | float:
        """A spreadsheet shows 8.30 as 8.3, and half past eight may be 8.5 as well."""
        fractions = {number.partition(".")[2] for number in numbers} - {"", "0"}
        if any(len(digits) > 2 or digits[0] > "5" for digits in fractions):
            require(
                not fractions & {"3", "30", "15", "45"} or own.unit,
                f"column {own.table.title(own.column)} mixes hours such as 8.75 with times such as "
                "8.30; write times as 8:30",
            )
            return 3600
        if fractions & {"3", "30", "15", "45"} or fractions.isdisjoint({"5", "50", "25"}):
            return "8.30"
        if own.unit:
            return 3600
        doubtful = min(n for n in numbers if n.partition(".")[2] in ("5", "50", "25"))
        hours, digits = doubtful.split(".")
        raise InputError(
            f"column {own.table.title(own.column)}: {doubtful} may mean {hours}:{digits:0<2} or "
            f"{hours}:{round(float(doubtful) % 1 * 60)}; write times with a colon"
        )

    def spans(self, table: Table, role: str, usual: int = 60) -> tuple[np.ndarray, str]:
        """Lengths of time with NaN for a blank, and their unit in words."""
        cells, stated = table.text(role), SECONDS.get(table.unit(role))
        parsed = {cell: clock_cells.parse_span(cell) for cell in set(cells)}
        bare = [cell if cell and parsed[cell] is None else "nan" for cell in cells]
        numbers = parse_numbers(
            bare, lambda row: table.locate(role, row), table.sheet.delimiter, None, "quantities"
        )
        for row in np.flatnonzero(numbers < 0)[:1].tolist():
            raise InputError(f"{table.locate(role, row)}: a time cannot be negative")
        filled, title = numbers[numbers > 0], table.title(role)
        is_usual = not len(filled) or 1 <= np.median(filled) <= _LONGEST_USUAL[usual]
        unit = 1 if self.is_plain else stated or (usual if is_usual else self.travel_unit)
        if unit is None:
            raise InputError(
                f"column {title} has no unit; put one in its heading, as in '{title} (min)', "
                f"'{title} (h)' or '{title} (s)'"
            )
        spans = np.array([np.nan if parsed[cell] is None else parsed[cell] for cell in cells])
        faces = [parsed[cell] or 0 for cell in cells if cell.count(":") and parsed[cell]]
        longest = 3600 if stated in (1, 60) else _LONGEST_CALL
        if faces and usual == 60 and stated != 3600 and np.median(faces) >= longest:
            row = int(np.nanargmax(spans))
            raise InputError(
                f"{table.locate(role, row)}: {cells[row]} may be hours, minutes or a time of day; "
                f"write lengths of time as 10 min or 10 h, or give --column 'opens={title}'"
            )
        words = "" if self.is_plain or not len(filled) else f", in {TIME_UNITS[unit]}"
        return np.where(np.isnan(spans), numbers * unit, spans), words


def _bare_seconds(number: str, style: str | float) -> float:
    if style == "8.30":
        hours, _, minutes = number.partition(".")
        return 3600 * int(hours) + 60 * int(minutes.ljust(2, "0"))
    if style == "0830":
        return 3600 * (float(number) // 100) + 60 * (float(number) % 100)
    return round(float(number) * float(style), 0 if style == DAY else 9)


def has_real_units(columns: list[TimeColumn], spans: list[tuple[Table, str]]) -> bool:
    """Whether the times are evidently those of a clock: by a heading, or by the look of a cell."""
    if any(table.unit(role) in SECONDS for table, role in spans) or any(c.unit for c in columns):
        return True
    if any(clock_cells.parse_span(cell) for table, role in spans for cell in set(table.peek(role))):
        return True
    if any(moment and not moment.number for column in columns for moment in column.moments):
        return True
    numbers = [float(number) for column in columns for number in column.numbers]
    return bool(numbers) and min(numbers) >= 4 and max(numbers) <= 24
