"""A table of vehicles."""

import math
import re
from collections.abc import Collection
from typing import Any

import numpy as np

from epose.errors import InputError, require
from epose.formats.phrases import counted
from epose.formats.tables import clock_cells
from epose.formats.tables.cells import parse_words
from epose.formats.tables.headings import METRES, SECONDS, heading, load_kind
from epose.formats.tables.order_terms import read_skills
from epose.formats.tables.table import Table
from epose.formats.tables.time_columns import Clock, bounds
from epose.formats.tables.unread_times import refuse_unread_times
from epose.problem.fleet_rows import MAX_STOPS_LIMIT, FleetRow, Limit, Place, shift_end

_OPEN_END = ("open", "none", "any", "anywhere", "last stop", "no return", "-")
_IN_SERVICE = {"", "ok", "active", "available", "ready", "in service", "in use", "yes"}
_OFF_THE_ROAD = re.compile(
    r"workshop|repair|maintenance|broken|sold|retired|inactive|unavailable|not available"
    r"|out of (service|order)|off (the )?road|^(no|off|vor)$"
)
_COSTS = ("fixed_cost", "distance_cost", "time_cost")


class FleetTable:
    """Its times are parsed first, since they help to decide what all times mean."""

    def __init__(self, table: Table, kinds_of_load: Collection[str] = ()) -> None:
        """A column that names one of `kinds_of_load`, such as crates, is a capacity too."""
        self.table, self._has_free_driving = table, False
        if table.has("available"):
            role = "available" if table.holds_flags("available") else "count"
            table.columns.setdefault(role, table.columns["available"])
            if role == "available":
                table.leave_out(~table.flags("available", blank=True), "not available")
        if table.has("status"):
            self._leave_out_by_status()
        for column in table.without_role():
            if load_kind(table.title(column)).name in set(kinds_of_load) - {""}:
                table.columns.setdefault("capacity", []).append(column)
        self._settle_doubtful_columns()
        self.shift = bounds(table, "shift_start", "shift_end", "shift")
        self.spans = [(table, "max_duration")] * table.has("max_duration")

    def _leave_out_by_status(self) -> None:
        table = self.table
        states = [cell.lower() for cell in table.text("status")]
        for row, state in enumerate(states):
            require(
                state in _IN_SERVICE or _OFF_THE_ROAD.search(state),
                f"{table.locate('status', row)}: write available or unavailable, not "
                f"{state[:40]!r}, or give --column 'ignore={table.title('status')}'",
            )
        table.leave_out([state not in _IN_SERVICE for state in states], "not available")

    def _settle_doubtful_columns(self) -> None:
        table = self.table
        for place, time in (("start", "shift_start"), ("end", "shift_end")):
            for column in table.columns.get(place, [])[:]:
                if not table.has(time) and self._is_a_time(column, place):
                    table.columns[time] = [column]
                    table.drop_role(place, column)
        if table.has("shift") and not any(
            map(clock_cells.split_window, filter(None, table.peek("shift")))
        ):
            table.columns.setdefault("max_duration", []).extend(table.columns.pop("shift"))
        names = table.columns.get("vehicle", [])
        for column in names[:] if len(names) > 1 and not table.has("count") else ():
            cells = table.peek(column)
            is_numbering = len(cells) > 1 and cells == [str(k + 1) for k in range(len(cells))]
            if heading(table.title(column)).key in ("number", "no", "num") and not is_numbering:
                title = table.title(column)
                raise InputError(
                    f"column {title} may count or name the vehicles; give "
                    f"--column 'count={title}' or --column 'ignore={title}'"
                )

    def _is_a_time(self, column: int, role: str) -> bool:
        """Start and End may hold times or places, and 1 is more likely a depot than a time."""
        table, title = self.table, self.table.title(column)
        cells = set(table.peek(column)) - {""}
        is_bare = heading(title).key in ("start", "starts", "end", "ends", "finish")
        if not is_bare or table.is_chosen(column):
            return False
        require(
            not any(cell.isdigit() and int(cell) < 4 for cell in cells),
            f"column {title} may hold times or places; give --column 'shift_{role}={title}' "
            f"or --column '{role}={title}'",
        )
        return any(map(clock_cells.parse_moment, cells))

    def rows(self, clock: Clock, in_metres: bool = True) -> tuple[FleetRow, ...]:
        table = self.table
        columns: dict[str, Any] = {
            "line": [row.line for row in table.rows],
            "name": table.text_or_blank("vehicle"),
            "driver": table.text_or_blank("driver"),
            "count": self._counts(),
            "limits": self._limits(),
            "start": self._places("start"),
            "skills": read_skills(table, "skills"),
            **self._ends(),
            **self._times(clock),
            **self._costs(clock, in_metres),
        }
        if table.has("max_length"):
            columns["max_length"] = table.amounts("max_length", math.inf) * self._metres(
                "max_length", in_metres
            )
        if table.has("reloads"):
            columns["reloads"] = list(map(_reloads, table.text("reloads")))
            columns["reloads_at_start"] = [names is None for names in columns["reloads"]]
        refuse_unread_times(table, "shift_start, shift_end, shift")
        lists = [v.tolist() if isinstance(v, np.ndarray) else v for v in columns.values()]
        rows = [
            FleetRow(**dict(zip(columns, row, strict=True))) for row in zip(*lists, strict=True)
        ]
        require(any(row.count for row in rows), "the count of every vehicle is 0")
        return tuple(row for row in rows if row.count)

    def _counts(self) -> list[int]:
        counts = self.table.amounts("count", 1)
        for row in np.flatnonzero((counts > 1e6) | (counts != counts.round()))[:1].tolist():
            raise InputError(f"{self.table.locate('count', row)} must be a whole number")
        return counts.astype(int).tolist()

    def _limits(self) -> list[tuple[Limit, ...]]:
        table = self.table
        headers = {column: table.title(column) for column in table.columns.get("capacity", [])}
        if table.has("max_stops"):
            headers[table.column("max_stops")] = MAX_STOPS_LIMIT
        amounts = {c: self._capacities(c).tolist() for c in sorted(headers) if any(table.peek(c))}
        return [
            tuple(Limit(headers[column], values[row]) for column, values in amounts.items())
            for row in range(len(table.rows))
        ]

    def _capacities(self, column: int) -> np.ndarray:
        """A blank may mean that a vehicle takes none of a load, or any amount."""
        table = self.table
        blank = math.inf if column in table.columns.get("max_stops", []) else math.nan
        amounts = table.amounts(column, blank)
        for row in np.flatnonzero(np.isnan(amounts))[:1].tolist():
            raise InputError(
                f"{table.locate(column, row)} has no number; write 0 for none, or inf for no limit"
            )
        return amounts

    def _places(self, role: str) -> list[Place | None]:
        table = self.table
        places: list[Place | None] = [cell or None for cell in table.text_or_blank(role)]
        if table.first_of(f"{role}_lat", f"{role}_lon"):
            lats, lons = (table.numbers(f"{role}_{axis}", np.nan) for axis in ("lat", "lon"))
            for row, point in enumerate(zip(lats.tolist(), lons.tolist(), strict=True)):
                blanks = np.isnan(point).sum()
                require(blanks != 1, f"line {table.line_of(row)}: the {role} needs lat and lon")
                places[row] = places[row] if blanks else point
        return places

    def _ends(self) -> dict[str, list]:
        table, ends = self.table, self._places("end")
        is_open = np.array([str(end).lower() in _OPEN_END and end is not None for end in ends])
        if table.has("returns"):
            is_open |= ~table.flags("returns", blank=True)
        pairs = zip(ends, is_open, strict=True)
        return {"end": [None if o else end for end, o in pairs], "open_end": is_open.tolist()}

    def _times(self, clock: Clock) -> dict[str, np.ndarray]:
        earliest, latest = clock.moments(*self.shift)
        times = {}
        if earliest is not None:
            times["earliest"] = np.nan_to_num(earliest)
        if latest is not None:
            if earliest is not None and not clock.is_plain:
                for row in np.flatnonzero(latest < earliest).tolist():
                    line = f"line {self.table.line_of(row)}"
                    latest[row] = shift_end(earliest[row], latest[row], line)
            times["latest"] = np.where(np.isnan(latest), math.inf, latest)
        if self.table.has("max_duration"):
            longest, _ = clock.spans(self.table, "max_duration", usual=3600)
            times["max_duration"] = np.where(np.isnan(longest), math.inf, longest)
        return times

    def _costs(self, clock: Clock, in_metres: bool) -> dict[str, np.ndarray]:
        """Beside money, a missing rate for distance is 1 per kilometre."""
        table = self.table
        if not table.first_of(*_COSTS):
            return {}
        costs = {role: table.amounts(role, 0) for role in _COSTS}
        if table.has("distance_cost"):
            costs["distance_cost"] /= self._metres("distance_cost", in_metres)
        is_free = (costs["distance_cost"] == 0) & (costs["time_cost"] == 0)
        costs["distance_cost"][is_free] = 1e-3 if in_metres else 1
        self._has_free_driving = bool(is_free.any())
        if table.has("time_cost") and not clock.is_plain:
            costs["time_cost"] /= SECONDS.get(table.unit("time_cost"), 3600)
        return costs

    def _metres(self, role: str, in_metres: bool) -> float:
        title, size = self.table.title(role), METRES.get(self.table.unit(role))
        require(size or not in_metres, f"column {title} has no unit; call it '{title} (km)'")
        require(
            in_metres or not size,
            f"column {title} has a unit, but the distances have none; put theirs in a heading too",
        )
        return size or 1

    def told(self, rows: tuple[FleetRow, ...]) -> str:
        table, count = self.table, sum(row.count for row in rows)
        roles = {
            "shifts": ("shift", "shift_start", "shift_end"),
            "limits": ("capacity", "max_stops", "max_duration", "max_length"),
            "costs": _COSTS,
            "places": ("start", "start_lat", "start_lon", "end", "end_lat", "end_lon", "returns"),
            "skills": ("skills", "ticked_skill"),
            "reloads": ("reloads",),
        }
        parts = [counted(count, "vehicle")]
        for what, names in roles.items():
            if columns := [c for name in names for c in table.columns.get(name, [])]:
                parts.append(f"{what} in {table.titles(sorted(columns))}")
        if self._has_free_driving:
            parts.append("with no rate given, driving costs 1 per km or unit of distance")
        return "; ".join(parts)


def _reloads(cell: str) -> tuple[str, ...] | None:
    if cell.lower() in ("yes", "y", "x", "true", "all", "any"):
        return None
    return () if cell.lower() in ("no", "n", "false", "none") else tuple(sorted(parse_words(cell)))
