"""The times of orders, vehicles and sites, on one clock."""

from typing import Any

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.clock_cells import parse_moment, split_window
from epose.formats.tables.fleet_table import FleetTable
from epose.formats.tables.site_table import SiteTable
from epose.formats.tables.table import Table
from epose.formats.tables.time_columns import Clock, bounds, has_real_units, time_column
from epose.formats.tables.travel import Travel
from epose.problem.fleet_rows import DAY, FleetRow, shift_end
from epose.system.units import seconds_of

_SOURCES = "give --map, --durations or --speed"


class DayTimes:
    def __init__(
        self, orders: Table, fleet: FleetTable | None, sites: SiteTable | None, travel: Travel
    ) -> None:
        self.orders, self.sites = orders, sites
        self._own = *bounds(orders, "opens", "closes", "window"), time_column(orders, "release")
        everyone = (*self._own, *(fleet.shift if fleet else ()), *(sites.hours if sites else ()))
        columns = [column for column in everyone if column]
        limits = fleet.spans if fleet else []
        self.shift = _shift(travel.book.options.shift)
        require(travel.has_times or not self.shift, f"--shift needs travel times; {_SOURCES}")
        self.are_binding = bool(columns or limits or self.shift)
        if not travel.has_times:
            titles = [c.table.title(c.column) for c in columns] + [t.title(r) for t, r in limits]
            titles += (
                [fleet.table.title("time_cost")] if fleet and fleet.table.has("time_cost") else []
            )
            _refuse_times(list(dict.fromkeys(titles)))
        self.has_service = orders.has("service") and travel.has_times
        spans = [(orders, "service")] * self.has_service + limits + (sites.spans if sites else [])
        is_real = self.shift or travel.has_real_units or has_real_units(columns, spans)
        moments = (moment for column in columns for moment in column.moments if moment)
        dates = {moment.date for moment in moments} - {""}
        self.clock = Clock(not (is_real and travel.has_times), travel.seconds, dates)

    @property
    def has_windows(self) -> bool:
        return any(self._own[:2]) and not self.clock.is_plain

    def of_places(self, count: int, fleet: tuple[FleetRow, ...]) -> tuple[np.ndarray, list[str]]:
        """(4, places): opens, closes, release and service, with NaN for none; and a note."""
        orders, rows = self.orders, len(self.orders.rows)
        times, told = np.full((4, count), np.nan), []
        for row, seconds in enumerate(self.clock.moments(*self._own)):
            times[row, :rows] = np.nan if seconds is None else seconds
        if windows := sorted({column.column for column in self._own[:2] if column}):
            told.append(f"service starts within {orders.titles(windows)}")
        if orders.has("release"):
            told.append(f"goods are ready at {orders.title('release')}")
        if self.has_service:
            times[3, :rows], unit = self.clock.spans(orders, "service")
            told.append(f"a stop takes {orders.title('service')}{unit}")
        if self.sites:
            for row, seconds in enumerate(self.clock.moments(*self.sites.hours)):
                if seconds is not None:
                    times[row, self.sites.places] = seconds
        if not self.clock.is_plain and len(self.clock.dates) < 2:
            _move_past_midnight(times[:3], fleet)
            times[1, (times[1] == 0) & (times[0] > 0)] = DAY  # 18:00 to 0:00
        kind = "plain numbers" if self.clock.is_plain else "by the clock"
        return times, [f"Times are {kind}: {'; '.join(told)}."] * bool(told)


def _shift(given: Any) -> dict[str, Any]:
    """The fields of a `FleetRow` that --shift replaces."""
    if given is None:
        return {}
    ends = split_window(str(given)) or ()
    moments = [parse_moment(end + ":00" * end.isdigit()) for end in ends]
    times = [moment.seconds for moment in moments if moment and moment.seconds is not None]
    if len(times) < 2:
        return {"max_duration": seconds_of(given, "--shift")}
    return {"earliest": times[0], "latest": shift_end(times[0], times[1], "--shift")}


def _refuse_times(titles: list[str]) -> None:
    if titles:
        raise InputError(
            f"the times in {', '.join(titles)} need travel times; {_SOURCES}, "
            f"or leave each out as with --column 'ignore={titles[0]}'"
        )


def _move_past_midnight(times: np.ndarray, fleet: tuple[FleetRow, ...]) -> None:
    """If all work at night, 2:00 is after 22:00."""
    if not all(row.earliest < DAY < row.latest < 2 * DAY for row in fleet):
        return
    opens, closes, release = times
    evening, morning = min(row.earliest for row in fleet), max(row.latest for row in fleet) - DAY
    opens += DAY * ((opens < morning) & ~(closes >= evening))
    closes += DAY * (closes < evening)
    release += DAY * (release < morning)
