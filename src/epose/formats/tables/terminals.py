"""Where each vehicle starts, ends and reloads."""

from collections.abc import Sequence

import numpy as np

from epose.errors import require
from epose.formats.phrases import listed
from epose.formats.tables.load_columns import Load
from epose.formats.tables.places import Places, marked_depots, unmarked_depot
from epose.formats.tables.site_table import SiteTable
from epose.formats.tables.table import Table
from epose.problem.fleet_rows import MAX_STOPS_LIMIT, FleetRow, Place


class Terminals:
    """Lists have an entry for each row of the fleet or, without a fleet, for each depot."""

    def __init__(
        self,
        orders: Table,
        places: Places,
        sites: SiteTable | None,
        fleet: Sequence[FleetRow],
        loads: list[Load],
        given: Sequence[object],
    ) -> None:
        """`given` are the depots that the user named."""
        self.places = places
        amounts = [a for x in loads if x.name != MAX_STOPS_LIMIT for a in (x.deliveries, x.pickups)]
        self._loads = np.fmax.reduce(amounts) if amounts else None
        marked = marked_depots(orders)
        # These are no stops, whether or not a vehicle uses them.
        self.all = [*marked, *(sites.places if sites else ()), *places.called_depot(self._loads)]
        depots = list(
            dict.fromkeys(
                [*marked, *(np.compress(sites.depots, sites.places).tolist() if sites else ())]
            )
        )
        if given:
            rows = list(range(len(places.ids)))
            depots = [places.terminal(places.as_place(depot), "depot", rows) for depot in given]
        if not depots and not (fleet and all(row.start for row in fleet)):
            service = orders.peek("service")[0] if orders.has("service") else ""
            depots = [unmarked_depot(places, self._loads, service)]
        self.all += depots

        self.starts = [self._start(row, depots) for row in fleet] or depots
        self.ends = [
            start if row.end is None else self._place(row.end, "end", row)
            for row, start in zip(fleet, self.starts, strict=False)
        ] or depots
        usual = np.compress(sites.reloads, sites.places).tolist() if sites else []
        self.reloads = [
            self._reloads(row, start, usual) for row, start in zip(fleet, self.starts, strict=False)
        ] or [usual] * len(depots)
        used = {*self.starts, *self.ends, *(place for own in self.reloads for place in own)}
        self.all = sorted({*self.all, *used})
        self.kept = np.setdiff1d(np.arange(len(places.ids)), list(set(self.all) - used))

    def _start(self, row: FleetRow, depots: list[int]) -> int:
        if row.start is not None:
            return self._place(row.start, "start", row)
        require(
            len(depots) == 1,
            f"there are several depots ({self._labels(depots)}), but {row.name or 'a vehicle'} "
            f"(line {row.line} of the fleet) has no start; name it in a Depot column",
        )
        return depots[0]

    def _reloads(self, row: FleetRow, start: int, usual: list[int]) -> list[int]:
        if row.reloads is None:
            return usual or [start] * row.reloads_at_start
        return [self._place(name, "reload site", row) for name in row.reloads]

    def _place(self, place: Place, role: str, row: FleetRow) -> int:
        role = f"line {row.line} of the fleet: {role}"
        found = self.places.terminal(place, role, self.all, row.line)
        require(
            found in self.all
            or self._loads is None
            or found >= len(self._loads)
            or not self._loads[found] > 0,
            f"{role} {place} is an order with a load; give the place a row of its own",
        )
        self.all.append(found)
        return found

    def _labels(self, places: Sequence[int]) -> str:
        return listed(list(map(self.places.label, dict.fromkeys(places))))

    @property
    def told(self) -> str:
        starts = self._labels(self.starts)
        told = f"The depot is {starts}." if len(set(self.starts)) == 1 else f"Depots: {starts}."
        if reloads := [place for own in self.reloads for place in own]:
            told += f" Vehicles may reload or unload at {self._labels(reloads)}."
        return told
