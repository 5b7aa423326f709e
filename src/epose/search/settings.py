"""The engine's parameters."""

from typing import NamedTuple


class Moves(NamedTuple):
    """How one iteration ruins and recreates."""

    mean_removed: float = 10.0
    max_string: float = 10.0
    keep_chance: float = 0.5  # that a string spares some visits in its middle
    blink: float = 0.01  # chance of overlooking a position
    neighbours: int = 16  # a task is tried beside this many of its nearest
    short_route: int = 25  # a ruined route up to this size is searched in full
    other_routes: int = 30  # unruined routes that are checked for room, per task
    stay_near: float = 0.9  # chance that a ruin starts beside the last one, which suits the cache
    exchange_every: float = 2.0  # iterations per task between sweeps of tail exchanges
    exchange_neighbours: int = 8


class Schedule(NamedTuple):
    """Temperatures are in units of the typical gap between neighbouring tasks."""

    hottest: float = 1.0
    coldest: float = 0.02
    full_heat_effort: float = 10_000.0  # iterations per task that earn the full heat
    heat_power: float = 0.5
    first_penalty: float = 10.0
    penalty_gain: float = 0.2
    infeasible_share: float = 0.7  # of the iterations; the penalties steer towards it
