"""Which columns hold loads, and which limits of the fleet they are held against."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.headings import LoadKind, heading, load_kind, may_be_load
from epose.formats.tables.stop_kinds import pickup_rows
from epose.formats.tables.table import Table
from epose.problem.fleet_rows import MAX_STOPS_LIMIT, FleetRow

_PLAINLY_THE_LOAD = ("demand", "demands", "demanda", "demande", "bedarf", "load")
_CENTS = re.compile(r".*\d[.,]\d\d")
_NO_LOAD = re.compile("phone|tel|mobile|zip|post|plz|house|floor|code")


class Load(NamedTuple):
    """One kind of load, in the unit of its first column."""

    name: str
    deliveries: np.ndarray  # (rows,) NaN for a blank
    pickups: np.ndarray
    capacities: list[float]  # for each row of the fleet
    told: str


def single_load(table: Table, role: str = "load") -> int | None:
    """The one column that a bare capacity is for."""
    columns = table.columns.get(role, [])
    plain = [c for c in columns if heading(table.title(c)).key in _PLAINLY_THE_LOAD]
    if role == "load" and columns and not plain and not table.is_chosen(columns[0]):
        others = [c for c in table.without_role() if may_be_load(table.title(c))]
        columns = columns + list(filter(table.holds_numbers, others))
    if len(columns) < 2:
        return next((_surely_a_load(table, role, column) for column in columns), None)
    measured = [c for c in columns if load_kind(table.title(c)).name]
    if len(plain) == 1 and len({*plain, *measured}) == len(columns):
        return plain[0]
    raise table.ambiguity(role, columns)


def _surely_a_load(table: Table, role: str, column: int) -> int:
    """An Amount may be money, and a Unit weight is that of one piece among several."""
    title, cells = table.title(column), table.peek(column)
    if table.is_chosen(column):
        return column
    choice = f"give --column '{role}={title}' if it is what each stop gets"
    if heading(title).key == "amount" and not load_kind(title).name:
        remedy = f"{choice}, or else --column 'ignore={title}'"
        require(not any(map(_CENTS.fullmatch, cells)), f"column {title} may be money; {remedy}")
        require(
            not table.sheet.has_unread_formats,
            f"column {title} may be money, since the currency formats of an .xls file are not "
            f"read; save it as .xlsx, or {remedy}",
        )
    words = heading(title).words
    require(
        not {"unit", "each", "piece", "item", "per"} & set(words)
        or load_kind(title).name in ("", "item", "piece", "unit")
        or {"order", "stop", "drop", "delivery", "customer", "total"} & set(words),
        f"column {title} seems to be for one piece; add a column with each order's total, "
        f"or {choice}",
    )
    return column


def read_loads(table: Table, fleet: Sequence[FleetRow]) -> list[Load]:
    headers = [limit.header for limit in fleet[0].limits] if fleet else []
    loads = []
    for position, header in enumerate(headers or [""]):
        amounts = [row.limits[position].amount for row in fleet] if headers else []
        if header == MAX_STOPS_LIMIT:
            ones = np.ones(len(table.rows))
            loads.append(Load(header, ones, 0 * ones, amounts, "the number of stops"))
        elif load := _read_load(table, header, amounts, set(headers) <= {header, MAX_STOPS_LIMIT}):
            loads.append(load)
    names = [load.name for load in loads]
    if set(names) <= {MAX_STOPS_LIMIT} < {*headers, MAX_STOPS_LIMIT}:
        _refuse_unread_loads(table, min(set(headers) - {MAX_STOPS_LIMIT}))
    require(
        len(set(names)) == len(names),
        f"two of the fleet's {', '.join(headers)} limit the same load; "
        "set one aside with --column ignore=HEADER",
    )
    for column in set(table.columns.get("pickup", [])) - table.used:
        require(
            load_kind(table.title(column)).name,
            f"column {table.title(column)} does not say which load is picked up; put the load's "
            f"unit or name in its heading, or give --column 'ignore={table.title(column)}'",
        )
    return loads


def _read_load(table: Table, limit: str, amounts: list[float], is_only: bool) -> Load | None:
    wanted = load_kind(limit)
    delivered, picked = (_of_kind(table, role, wanted) for role in ("load", "pickup"))
    if is_only and (delivered is None or not wanted.name):
        delivered = _only_candidate(table, "load", wanted)
    if is_only and picked is None:
        kind = wanted if wanted.name or delivered is None else load_kind(table.title(delivered))
        picked = _of_kind(table, "pickup", kind) or _only_candidate(table, "pickup", kind)
    columns = [column for column in (delivered, picked) if column is not None]
    if not columns:
        require(
            not limit or not table.first_of("load", "pickup"),
            f"no column of the orders matches the fleet's {limit}; give both the same name or "
            f"unit, or give --column 'ignore={limit}'",
        )
        return None
    kind = load_kind(table.title(columns[0]))
    deliveries, pickups = (_amounts(table, column, kind) for column in (delivered, picked))
    told = table.title(columns[0]) + " as pickups" * (delivered is None)
    if len(columns) > 1:
        told += f" with pickups in {table.title(columns[1])}"
    elif picked is None and (rows := pickup_rows(table)).any():
        deliveries, pickups = np.where(rows, 0, deliveries), np.where(rows, deliveries, 0)
        marking = [column for column in table.columns["type"] if column in table.used]
        told += f", picked up where {table.title(marking[-1])} says so"
    capacities = [amount * wanted.per(kind) for amount in amounts]
    told += f" against {limit}" * bool(limit)
    told += ", taken to be in the same unit" * (
        bool(wanted.size) != bool(kind.size) and bool(limit)
    )
    return Load(table.title(columns[0]), deliveries, pickups, capacities, told)


def _refuse_unread_loads(table: Table, limit: str) -> None:
    """The fleet has a capacity, so a column of numbers under an unknown heading may be the load."""
    unknown = [c for c in table.without_role() if not _NO_LOAD.search(heading(table.title(c)).key)]
    numbers = [
        c for c in unknown if table.holds_numbers(c) and not heading(table.title(c)).is_money
    ]
    require(
        not numbers,
        f"the fleet has {limit}, but no column of loads is known; name one of "
        f"{table.titles(numbers)} with --column load=HEADER, or give --column 'ignore={limit}'",
    )


def as_collected(load: Load) -> Load:
    """Where there is a dump, loads are taken to it."""
    if load.name == MAX_STOPS_LIMIT or not (load.deliveries > 0).any():
        return load
    require(
        not (load.pickups > 0).any(),
        "a dump is for routes that only collect, but the orders have deliveries too; "
        "call the site a reload site if vehicles can load there as well",
    )
    told = f"{load.told}, collected and taken to the dump"
    return load._replace(deliveries=load.pickups, pickups=load.deliveries, told=told)


def _of_kind(table: Table, role: str, wanted: LoadKind) -> int | None:
    """A kind that only the fleet makes known, such as crates, is in a column with no role."""
    unknown = table.without_role() if role == "load" else []
    columns = [
        column
        for column in (*table.columns.get(role, []), *unknown)
        if wanted.name == load_kind(table.title(column)).name != ""
        and not heading(table.title(column)).is_money
    ]
    if len(columns) > 1:
        raise table.ambiguity(role, columns)
    return next((_surely_a_load(table, role, column) for column in columns), None)


def _only_candidate(table: Table, role: str, wanted: LoadKind) -> int | None:
    """One side names no kind. A count is no weight, though, unless it is called the demand."""
    columns = table.columns.get(role, [])
    if not wanted.name:
        return single_load(table, role)
    if len(columns) != 1:
        return None
    title = table.title(columns[0])
    is_count = heading(title).key in ("quantity", "qty", "units", "amount") and wanted.size
    fits = not load_kind(title).name and not is_count
    return _surely_a_load(table, role, columns[0]) if fits or table.is_chosen(columns[0]) else None


def _amounts(table: Table, column: int | None, kind: LoadKind) -> np.ndarray:
    if column is None:
        return np.full(len(table.rows), np.nan)
    return table.amounts(column, np.nan) * load_kind(table.title(column)).per(kind)


def require_loaded(table: Table, loads: list[Load], is_stop: np.ndarray) -> None:
    """A blank is zero only beside another load of the same order."""
    loads = [load for load in loads if load.name != MAX_STOPS_LIMIT]
    for load in loads:
        is_blank = np.isnan(load.deliveries) & is_stop
        for other in loads:
            is_blank &= np.isnan(other.pickups)
        if len(loads) > 1 and not load_kind(load.name).size:  # no pallets, but some weight
            is_blank &= np.isnan([other.deliveries for other in loads]).all(axis=0)
        for row in np.flatnonzero(is_blank)[:1].tolist():
            raise InputError(
                f"line {table.line_of(row)}, column {load.name} is empty; fill it in, with 0 for "
                "no load, or remove the row"
            )
