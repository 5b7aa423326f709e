"""A table of stops, or a matrix, as an instance."""

from dataclasses import replace

import numpy as np

from epose.errors import InputError, require
from epose.formats.phrases import counted
from epose.formats.tables.book import Book
from epose.formats.tables.day_table import Day
from epose.formats.tables.headings import SECONDS
from epose.formats.tables.load_columns import single_load
from epose.formats.tables.matrices import Matrix
from epose.formats.tables.order_terms import leave_out_cancelled, read_optional
from epose.formats.tables.places import Places, marked_depots, unmarked_depot
from epose.formats.tables.stop_kinds import pickup_rows
from epose.formats.tables.stop_roles import settle_roles
from epose.formats.tables.table import Column, Table
from epose.formats.tables.travel import Travel
from epose.formats.tables.unread_times import refuse_unread_times
from epose.problem.instance import NodeInstance
from epose.problem.options import Options
from epose.problem.stops import Stops

_BEYOND_TEXTBOOKS = ("opens", "closes", "window", "release", "pickup", "needs", "prize")
_FOR_DRIVERS = ("needs", "ticked_skill", "priority")
_TIME_ROLES = "opens, closes, window, release, service"


def stop_instance(name: str, book: Book, main: Table | Matrix, options: Options) -> NodeInstance:
    matrix = main if isinstance(main, Matrix) else None
    table = main.beside if isinstance(main, Matrix) else main
    if matrix is None:
        leave_out_cancelled(table)
    settle_roles(table)
    require(
        not table.has("capacity") or options.capacity or book.has("fleet"),
        "a capacity column is not read; give the capacity with --capacity, or a table of vehicles",
    )
    places = Places.of_matrix(matrix) if matrix else Places.of_table(table)
    travel = Travel(book, options, table, places, matrix)
    if _is_textbook(book, table, travel, options):
        stops, told = _textbook_stops(table, places, travel, options)
        kept, drivers = np.arange(len(places.ids)), None
        options = replace(options, depot=None)
    else:
        day = Day(book, table, places, travel, options)
        stops, told, kept, options = day.stops(), day.told, day.kept, day.remaining_options
        drivers = [row.driver for row in day.fleet] if any(r.driver for r in day.fleet) else None
    refuse_unread_times(table, _TIME_ROLES)
    require(
        book.options.from_plan is None or not places.are_numbered,
        "--from must recognise the stops, so give them an id column, or names that all differ",
    )
    told[0] = f"Read {table.origin}{told[0]}"
    stops.notes = (*told, *places.notes, *table.notes(), *book.closing_notes())
    shown = {*table.unused(), *(c for role in _FOR_DRIVERS for c in table.columns.get(role, ()))}
    padding = [""] * (len(places.ids) - len(table.rows))
    return replace(
        stops.instance(name, options),
        details={table.header[c]: _at(table.peek(c) + padding, kept) for c in sorted(shown)},
        in_metres=travel.in_metres,
        has_lat_lon=places.geographic,
        drivers=drivers,
    )


def _at(cells: list[str], kept: np.ndarray) -> list[str]:
    return cells if len(kept) == len(cells) else [cells[place] for place in kept]


def _is_textbook(book: Book, table: Table, travel: Travel, options: Options) -> bool:
    """Whether the stops are no more than a tour, or routes with one capacity and length limit."""
    return not (
        table.first_of(*_BEYOND_TEXTBOOKS)
        or book.has("fleet")
        or book.has("sites")
        or book.has("durations")
        or travel.map is not None
        or options.speed
        or options.balance
        or book.options.shift
        or (table.has("priority") and options.vehicles)
        or (options.depot is None and len(marked_depots(table)) > 1)
        or book.options.more_depots
        or read_optional(table).any()
        or pickup_rows(table).any()
    )


def _textbook_stops(
    table: Table, places: Places, travel: Travel, options: Options
) -> tuple[Stops, list[str]]:
    column = None if options.problem == "tsp" else single_load(table)
    demand = None if column is None else table.numbers(column, np.nan)
    if options.depot is not None:
        rows = list(range(len(table.rows)))
        depot = places.terminal(places.as_place(options.depot), "depot", rows)
    elif marked := marked_depots(table):
        depot = marked[0]
    else:
        depot = unmarked_depot(places, demand)
    stops = travel.stops(np.arange(len(places.ids)))
    stops.stated = Options(depot=stops.ids[depot])
    told = [f"{counted(len(places.ids) - 1, 'stop')}. The depot is {places.label(depot)}."]
    if column is not None and demand is not None:
        stops.demand = _filled(table, column, demand, places, depot)
        told.append(f"Loads are in column {table.title(column)}.")
    elif options.capacity and (unused := table.unused()):
        require(
            options.problem == "tsp",
            "there is a capacity, but no column of demands is known; name one of "
            f"{table.titles(unused)} with --column load=HEADER",
        )
    if table.has("service") and options.max_length:
        is_time = places.geographic or travel.metres or table.unit("service") in SECONDS
        if is_time and not travel.cost_is_time:
            told.append(
                f"--max-length limits distance, so {table.title('service')} is no part of it."
            )
        else:
            times = table.numbers("service", np.nan)
            stops.service_times = _filled(table, "service", times, places, depot)
            stops.service_times *= SECONDS.get(table.unit("service"), travel.seconds or 1)
            stops.service_times /= travel.seconds or 1
            told.append("Service times count towards --max-length, in the units of distance.")
    return stops, told + travel.told()


def _filled(
    table: Table, column: Column, values: np.ndarray, places: Places, depot: int
) -> np.ndarray:
    """One value for each place. Only the depot's may be blank."""
    for row in np.setdiff1d(np.flatnonzero(np.isnan(values)), depot)[:1].tolist():
        raise InputError(f"{table.locate(column, row)} is empty; fill it in or remove the row")
    return np.pad(np.where(np.isnan(values), 0, values), (0, len(places.ids) - len(values)))
