"""The checked conversion of `Operations` to an instance's `Rules`."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sized
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from epose.errors import InputError, require
from epose.problem.given_plan import starting_from
from epose.problem.instance import ArcInstance, Id, NodeInstance
from epose.problem.itinerary import job_label
from epose.problem.job_columns import JobColumns
from epose.problem.loads import UNLIMITED, Loads
from epose.problem.obstacles import require_consistent
from epose.problem.operations import Operations, Site, Skills, Vehicle, Window
from epose.problem.plain_rules import AnyInstance
from epose.problem.rules import ReloadSite, Rules, VehicleType
from epose.problem.validation import Describe, numbers, require_usable


def with_operations(
    instance: AnyInstance, operations: Operations, describe: Describe | None = None
) -> AnyInstance:
    """A textbook instance with rules. Its demands and limits hold where `operations` has none."""
    require(instance.rules is None, "this instance has its own fleet or times already")
    require(
        instance.problem != "sdvrp",
        "split deliveries cannot be combined with times, mixed fleets, pickups or prizes",
    )
    describe = describe or partial(job_label, instance)
    builder: _Builder = _Builder(instance, operations, describe)
    rules = builder.rules()
    is_arcs = isinstance(instance, ArcInstance)
    demand = np.maximum(rules.deliveries, rules.pickups) if is_arcs else rules.deliveries
    capacity = max(vehicle.capacity[0] for vehicle in rules.vehicles)
    instance = replace(
        instance,
        problem="carp" if is_arcs else "cvrp",
        depot=instance.depot if instance.depot in rules.places else rules.vehicles[0].start,
        loads=Loads(np.ascontiguousarray(demand[:, 0]), capacity, rules.load_scales[0]),
        vehicles=None,
        max_length=None,
        rules=rules,
        notes=(*instance.notes, *builder.notes),
    )
    require_consistent(instance, describe, each_job=not operations.lenient)
    if operations.start is None:
        require(not operations.locked, "locked routes need a plan to start from")
        return instance
    return starting_from(instance, operations.start, operations.locked)


class _Builder:
    def __init__(
        self, instance: NodeInstance | ArcInstance, operations: Operations, describe: Describe
    ) -> None:
        self.instance, self.operations, self.describe = instance, operations, describe
        self.notes: list[str] = []
        self.size = len(instance.loads.demand)
        self.has_stops = isinstance(instance, NodeInstance)
        unit = "stop, with the depots" if self.has_stops else "edge"
        self.columns = JobColumns(self.size, unit, describe, self._job)
        self.opens, self.closes = self.columns.windows(operations.windows)

    def rules(self) -> Rules:
        instance, operations = self.instance, self.operations
        require(operations.fleet, "the fleet has no vehicle")
        require(0 < operations.pace < math.inf, "the speed must be a positive number")
        require(operations.sites or not operations.unload_last, "unload_last needs a site")
        names, deliveries, pickups = self.columns.quantities(*self._loads())
        capacities = np.array([self._capacity(vehicle, names) for vehicle in operations.fleet])
        units, scales = _in_units(np.concatenate([deliveries, pickups, capacities]))
        require(
            np.isfinite(capacities).any()
            or not (self.has_stops and (deliveries.any() or pickups.any()))
            or any(vehicle.capacity is not None for vehicle in operations.fleet),
            "the stops have loads, so give the vehicles a capacity",
        )
        sites = tuple(map(self._site, operations.sites))
        deliveries, pickups, capacities = np.split(units, [self.size, 2 * self.size])
        vehicles = zip(operations.fleet, capacities.tolist(), strict=True)
        if isinstance(instance, ArcInstance):
            usual_service = instance.service_cost * operations.pace
        else:
            usual_service = instance.service_times
        urgency = self.columns.column(operations.urgency, "urgency", 0)
        rules = Rules(
            vehicles=tuple(self._vehicle(*pair, sites) for pair in vehicles),
            sites=sites,
            deliveries=deliveries,
            pickups=pickups,
            load_scales=scales,
            load_names=names,
            service=self.columns.column(operations.service_times, "service time", usual_service),
            opens=self.opens,
            closes=self.closes,
            release=self.columns.column(operations.release_times, "release time", 0),
            prizes=self.columns.column(operations.prizes, "prize", math.inf),
            urgency=None if operations.urgency is None else urgency.astype(np.int64),
            allowed=self._allowed(),
            pace=operations.pace,
            clock=operations.clock,
            unloads_last=operations.unload_last,
            balance=operations.balance,
        )
        for label, count in Counter(map(str, rules.vehicle_labels)).items():
            if count > 1:
                raise InputError(f"two vehicles are named {label}; names must differ")
        if self.has_stops:
            self._clear_places(rules)
        return rules

    def _clear_places(self, rules: Rules) -> None:
        """A depot or a site is no job, so it has no load, service time or release time."""
        for place in rules.places:
            require(
                not (rules.deliveries[place].any() or rules.pickups[place].any()),
                f"{self.describe(place)}: vehicles start, end or reload here, so it can have no "
                "load of its own; give that load a row of its own",
            )
            if rules.service[place] and isinstance(self.operations.service_times, Sized):
                self.notes.append(
                    f"The service time of {self.describe(place)} is not counted, since vehicles "
                    "start, end or reload there. A site has a duration of its own."
                )
        rules.service[rules.places] = rules.release[rules.places] = 0

    def _loads(self) -> tuple[Any, Any]:
        instance, operations = self.instance, self.operations
        deliveries, pickups = operations.deliveries, operations.pickups
        if deliveries is None and instance.loads.demand.any():
            deliveries = instance.loads.demand / float(instance.loads.scale)
        if not self.has_stops and operations.unload_last and pickups is None:
            deliveries, pickups = None, deliveries
        return deliveries, pickups

    def _capacity(self, vehicle: Vehicle, names: tuple[str, ...]) -> np.ndarray:
        capacity: Any = vehicle.capacity
        loads, who = self.instance.loads, f"vehicle {vehicle.name}".strip()
        if capacity is None:
            capacity = loads.quantity(loads.capacity) if loads.limited else [None] * len(names)
        if isinstance(capacity, Mapping):
            require(
                capacity.keys() == set(names),
                f"{who} has capacities for {', '.join(map(str, capacity))}, "
                f"but the loads are {', '.join(names)}",
            )
            capacity = [capacity[name] for name in names]
        amounts = np.atleast_1d(numbers(capacity, f"the capacity of a {who}"))
        require(
            amounts.shape == (len(names),),
            f"{who} needs one capacity for each kind of load: {', '.join(names)}",
        )
        amounts[np.isnan(amounts)] = math.inf
        require_usable(amounts[amounts < math.inf], "capacity", lambda _: who)
        return amounts

    def _place(self, id_: Id, role: str) -> int:
        position = self.instance.positions.get(str(id_))
        if position is None:
            noun = "stop" if self.has_stops else "vertex"
            raise InputError(f"{role} {id_} is not the id of any {noun}")
        return position

    def _within(self, window: Window, first: int, last: int | None) -> tuple[float, float]:
        """The part of a window after one place opens, and before another closes."""
        opens, closes = window[0] or 0.0, math.inf if window[1] is None else window[1]
        if self.has_stops:
            opens = max(opens, self.opens[first])
            closes = closes if last is None else min(closes, self.closes[last])
        return float(opens), float(closes)

    def _site(self, site: Site) -> ReloadSite:
        place = self._place(site.place, "site")
        window = self._within(site.window, place, place)
        return ReloadSite(place, float(site.duration), float(site.cost), *window)

    def _vehicle(
        self, vehicle: Vehicle, capacity: list[int], sites: tuple[ReloadSite, ...]
    ) -> VehicleType:
        instance = self.instance
        start = instance.depot if vehicle.start is None else self._place(vehicle.start, "start")
        end = start if vehicle.end is None else self._place(vehicle.end, "end")
        earliest, latest = self._within(vehicle.shift, start, None if vehicle.open_end else end)
        places = usable = {site.place for site in sites}
        if vehicle.reloads is not None:
            usable = {self._place(id_, "site") for id_ in vehicle.reloads}
            for place in usable - places:
                raise InputError(f"a vehicle may reload at {instance.ids[place]}, which is no site")
        jobs = instance.size - 1 if self.has_stops else instance.size
        return VehicleType(
            name=vehicle.name,
            count=int(vehicle.count or instance.vehicles or max(jobs, 1)),
            start=start,
            end=None if vehicle.open_end else end,
            capacity=tuple(capacity),
            earliest=earliest,
            latest=latest,
            max_duration=float(vehicle.max_duration or math.inf),
            max_length=float(vehicle.max_length or instance.max_length or math.inf),
            fixed_cost=float(vehicle.fixed_cost + getattr(instance, "dumping_cost", 0)),
            distance_cost=float(vehicle.distance_cost),
            time_cost=float(vehicle.time_cost),
            reloads=tuple(number for number, site in enumerate(sites) if site.place in usable),
        )

    def _allowed(self) -> np.ndarray:
        fleet, skills = self.operations.fleet, self.columns.listed(self.operations.skills)
        allowed = np.ones((len(fleet), self.size), bool)
        for row, vehicle in zip(allowed, fleet, strict=True):
            if vehicle.allowed is not None:
                row[:] = False
                row[[self._job(id_) for id_ in vehicle.allowed]] = True
        if skills is not None:
            require(
                len(skills) == self.size and not isinstance(skills, str),
                f"there must be {self.size} entries of skills, one per {self.columns.unit}",
            )
            owned = [_skill_set(vehicle.skills) for vehicle in fleet]
            needed = list(map(_skill_set, skills))
            met = {wanted: [wanted <= own for own in owned] for wanted in set(needed)}
            allowed &= np.array([met[wanted] for wanted in needed]).T
        return allowed

    def _job(self, id_: Id) -> int:
        if self.has_stops:
            return self._place(id_, "the job")
        require(id_ in range(self.size), f"the job {id_!r} is not the index of any edge")
        return int(id_)


def _skill_set(skills: Skills) -> frozenset[str]:
    if isinstance(skills, str) or not isinstance(skills, Collection):
        is_blank = skills in (None, "") or skills != skills  # pandas writes a blank as NaN
        return frozenset(() if is_blank else [str(skills)])
    return frozenset(map(str, skills))


def _in_units(quantities: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """Each column in whole units of its own, and those units per 1."""
    is_open = np.isinf(quantities)
    columns = [Loads.of(column, None) for column in np.where(is_open, 0, quantities).T]
    units = np.stack([column.demand for column in columns], axis=1)
    return np.where(is_open, UNLIMITED, units), tuple(column.scale for column in columns)
