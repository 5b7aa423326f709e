"""The instance in a file's tables."""

from epose.formats.tables.book import Book, has_legs
from epose.formats.tables.columns import FLEET
from epose.formats.tables.fleet_table import FleetTable
from epose.formats.tables.matrices import Matrix, long_form_matrix
from epose.formats.tables.stop_table import stop_instance
from epose.formats.tables.street_table import is_long_form, read_streets
from epose.formats.tables.table_options import TableOptions, naming
from epose.formats.tables.time_columns import Clock
from epose.problem.fleet_rows import FleetRow
from epose.problem.instance import Instance
from epose.problem.options import Options


def table_instance(name: str, book: Book, options: Options, main: Matrix | None = None) -> Instance:
    found = main or book.main()
    if isinstance(found, Matrix) or not has_legs(found):
        return stop_instance(name, book, found, options)
    if is_long_form(found, options.problem):
        role = str(found.first_of("length", "cost", "duration"))
        return stop_instance(name, book, long_form_matrix(found, role), options)
    book.options.refuse_all_but("sheet", "columns", "from_plan", "lock", of="a table of streets")
    options.refuse("speed", "profile", "traffic", of="a table of streets")
    edges = read_streets(found, options)
    edges.notes += tuple(book.closing_notes())
    return edges.instance(name, options)


def read_fleet(wanted: TableOptions) -> tuple[tuple[FleetRow, ...] | None, list[str]]:
    """For the streets of a map, with what was understood."""
    if wanted.fleet is None or isinstance(wanted.fleet, tuple | list):
        return tuple(wanted.fleet or ()) or None, []
    book = Book([], wanted)
    with naming(book.place_of("fleet")):
        fleet = FleetTable(book.table("fleet", FLEET))
        rows = fleet.rows(Clock())
    told = [f"Fleet: {fleet.told(rows)}.", *fleet.table.notes(" of the fleet")]
    return rows, told + book.closing_notes()
