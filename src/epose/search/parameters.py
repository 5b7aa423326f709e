"""The engine's parameters."""

from collections.abc import Sequence
from typing import NamedTuple


class Moves(NamedTuple):
    """How one iteration ruins and recreates."""

    strings: float = 2.2  # on average
    max_string: float = 9.0  # visits
    keep_chance: float = 0.5  # that a string spares some visits in its middle
    stray_chance: float = 0.3  # that a ruined route loses one more visit, from anywhere
    top_up_chance: float = 0.7  # that a split task first fills up a route that already visits it
    blink: float = 0.03  # chance of overlooking a position
    # Directions are re-chosen if the result is within this many typical gaps of being accepted.
    # `Annealer` turns it into a cost for the kernels.
    turn_slack: float = 4.0
    neighbours: int = 20  # a task is tried beside this many of its nearest
    short_route: int = 25  # a ruined route up to this size is searched in full
    other_routes: int = 30  # unruined routes that are checked for room, per task
    stay_near: float = 0.8  # chance that a ruin starts beside the last one, which suits the cache
    exchange_every: float = 1.0  # iterations per task between sweeps of tail exchanges
    exchange_neighbours: int = 8

    def steered_to(self, point: Sequence[float]) -> "Moves":
        """With the ruin's size and shape taken from a tuner's point in the unit cube."""
        size, length, stray = point
        return self._replace(strings=1.5 + 2 * size, max_string=3 * 5**length, stray_chance=stray)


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
    tuned: bool = False  # let ERW-KDE steer the ruin, instead of `Moves`
