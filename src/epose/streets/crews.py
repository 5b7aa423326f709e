"""Shifts, speeds, refills, due times and fleets on a map, as an instance's rules."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from epose.errors import require
from epose.problem.fleet_rows import DAY, FleetRow
from epose.problem.loads import UNLIMITED, Loads
from epose.problem.options import Options
from epose.problem.rules import ReloadSite, Rules, VehicleType
from epose.roads.profiles import Profile
from epose.roads.road_network import Piece
from epose.streets.choosing import attribute, matching
from epose.streets.crew_terms import due_pairs, shift_of, sites_of
from epose.streets.depot import Terminals
from epose.streets.selection import Names, Selection, names_in
from epose.system.units import clock_of, clock_text, duration_text, seconds_of

USUAL_KMH = {"car": 30.0, "truck": 30.0, "bike": 15.0, "foot": 5.0}
_LOAD_UNIT = re.compile(r"(?i)(?<![a-z])(kg|t|tons?|tonnes?|lbs?|l|litres?|liters?|m3|m³)(?![a-z])")
_KILOMETRES = re.compile(r"(?i)(?<![a-z])km(?![a-z])")


class Crews:
    """The vehicles and their sites. Making this places them all among the `terminals`."""

    def __init__(
        self,
        options: Options,
        selection: Selection,
        profile: Profile,
        terminals: Terminals,
        area: Any,
    ) -> None:
        self.options, self.selection, self.profile = options, selection, profile
        self.kmh = options.speed or USUAL_KMH[profile.name]
        self.serve_kmh = self.kmh if selection.serve_speed is None else selection.serve_speed
        require(
            isinstance(self.serve_kmh, Real) and 0 < self.serve_kmh < math.inf,
            f"--serve-speed must be a positive number of km/h, not {self.serve_kmh!r}",
        )
        self.starts, self.shift = shift_of(selection.shift)
        self.rows = tuple(map(self._on_shift, options.fleet or self._rows_at_depots()))
        self.capacities = [self._capacity(row) for row in self.rows]
        self._require_consistent()

        first = self.rows[0].start if options.depot is None else options.depot
        self.depot = (
            terminals.place_central(area) if first is None else terminals.place(first, "depot")
        )
        self.ends = []
        for row in self.rows:
            start = self.depot if row.start is None else terminals.place(row.start, "depot")
            end = start if row.end is None else terminals.place(row.end, "depot")
            self.ends.append((start, None if row.open_end else end))
        flag, what = ("--dump", "dump") if selection.dump else ("--refill", "refill site")
        self.sites = tuple(
            ReloadSite(self.depot if where is None else terminals.place(where, what), seconds)
            for where, seconds in sites_of(selection.dump or selection.refill, flag)
        )
        require(
            len({site.place for site in self.sites}) == len(self.sites),
            f"two {flag} sites lie at the same junction; leave one out",
        )
        self.reloads = [self._sites_of(row) for row in self.rows]
        if not self.sites and any(row.reloads_at_start for row in self.rows):
            self.sites = tuple(ReloadSite(start) for start, _ in self.ends)
            self.reloads = [(k,) * row.reloads_at_start for k, row in enumerate(self.rows)]

    @property
    def has_rules(self) -> bool:
        """Whether a capacity, a length limit and a number of vehicles cannot say it all."""
        options, selection = self.options, self.selection
        timed = (options.speed, selection.serve_speed, selection.shift, selection.due)
        return any((*timed, options.balance, options.fleet, selection.more_depots, self.sites))

    @property
    def note(self) -> str:
        shift = f" A shift lasts {duration_text(self.shift)}." if self.shift < math.inf else ""
        due = "".join(
            f" Due by {clock_text(time)[:5]}: {', '.join(names_in(names))}."
            for names, time in self._deadlines()
        )
        return (
            f"Times are for {self.serve_kmh:g} km/h while serving and {self.kmh:g} km/h in "
            f"between, from {clock_text(self._first_start)[:5]}.{shift}{due}"
        )

    def rules(self, pieces: list[Piece], required: np.ndarray, loads: Loads) -> Rules:
        """`loads` are in units fine enough for every capacity."""
        service = np.array([piece.metres for piece in pieces]) * (3.6 / self.serve_kmh)
        demand, nothing = loads.demand[:, None], np.zeros((len(pieces), 1), np.int64)
        collects = bool(self.selection.dump)
        return Rules(
            vehicles=tuple(self._vehicle_types(int(required.sum()), loads)),
            sites=self.sites,
            deliveries=nothing if collects else demand,
            pickups=demand if collects else nothing,
            load_scales=(loads.scale,),
            load_names=(self.selection.demand or "metres",),
            service=service,
            opens=np.zeros(len(pieces)),
            closes=np.where(required, self._due_times(pieces, required) - service, np.inf),
            release=np.zeros(len(pieces)),
            prizes=np.full(len(pieces), np.inf),
            allowed=self._allowed(pieces),
            pace=3.6 / self.kmh,
            clock=True,
            unloads_last=collects,
            balance=bool(self.options.balance),
        )

    def _rows_at_depots(self) -> tuple[FleetRow, ...]:
        """`--vehicles` is shared out among the depots. A count of 0 stands for no limit."""
        depots, vehicles = [None, *self.selection.more_depots], int(self.options.vehicles or 0)
        require(
            not vehicles or vehicles >= len(depots),
            f"{len(depots)} depots need at least as many vehicles, not {vehicles}",
        )
        # Without a limit, the second depot's numbers would start above the number of streets.
        name = "Depot {} vehicle" if len(depots) > 1 and not vehicles else ""
        return tuple(
            FleetRow(
                line=0,
                name=name.format(k + 1),
                count=len(range(k, vehicles, len(depots))),
                start=depot,
            )
            for k, depot in enumerate(depots)
        )

    def _on_shift(self, row: FleetRow) -> FleetRow:
        """A shift by the clock replaces the fleet's, but a duration counts from its start."""
        if self.starts is None:
            return replace(row, latest=min(row.latest, row.earliest + self.shift))
        return replace(row, earliest=self.starts, latest=self.starts + self.shift)

    def _require_consistent(self) -> None:
        options, selection = self.options, self.selection
        options.refuse("traffic", of="streets, whose times follow from --speed")
        options.refuse("rounding", of="streets")
        require(
            not (options.fleet and (options.vehicles or selection.more_depots)),
            "--fleet gives the vehicles and their depots, so leave out --vehicles and more depots",
        )
        require(
            not options.balance or options.vehicles or options.fleet,
            "--balance needs a number of vehicles; give --vehicles or --fleet",
        )
        require(not (selection.refill and selection.dump), "give --refill or --dump, not both")
        require(
            not (selection.refill or selection.dump) or min(self.capacities) < math.inf,
            "--refill and --dump need to know how much a vehicle holds; give --capacity, "
            "such as 10km of street, or a capacity in the --fleet",
        )

    def _capacity(self, row: FleetRow) -> float:
        if self.options.capacity:
            return self.options.capacity
        demand, limits = self.selection.demand, list(row.limits)
        if len(limits) > 1 and demand:
            limits = [limit for limit in limits if demand.lower() in limit.header.lower()] or limits
        require(
            len(limits) <= 1,
            f"streets have one load, but the fleet has {', '.join(one.header for one in limits)}; "
            "keep one column, or name the --demand attribute in its header",
        )
        if not limits or limits[0].amount == math.inf:
            return math.inf
        header, amount = limits[0]
        require(
            demand or not _LOAD_UNIT.search(header),
            f"the fleet's {header!r} cannot be compared with metres of street; "
            "name the streets' attribute in that unit with --demand, or give capacities in km",
        )
        return amount * (1000 if not demand and _KILOMETRES.search(header) else 1)

    def _sites_of(self, row: FleetRow) -> tuple[int, ...]:
        numbers = [str(k) for k in range(1, len(self.sites) + 1)]
        for name in row.reloads or ():
            require(
                name in numbers,
                f"line {row.line} of the fleet names the site {name!r}, but on a map the "
                "sites are numbered from 1 in the order of --refill or --dump",
            )
        return tuple(int(name) - 1 for name in (numbers if row.reloads is None else row.reloads))

    @property
    def _first_start(self) -> float:
        return min(row.earliest for row in self.rows)

    def _vehicle_types(self, jobs: int, loads: Loads) -> Iterator[VehicleType]:
        columns = self.rows, self.capacities, self.ends, self.reloads
        for row, capacity, (start, end), reloads in zip(*columns, strict=True):
            units = UNLIMITED if capacity == math.inf else int(loads.units(np.array(capacity)))
            yield VehicleType(
                name=row.name,
                count=row.count or jobs,
                start=start,
                end=end,
                capacity=(units,),
                earliest=row.earliest,
                latest=row.latest,
                max_duration=row.max_duration,
                max_length=self.options.max_length or row.max_length,
                fixed_cost=row.fixed_cost,
                distance_cost=row.distance_cost,
                time_cost=row.time_cost,
                reloads=reloads,
            )

    def _allowed(self, pieces: list[Piece]) -> np.ndarray:
        """(vehicle types, E): a street's `skills` attribute lists what its vehicle must have."""
        if not self.options.fleet:
            return np.ones((len(self.rows), len(pieces)), bool)
        texts = (attribute(piece.way, "skills") for piece in pieces)
        needs = [set(re.split(r"\s*[,;]\s*", text)) - {""} for text in texts]
        return np.array([[need <= row.skills for need in needs] for row in self.rows])

    def _deadlines(self) -> Iterator[tuple[Names, float]]:
        start, end = self._first_start, max(row.latest for row in self.rows)
        for names, when in due_pairs(self.selection.due):
            if not (isinstance(when, str) and ":" in when):
                yield names, start + seconds_of(when, "--due")
                continue
            require(
                start > 0 or self.selection.shift is None or self.starts is not None,
                f"--due {when} is a time of day, so give the shift as one too, such as "
                "--shift 05:00-08:00; or give the time since the start, such as 1h",
            )
            time = clock_of(when, "--due")
            require(
                time > start or time + DAY <= end,
                f"--due {when} is not after the shift's start at {clock_text(start)[:5]}; "
                "for the time since the start, write it as 1h30min",
            )
            yield names, time + DAY * (time <= start)

    def _due_times(self, pieces: list[Piece], required: np.ndarray) -> np.ndarray:
        due = np.full(len(pieces), np.inf)
        for names, time in self._deadlines():
            chosen = matching(pieces, names, self.profile, "--due") & required
            require(chosen.any(), f"--due: no street that is served is {names}")
            due[chosen] = np.minimum(due[chosen], time)
        return due
