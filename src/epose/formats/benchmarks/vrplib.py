"""What VRPLIB files add to TSPLIB's: windows, fleets, depots, reloads, prizes and pickups."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from epose.errors import InputError, require
from epose.formats.benchmarks.keyword_files import Document, NodeTable
from epose.problem.distance_metrics import Metric
from epose.problem.operations import Operations, Site, Vehicle
from epose.problem.options import MAX_TRIPS, Options, require_within
from epose.problem.stops import Stops

# Each TYPE, with the section without which a file would not be of that type.
TYPES = dict.fromkeys(["VRPTW", "CVRPTW", "TSPTW", "MDVRPTW", "SDVRPTW", "PCVRPTW"], "TIME_WINDOW")
TYPES |= dict.fromkeys(["MTVRPTW", "MTVRPTWR"], "VEHICLES_RELOAD_DEPOT")
TYPES |= dict.fromkeys(["VRPSPD", "VRPSPDTW", "VRPMPD"], "PICKUP_AND_DELIVERY")
TYPES |= dict.fromkeys(["MDVRP", "HFVRP", "OVRP"], "DEMAND")
_VEHICLE_FIELDS = {
    "CAPACITY": "capacity",
    "VEHICLES_DEPOT": "start",
    "VEHICLES_FIXED_COST": "fixed_cost",
    "VEHICLES_UNIT_DISTANCE_COST": "distance_cost",
    "VEHICLES_MAX_DURATION": "max_duration",
    "VEHICLES_MAX_DISTANCE": "max_length",
    "VEHICLES_RELOAD_DEPOT": "reloads",
    "VEHICLES_ALLOWED_CLIENTS": "allowed",
}
SECTIONS = {"TIME_WINDOW", "RELEASE_TIME", "PRIZE", "PICKUP_AND_DELIVERY", *_VEHICLE_FIELDS}
_LKH_NO_LIMIT = 999_999


def has_rules(document: Document) -> bool:
    named = document.sections.keys() | document.keys.keys() - {"CAPACITY"}
    return bool(named & SECTIONS) or len(depots(document)) > 1 or _type(document) in TYPES


def depots(document: Document) -> list[str]:
    listed = document.sections["DEPOT"].values if "DEPOT" in document.sections else ()
    return list(dict.fromkeys(f"{depot:.15g}" for depot in listed if depot != -1))


def _type(document: Document) -> str:
    return next(iter(document.text("TYPE").upper().split()), "")


def add_rules(document: Document, stops: Stops, problem: str) -> None:
    kind, homes = _type(document), depots(document) or [str(stops.ids[0])]
    if kind in TYPES and "PICKUP_AND_DELIVERY" not in document.sections:
        document.section(TYPES[kind])  # refuses a file that lacks it
    if stops.metric == Metric.ROUNDED:  # each family of such files rounds in its own way
        stops.metric = Metric.EUCLIDEAN

    def table(name: str, width: int = 1) -> Any:
        if name not in document.sections:
            return None
        values = NodeTable(document, name, width, len(stops.ids)).values_for(stops.ids)
        return values[:, 0] if width == 1 else values

    windows, pickups, prizes = table("TIME_WINDOW", 2), None, table("PRIZE")
    if "PICKUP_AND_DELIVERY" in document.sections:
        require(
            TYPES.get(kind) == "PICKUP_AND_DELIVERY",
            "PICKUP_AND_DELIVERY_SECTION holds amounts only under TYPE VRPSPD; "
            "paired shipments are unsupported",
        )
        rows = table("PICKUP_AND_DELIVERY", 6)
        windows, (stops.service_times, pickups, stops.demand) = rows[:, 1:3], rows[:, 3:].T
    fleet = _fleet(document, stops, homes, is_tour=problem == "tsp" or kind == "TSPTW")
    reloads = {str(place) for vehicle in fleet for place in vehicle.reloads or ()}
    _check_depots(document, stops, homes, used=reloads | {str(vehicle.start) for vehicle in fleet})
    stops.stated = Options("sdvrp" if problem == "sdvrp" else "cvrp", depot=homes[0])
    stops.operations = Operations(
        fleet=fleet,
        sites=[Site(home) for home in homes if home in reloads],
        pickups=pickups,
        windows=windows,
        release_times=table("RELEASE_TIME"),
        prizes=None if prizes is None else np.where(prizes == 0, np.inf, prizes),
    )


def _check_depots(document: Document, stops: Stops, homes: list[str], used: set[str]) -> None:
    for place in used - set(homes):
        raise InputError(f"a vehicle starts or reloads at node {place}, which is no depot")
    for place in set(homes) - used:
        raise InputError(f"no vehicle starts or reloads at depot {place}; remove the node")
    if "SERVICE_TIME" not in document.keys and stops.service_times is not None:
        is_home = np.isin(np.array(stops.ids, str), homes)
        for row in np.flatnonzero(is_home & (stops.service_times != 0)).tolist():
            raise InputError(f"{stops.describe(row)}: a service time at a depot is unsupported")


def _fleet(document: Document, stops: Stops, homes: list[str], is_tour: bool) -> list[Vehicle]:
    count = document.count("VEHICLES")
    require_within(count or 0, MAX_TRIPS, "vehicles")
    if document.text("COMMENT") == "ORTEC":
        stops.notes += ("VEHICLES is no limit, as in the competition that ORTEC's files are from.",)
        count = None
    limit = document.number("DISTANCE")  # with the service times, as in TSPLIB
    limits = [limit if limit != _LKH_NO_LIMIT else None, document.number("VEHICLES_MAX_DURATION")]
    usual = Vehicle(
        count=count or (1 if is_tour else None),
        capacity=document.number("CAPACITY"),
        start=homes[0],
        open_end=_type(document) == "OVRP",
        max_duration=min(filter(None, limits), default=None),
        max_length=document.number("VEHICLES_MAX_DISTANCE") or None,
    )
    names = [name for name in _VEHICLE_FIELDS if name in document.sections]
    if len(homes) > 1 and not {"VEHICLES_DEPOT", "VEHICLES_RELOAD_DEPOT"} & set(names):
        require(
            count is None and not names,
            "there are several depots, so VEHICLES_DEPOT_SECTION must give each vehicle's",
        )
        return [replace(usual, start=home) for home in homes]
    if not names:
        return [usual]
    if not count:
        raise InputError(f"{names[0]}_SECTION needs VEHICLES, the number of vehicles")
    rows = zip(*(_vehicle_column(document, name, count) for name in names), strict=True)
    fields = [_VEHICLE_FIELDS[name] for name in names]
    # Only neighbours are grouped, so that each vehicle keeps its number.
    return [
        replace(usual, count=len(list(equal)), **dict(zip(fields, row, strict=True)))
        for row, equal in groupby(rows)
    ]


def _vehicle_column(document: Document, name: str, count: int) -> list[Any]:
    """A section's value for each vehicle. A list of nodes may be empty or missing."""
    section, field = document.section(name), _VEHICLE_FIELDS[name]
    is_list = field in ("reloads", "allowed")
    rows: dict[float, Any] = {}
    for line, row in section.rows().items():
        require(
            row[0].is_integer() and 1 <= row[0] <= count and row[0] not in rows,
            f"line {line}: {name}_SECTION must list each vehicle from 1 to {count} once",
        )
        require(is_list or len(row) == 2, f"line {line}: give a vehicle's number and one value")
        nodes = tuple(f"{node:.15g}" for node in row[1:])
        rows[row[0]] = nodes if is_list else nodes[0] if field == "start" else row[1]
    require(
        len(rows) == count or field == "reloads",
        f"VEHICLES says {count}, but {len(rows)} were found in {name}_SECTION",
    )
    return [rows.get(vehicle, ()) for vehicle in range(1, count + 1)]
