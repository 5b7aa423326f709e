"""Orders with times, a fleet or sites: a day's operations, from all of their tables."""

import math
from dataclasses import replace

import numpy as np

from epose.errors import require
from epose.formats.phrases import counted, listed
from epose.formats.tables import order_terms
from epose.formats.tables.book import Book
from epose.formats.tables.columns import FLEET, SITES
from epose.formats.tables.day_times import DayTimes
from epose.formats.tables.fleet_table import FleetTable
from epose.formats.tables.headings import load_kind
from epose.formats.tables.load_columns import as_collected, read_loads, require_loaded
from epose.formats.tables.places import Places
from epose.formats.tables.site_table import SiteTable
from epose.formats.tables.table import Table
from epose.formats.tables.table_options import naming
from epose.formats.tables.terminals import Terminals
from epose.formats.tables.travel import Travel
from epose.formats.tables.unread_times import refuse_unread_minutes, refuse_unread_times
from epose.problem.fleet_rows import MAX_STOPS_LIMIT, FleetRow
from epose.problem.operations import Operations, Site, Vehicle
from epose.problem.options import Options
from epose.problem.stops import Stops

_DETOURS_WORTH_AN_OPTIONAL_STOP = 10  # across the whole area


class Day:
    """Reads every table. `kept` lists the places that are stops, or that some vehicle uses."""

    def __init__(
        self, book: Book, orders: Table, places: Places, travel: Travel, options: Options
    ) -> None:
        self.book, self.orders, self.places = book, orders, places
        self.travel, self.options = travel, options
        self.fleet_table, self.sites = self._companions()
        if self.fleet_table:
            order_terms.match_with_fleet(orders, self.fleet_table.table)
        self.times = DayTimes(orders, self.fleet_table, self.sites, travel)
        self.fleet: tuple[FleetRow, ...] = ()
        if self.fleet_table:
            with naming(book.place_of("fleet")):
                self.fleet = self.fleet_table.rows(
                    self.times.clock, travel.metres is not None or not self.times.clock.is_plain
                )
        self.fleet = tuple(replace(row, **self.times.shift) for row in self.fleet)
        if self.times.are_binding and not orders.has("service"):
            refuse_unread_minutes(orders)
        self.usual_row = FleetRow(line=0, **self.times.shift)  # for vehicles without a table
        self.loads = [] if options.problem == "tsp" else read_loads(orders, self.fleet)
        depots = [] if options.depot is None else [options.depot, *(book.options.more_depots or ())]
        self.terminals = Terminals(orders, places, self.sites, self.fleet, self.loads, depots)
        self.kept = self.terminals.kept
        self.is_stop = ~np.isin(np.arange(len(orders.rows)), self.terminals.all)
        require(self.is_stop.any(), "there are no stops besides the depot")
        require_loaded(orders, self.loads, self.is_stop)
        self.collects = bool(self.sites and self.sites.dumps.any())
        if self.collects:
            self.loads = list(map(as_collected, self.loads))
        self.told = [f"{counted(int(self.is_stop.sum()), 'stop')}. {self.terminals.told}"]

    def _companions(self) -> tuple[FleetTable | None, SiteTable | None]:
        book, fleet, sites = self.book, None, None
        if book.has("fleet"):
            kinds = [
                load_kind(self.orders.title(column)).name
                for column in self.orders.unused()
                if self.orders.holds_numbers(column)
            ]
            with naming(book.place_of("fleet")):
                fleet = FleetTable(book.table("fleet", FLEET), kinds)
        if book.has("sites"):
            with naming(book.place_of("sites")):
                sites = SiteTable(book.table("sites", SITES), self.places)
        return fleet, sites

    @property
    def remaining_options(self) -> Options:
        """Those that the operations do not hold already."""
        problem = None if self.options.problem == "tsp" else self.options.problem
        return Options(problem=problem, rounding=self.options.rounding)

    def stops(self) -> Stops:
        travel, kept, clock = self.travel, self.kept, self.times.clock
        stops = travel.stops(kept)
        pace = travel.set_units(stops, clock.is_plain)
        if self.fleet_table and not (clock.is_plain or travel.metres):
            reason = " while the distances have no unit, such as km in the matrix's first cell"
            self.fleet_table.table.refuse("max_length", "distance_cost", reason=reason)
        if travel.map is not None:
            travel.add_roads(stops, np.flatnonzero(np.isin(kept, self.terminals.all)).tolist())
        times, told_of_times = self.times.of_places(
            len(self.places.ids), self.fleet or (self.usual_row,)
        )
        deliveries, pickups = self._quantities()
        self.told += told_of_times
        id_of = dict(zip(kept.tolist(), stops.ids, strict=True))
        fleet, sites = self._vehicles(id_of), self._reload_sites(id_of)
        opens = np.nan_to_num(times[0, self.terminals.starts])
        if self.times.has_windows and not (opens.any() or any(v.shift[0] for v in fleet)):
            self.told.append(
                "Vehicles may leave from 0:00; give --shift 7:00-16:00 to change that."
            )
        needs, told_of_needs = order_terms.read_needs(self.orders, self.fleet)
        stops.stated = Options(depot=fleet[0].start)
        stops.operations = Operations(
            fleet=fleet,
            sites=sites,
            deliveries=deliveries or None,
            pickups=pickups or None,
            windows=times[:2, kept].T,
            release_times=times[2, kept],
            service_times=times[3, kept],
            prizes=self._per_place(self._prizes(stops, fleet, pace), np.nan),
            urgency=self._urgency(),
            skills=self._per_place(np.array(needs, object), frozenset()).tolist(),
            pace=pace,
            clock=not clock.is_plain,
            unload_last=bool(sites) and self.collects,
            balance=bool(self.options.balance),
            lenient=True,
        )
        self.told += [*told_of_needs, *travel.told(clock.is_plain), *self._told_of_companions()]
        return stops

    def _per_place(self, values: np.ndarray, blank: object) -> np.ndarray:
        """From one value for each row of the orders."""
        padded = np.full(len(self.places.ids), blank, values.dtype)
        padded[np.flatnonzero(self.is_stop)] = values[self.is_stop]
        return padded[self.kept]

    def _quantities(self) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        if not self.loads:
            if self.fleet and self.fleet[0].limits:
                self.told.append("No loads are read, so the vehicles' capacities limit nothing.")
            return {}, {}
        self.told.append(f"Loads: {'; '.join(load.told for load in self.loads)}.")
        for load in self.loads:
            is_loaded = np.fmax(load.deliveries, load.pickups) > 0
            for row in np.flatnonzero(is_loaded & ~self.is_stop).tolist():
                if load.name != MAX_STOPS_LIMIT:
                    self.told.append(
                        f"{self.places.label(row)}'s own {load.name} needs no vehicle."
                    )
        deliveries = {load.name: self._per_place(load.deliveries, 0) for load in self.loads}
        pickups = {load.name: self._per_place(load.pickups, 0) for load in self.loads}
        return {name: np.nan_to_num(amounts) for name, amounts in deliveries.items()}, pickups

    def _vehicles(self, id_of: dict) -> list[Vehicle]:
        options, fleet, ends = self.options, self.fleet, self.terminals
        require(
            not options.vehicles or len(ends.starts) == 1,
            "--vehicles could mean any of the depots or types of vehicle; "
            "put the counts in a table of vehicles",
        )
        require(
            not options.balance or fleet or options.vehicles,
            "--balance would give each stop a vehicle of its own; give --vehicles or a fleet",
        )
        allowed = None
        if fleet and self.orders.has("vehicles"):
            allowed = order_terms.read_allowed(self.orders, fleet)
            self.told.append(f"Column {self.orders.title('vehicles')} says who may serve a stop.")
        vehicles = []
        for number, (start, end) in enumerate(zip(ends.starts, ends.ends, strict=True)):
            row = fleet[number] if fleet else self.usual_row
            longest = options.max_length and options.max_length * self.travel.scale
            only = None if allowed is None else np.flatnonzero(allowed[number] & self.is_stop)
            vehicles.append(
                Vehicle(
                    name=row.name if fleet or len(ends.starts) == 1 else str(id_of[start]),
                    count=int(options.vehicles or 0)
                    or (row.count if fleet else self._usual_count()),
                    capacity=self._capacity(number),
                    start=id_of[start],
                    end=None if row.open_end else id_of[end],
                    open_end=row.open_end,
                    shift=(row.earliest, row.latest),
                    max_duration=row.max_duration,
                    max_length=longest or row.max_length,
                    fixed_cost=row.fixed_cost,
                    distance_cost=row.distance_cost,
                    time_cost=row.time_cost,
                    skills=row.skills,
                    allowed=None if only is None else [id_of[place] for place in only.tolist()],
                    reloads=[id_of[place] for place in ends.reloads[number]],
                )
            )
        return vehicles

    def _usual_count(self) -> int | None:
        """One vehicle makes a tour, unless some limit may call for more."""
        is_limited = self.loads or self.times.are_binding or self.options.max_length
        return None if is_limited and self.options.problem != "tsp" else 1

    def _capacity(self, number: int) -> list[float] | None:
        given = self.options.capacity
        if given is not None:
            require(self.loads, "there is a capacity, but the stops have no demands")
            require(
                len(self.loads) == 1, "--capacity could mean any of the fleet's limits; drop it"
            )
            return [given]
        require(
            all(load.capacities for load in self.loads),
            "the stops have demands, so give --capacity or a table of vehicles with capacities "
            "(or --problem tsp for a single tour)",
        )
        return [load.capacities[number] for load in self.loads] or None

    def _reload_sites(self, id_of: dict) -> list[Site]:
        durations, costs = {}, {}
        if sites := self.sites:
            with naming(self.book.place_of("sites")):
                durations = dict(zip(sites.places, sites.durations(self.times.clock), strict=True))
                costs = dict(zip(sites.places, sites.table.amounts("cost", 0), strict=True))
                refuse_unread_times(sites.table, "opens, closes, window")
        used = sorted({place for places in self.terminals.reloads for place in places})
        require(
            not used or MAX_STOPS_LIMIT not in [load.name for load in self.loads],
            "a limit on the number of stops is unsupported together with reloads",
        )
        return [Site(id_of[p], durations.get(p, 0), costs.get(p, 0)) for p in used]

    def _prizes(self, stops: Stops, fleet: list[Vehicle], pace: float) -> np.ndarray:
        """An optional stop without a prize is worth any detour, but yields to required ones."""
        prizes, optional = (
            self.orders.amounts("prize", np.nan),
            order_terms.read_optional(self.orders),
        )
        if self.orders.has("prize"):
            self.told.append(
                f"A stop with a {self.orders.title('prize')} may be left out at that cost."
            )
        if not (optional & np.isnan(prizes)).any():
            return prizes
        length, time = self.travel.longest_leg(stops, pace)
        worst = max(v.fixed_cost + v.distance_cost * length + v.time_cost * time for v in fleet)
        prize = 10 ** math.ceil(math.log10(_DETOURS_WORTH_AN_OPTIONAL_STOP * worst or 1))
        self.told.append(f"Optional stops: {optional.sum():,}. Each one left out costs {prize:,}.")
        return np.where(optional & np.isnan(prizes), prize, prizes)

    def _urgency(self) -> np.ndarray | None:
        if not self.orders.has("priority"):
            return None
        levels, told = order_terms.read_urgency(self.orders)
        self.told.append(told)
        return self._per_place(levels, 0)

    def _told_of_companions(self) -> list[str]:
        told = []
        if fleet := self.fleet_table:
            told.append(f"Fleet ({self.book.place_of('fleet')}): {fleet.told(self.fleet)}.")
            told += fleet.table.notes(" of the fleet")
        if unused := sorted(set(range(len(self.places.ids))) - set(self.kept.tolist())):
            told.append(f"No vehicle uses {listed(list(map(self.places.label, unused)))}.")
        return told + (self.sites.table.notes(" of the sites") if self.sites else [])
