"""Time, fleets and optional work in the task model's terms.

Jobs come first among the tasks. Each reload site is one more task, which a plan may use any number
of times, and which begins a new trip.
"""

from typing import NamedTuple

import numpy as np

from epose.jit import inline
from epose.tasks.definition import Tasks
from epose.tasks.distances import distance

TASK = np.dtype([(name, np.float64) for name in ("service", "opens", "closes", "release", "prize")])
VEHICLE = np.dtype(
    [
        *((name, np.uint32) for name in ("start", "end")),  # locations
        ("count", np.int64),
        ("room", np.int64),  # for `Tasks.demand` over a whole route; unlimited if it reloads
        *((name, np.float64) for name in ("earliest", "latest", "max_duration", "max_length")),
        *((name, np.float64) for name in ("fixed_cost", "distance_cost", "time_cost")),
        ("unemptied", np.float64),  # the overload that it is to end without calling at a site
        ("reloads", np.bool_),
    ],
    align=True,
)


class TaskRules(NamedTuple):
    tasks: np.ndarray  # (T,) TASK
    vehicles: np.ndarray  # (K,) VEHICLE, one per type
    assignment: np.ndarray  # (K, T) what a type pays to do a task; inf if it may not
    loads: np.ndarray  # (T, D, 2) int64 units delivered and picked up
    capacity: np.ndarray  # (K, D) int64 units
    load_weights: np.ndarray  # (D,) bring each dimension to the scale of `Tasks.demand`
    # (L, L) travel times at a pace of 1, or (0, 0) if those are the distances. On maps they are
    # also the true lengths, which the distances overstate by their U-turn penalties.
    travel: np.ndarray
    travel_is_length: bool
    pace: float
    first_site: int
    has_release: bool
    balance: bool
    required_prize: float  # a plan that costs this much has left required work out
    shown_prizes: np.ndarray  # (T,) as the user gave them; 0 for required work


class Leg(NamedTuple):
    distance: float
    length: float
    time: float


@inline
def leg_between(tasks: Tasks, origin: int, target: int) -> Leg:
    rules = tasks.rules
    gap = distance(tasks.distances, origin, target)
    travel = distance(rules.travel, origin, target) if len(rules.travel) else gap
    return Leg(gap, travel if rules.travel_is_length else gap, travel * rules.pace)
