"""A table of depots and reload sites."""

import re

import numpy as np

from epose.errors import require
from epose.formats.tables.places import Places
from epose.formats.tables.table import Table
from epose.formats.tables.time_columns import Clock, adopt_bare_bounds, bounds

_RELOADS = re.compile(r"(?i)re-?load|refill|satellite|cross-?dock")
_DUMPS = re.compile(r"(?i)dump|tip|landfill|disposal|transfer station")
_DEPOTS = re.compile(r"(?i)d[eé]p[oô]t|warehouse|start|home|yard|base|garage|lager")


class SiteTable:
    """Adds its sites to the places. One that the orders list as well keeps its position there."""

    def __init__(self, table: Table, places: Places) -> None:
        self.table = table
        require(table.first_of("id", "name"), "a table of sites needs a name or id column")
        own = Places.of_table(table)
        require(not own.are_numbered, "every site needs a name of its own")
        require(
            own.coords is None or places.coords is None or own.geographic == places.geographic,
            "the sites and the orders must both have lat and lon, or both x and y",
        )
        self.places = [self._place(own, row, places) for row in range(len(table.rows))]
        adopt_bare_bounds(table, **{"from": "opens", "to": "closes"})
        self.hours = bounds(table, "opens", "closes", "window")
        role = table.first_of("reload_time", "service")
        self.spans = [(table, role)] if role else []

        kinds = table.text_or_blank("type")
        self.dumps = np.array([bool(_DUMPS.search(kind)) for kind in kinds])
        self.reloads = self.dumps | [bool(_RELOADS.search(kind)) for kind in kinds]
        self.depots = np.array([bool(_DEPOTS.search(kind)) for kind in kinds])
        if not table.has("type"):
            self.depots = np.array([bool(_DEPOTS.search(own.label(r))) for r in range(len(kinds))])
        if table.has("reload_time"):
            self.reloads |= [cell.lower() not in ("", "no") for cell in table.text("reload_time")]
            if not any(cell[:1].isdigit() for cell in table.peek("reload_time")):
                self.spans = [(table, "service")] * table.has("service")
        if not self.depots.any():
            self.depots = ~self.reloads & [not kind for kind in kinds]

    @staticmethod
    def _place(own: Places, row: int, places: Places) -> int:
        position = None if own.coords is None else tuple(own.coords[row].tolist())
        id_ = own.ids[row]
        if id_ not in places.ids:
            return places.add(id_, own.names[row] if own.names else "", position, own.lines[row])
        place = places.ids.index(id_)
        require(
            position is None
            or places.coords is None
            or np.allclose(places.coords[place], position, 0, 1e-4),
            f"line {own.lines[row]}: the orders have a {id_} too, at another position; "
            "give the site another id, or the same position",
        )
        return place

    def durations(self, clock: Clock) -> np.ndarray:
        if not self.spans:
            return np.zeros(len(self.places))
        return np.nan_to_num(clock.spans(*self.spans[0])[0])
