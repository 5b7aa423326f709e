"""A table whose rows lead from one place to another: streets, or a matrix in long form."""

import numpy as np

from epose.errors import require
from epose.formats.tables.cells import parse_ids
from epose.formats.tables.load_columns import single_load
from epose.formats.tables.table import Table
from epose.formats.tables.unread_times import refuse_unread_times
from epose.problem.edges import Edges
from epose.problem.options import Options

_OF_STREETS = ("load", "required", "oneway", "service_cost")
_OF_STOPS = ("opens", "closes", "window", "release", "pickup", "needs", "prize")


def is_long_form(table: Table, problem: str | None) -> bool:
    """Streets are few beside the pairs of junctions, and a two-way one is listed once."""
    if table.first_of(*_OF_STREETS):
        if problem is None and table.has("oneway") and not table.has("load"):
            _refuse_both_directions(table)
        return False
    if problem is not None:
        return problem != "carp"
    pairs = set(zip(table.peek("from"), table.peek("to"), strict=True))
    places = len({place for pair in pairs for place in pair})
    legs = {(tail, head) for tail, head in pairs if tail != head}
    if places > 2 and len(legs) == places * (places - 1):
        return True
    mirrored = sum((head, tail) in legs for tail, head in legs)
    require(
        2 * mirrored <= len(legs) and (places < 4 or 2 * len(legs) < places * (places - 1)),
        "the rows may be streets to drive along, or distances between stops to visit; "
        "give --problem carp for streets, or --problem tsp for stops",
    )
    return False


def _refuse_both_directions(table: Table) -> None:
    """A graph's list of edges has a row for each direction of a two-way street."""
    rows = zip(table.peek("from"), table.peek("to"), table.flags("oneway"), strict=True)
    legs = {(tail, head) for tail, head, is_oneway in rows if tail != head and not is_oneway}
    require(
        len(legs) < 4 or any((head, tail) not in legs for tail, head in legs),
        "every two-way street is listed in both directions; keep one row of each, or give "
        "--problem carp to serve each street twice",
    )


def read_streets(table: Table, options: Options) -> Edges:
    require(
        not table.has("depot") or options.depot is not None,
        "a depot column is not read; give --depot",
    )
    require(
        not table.has("capacity") or options.capacity,
        "a capacity column is not read; give the capacity with --capacity",
    )
    table.refuse(*_OF_STOPS, *["service"] * bool(options.max_length), reason=" for streets")
    count = len(table.rows)
    cost = _cost_column(table)
    ends = parse_ids(table.filled("from") + table.filled("to"))
    load = single_load(table)
    if load is None:
        require(options.capacity is None, "there is a capacity, but the streets have no demands")
        demands, required = np.zeros(count), np.ones(count, bool)
        loads, served = "", "all"
    else:
        demands = table.numbers(load, blank=0)
        required = demands > 0
        loads, served = f" and loads in column {table.title(load)}", "those with a load"
    if table.has("required"):
        required, served = table.flags("required"), f"those marked {table.title('required')}"
    edges = Edges(
        ends[:count],
        ends[count:],
        table.numbers(cost),
        demands,
        required=required,
        oneway=table.flags("oneway") if table.has("oneway") else np.zeros(count, bool),
        service_cost=table.numbers("service_cost") if table.has("service_cost") else None,
        line_of=table.line_of,
    )
    refuse_unread_times(table, "cost")
    depot = ends[0] if options.depot is None else options.depot
    edges.notes = (
        f"Read {table.origin}{count:,} streets, with costs in column {table.title(cost)}{loads}.",
        f"To serve: {required.sum():,} ({served}). The depot is {depot}.",
        *table.notes(),
    )
    return edges


def _cost_column(table: Table) -> int:
    """In a graph's edge list, the weight is the cost."""
    if role := table.first_of("cost", "length", "duration"):
        return table.column(role)
    weights = [
        column for column in table.columns["load"] if table.title(column).lower() == "weight"
    ]
    require(weights, "a table of streets needs a cost column; name it with --column cost=HEADER")
    table.drop_role("load", weights[0])
    return weights[0]
