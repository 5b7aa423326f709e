"""The engine's parameters."""

from typing import NamedTuple

from epose.jit import by_reference


@by_reference
class Moves(NamedTuple):
    """How one iteration ruins and recreates."""

    strings: float = 2.2  # on average
    max_string: float = 9.0  # visits
    keep_chance: float = 0.5  # that a string spares some visits in its middle
    stray_chance: float = 0.3  # that a ruined route loses one more visit, from anywhere
    top_up_chance: float = 0.7  # that a split task first fills up a route that already visits it
    blink: float = 0.03  # chance of overlooking a position
    # Directions, reloads and vehicles are chosen afresh if the result is within this many typical
    # gaps of being accepted. `Annealer` turns it into a cost for the kernels.
    slack: float = 4.0
    redirects: bool = False  # some tasks have two directions
    has_shortcuts: bool = False  # going by way of a task may be shorter than going straight
    neighbours: int = 20  # a task is tried beside this many of its nearest
    short_route: int = 25  # a ruined route up to this size is searched in full
    other_routes: int = 30  # unruined routes that are checked for room, per task
    stay_near: float = 0.8  # chance that a ruin starts beside the last one, which suits the cache
    exchange_every: float = 1.0  # iterations per task between sweeps of tail exchanges
    exchange_neighbours: int = 8
    # These matter under rules only.
    window_orders: int = 0  # weight, against 11 for the rest, of reinserting by time windows
    emptying_chance: float = 0.0  # that the smallest ruined route loses all its visits
    recalled: int = 20  # declined jobs among up to so many neighbours of the ruin are offered again
    prize_noise: float = 15.0  # the most by which an iteration overrates prizes, as a factor
    opening_chance: float = 0.0  # that the first job put back gets a vehicle of its own
    vehicle_blink: float = 0.3  # chance of overlooking a vehicle type for a new route
    retype_chance: float = 0.0  # that a ruined route tries another vehicle type
    drop_chance: float = 0.3  # that a ruined route sheds the reloads it can now do without
    thorough_chance: float = 0.1  # that a required job tries every position before it is declined


class Schedule(NamedTuple):
    """Temperatures are in units of the typical gap. Efforts are iterations per task."""

    hottest: float = 2.0
    coldest: float = 0.08
    quench_share: float = 0.15  # of an annealing, over which it cools on to nearly 0
    full_heat_effort: float = 1000.0  # with less, the start is cooler ...
    heat_power: float = 0.4  # ... by this power of the shortfall
    least_effort: float = 30.0  # with less again, in proportion
    soft_up_to: int = 600  # tasks; up to here, limits may be broken on the way
    first_penalty: float = 10.0
    penalty_gain: float = 0.2
    infeasible_share: float = 0.7  # of the iterations; the penalties steer towards it
    founding_share: float = 0.6  # of the budget
    founder_effort: float = 1000.0
    min_members: int = 4
    max_members: int = 24
    child_heat: float = 0.5
    child_effort: float = 150.0  # per disturbed task
    squeeze: float = 0.05  # how far below the best longest duration a balancing run starts to aim


RULED_SCHEDULE = Schedule(hottest=5.0, coldest=0.1)


def ruled_moves(is_timed: bool, is_mixed: bool) -> Moves:
    """For instances with rules, which may have time windows, and several types of vehicle."""
    moves = Moves(opening_chance=0.03, emptying_chance=0.05, retype_chance=0.1 * is_mixed)
    if not is_timed:
        return moves
    # Windows leave a job few positions, so it needs more neighbours, and small ruins pay best.
    moves = moves._replace(strings=2.3, max_string=8.0, keep_chance=0.0, stray_chance=0.0)
    return moves._replace(
        window_orders=18, neighbours=36, other_routes=3, blink=0.01, stay_near=0.5
    )
