"""The seam between the moves and the two ways of pricing a route.

Without rules, a route's price follows from sums that no order changes. With them, it comes from
`segments`. Each function here is compiled for one of the two, so neither pays for the other.
"""

from typing import Any, cast

from numba import types

from epose.jit import Function, by_type, inline
from epose.tasks.definition import Tasks

_CEILING_BAND = 0.02  # a share of the ceiling; this far above it, the price per unit has doubled


def by_evaluator(with_sums: Function, with_segments: Any) -> Function:
    """One of two compiled functions, by whether the tasks in their first argument have rules."""
    return by_type(lambda tasks: tasks.field_type("rules") == types.none, with_sums, with_segments)


@inline
def _nothing(*_: Any) -> float:
    return 0.0


def with_rules(function: Function) -> Function:
    """Where there are no rules, it does nothing and returns 0."""
    return cast(Function, by_evaluator(_nothing, function))


@inline
def penalty(tasks: Tasks, ledger: Any, load: int, length: float) -> float:
    overload = ledger.load_penalty * max(load - tasks.capacity, 0)
    return overload + ledger.length_penalty * max(length - tasks.max_length, 0.0)


@inline
def surcharge(ledger: Any, totals: Any) -> float:
    """What the search adds to the cost in `Totals`, or in a ruled route."""
    price = ledger.load_penalty * totals.overload + ledger.time_penalty * totals.lateness
    price += ledger.length_penalty * totals.overlength
    if price > 0:
        price += ledger.breach_penalty
    if totals.elapsed > ledger.ceiling:
        # Growing with the square, it evens out routes that are all above the ceiling.
        above = totals.elapsed - ledger.ceiling
        price += ledger.ceiling_penalty * above * (1 + above / (_CEILING_BAND * ledger.ceiling))
    return price


@inline
def _summed_value(tasks: Tasks, ledger: Any, route: Any) -> float:
    if route.size == 0:
        return 0.0
    length = route.travel + route.duration
    return route.travel + tasks.route_cost + penalty(tasks, ledger, route.load, length)


@inline
def _ruled_value(tasks: Tasks, ledger: Any, totals: Any) -> float:
    return totals.cost + surcharge(ledger, totals)


@inline
def _summed_breaches(tasks: Tasks, route: Any) -> tuple[bool, bool, bool]:
    return route.load > tasks.capacity, route.travel + route.duration > tasks.max_length, False


@inline
def _ruled_breaches(tasks: Tasks, route: Any) -> tuple[bool, bool, bool]:
    return route.overload > 0, route.overlength > 0, route.lateness > 0


@inline
def _shared_room(tasks: Tasks, route: Any) -> int:
    return tasks.capacity - route.load


@inline
def _vehicle_room(tasks: Tasks, route: Any) -> int:
    return tasks.rules.vehicles[route.kind].room - route.load


route_value = by_evaluator(_summed_value, _ruled_value)
breaches = by_evaluator(_summed_breaches, _ruled_breaches)  # of load, length and time
room_on = by_evaluator(_shared_room, _vehicle_room)
