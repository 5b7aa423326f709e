"""Drives one route by the rules: its loads, times and cost, and each rule that it breaks."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from epose.problem.distance_metrics import Metric
from epose.problem.instance import ArcInstance, Id, Instance
from epose.problem.loads import plain_number
from epose.problem.plain_rules import rules_of
from epose.problem.rules import TIME_TOLERANCE, Rules, VehicleType
from epose.problem.solution import Call, Route

# Lets 0.1 + 0.2 meet a length limit of 0.3.
LENGTH_TOLERANCE = 1e-12


class Itinerary(NamedTuple):
    """A route in the terms of `Rules`."""

    title: str  # "route 3", for messages
    kind: int  # a position in `Rules.vehicles`
    calls: np.ndarray  # a job, or ~k for `Rules.sites[k]`


class Terms(NamedTuple):
    """What the rules ask at each call of a route."""

    earliest: float  # departure
    opens: list[float]
    closes: list[float]
    service: list[float]
    held: list[float]  # the vehicle stays until the goods of its next trip are released


class Driver:
    """Collects in `faults` what the routes that it drives do wrong."""

    def __init__(self, instance: Instance) -> None:
        self.instance, self.rules = instance, rules_of(instance)
        self.faults: list[str] = []
        self.is_plain = instance.rules is None
        rules, sites = self.rules, self.rules.sites[::-1]
        self.slack = TIME_TOLERANCE * rules.horizon
        # The sites follow the jobs in reverse, so that a call indexes these columns as it is.
        of_sites = [(site.opens, site.closes, site.duration, -math.inf) for site in sites]
        of_jobs = [rules.opens, rules.closes, rules.service, rules.release]
        self._times = np.hstack([of_jobs, np.reshape(of_sites, (-1, 4)).T])  # (4, jobs + sites)
        self._scales = np.array(rules.load_scales, float)
        # Sums of tenths would print as 827.3000000000001.
        decimal = getattr(instance, "metric", None) in (Metric.TENTHS, Metric.THOUSANDTHS)
        self.number = plain_number if self.is_plain and not decimal else tidy

    def drive(self, route: Route, plan: Itinerary, distance: float, travel: np.ndarray) -> Route:
        """The route with its figures. `travel` has the time of each leg, the last one included."""
        vehicle = self.rules.vehicles[plan.kind]
        self._check_calls(plan, vehicle)
        figures = self._carry(plan, vehicle)
        self._check_length(plan, distance, vehicle.max_length)
        departure, duration, schedule = self._time(plan, vehicle, travel.tolist())
        cost = vehicle.fixed_cost + vehicle.distance_cost * distance + vehicle.time_cost * duration
        cost += sum(self.rules.sites[~call].cost for call in plan.calls[plan.calls < 0].tolist())
        return replace(
            route,
            cost=self.number(cost),
            distance=self.number(distance),
            start=self.instance.ids[vehicle.start],
            end=None if vehicle.end is None else self.instance.ids[vehicle.end],
            departure=tidy(departure),
            duration=tidy(duration),
            schedule=schedule,
            **figures,
        )

    def drive_plain(self, route: Route, plan: Itinerary, distance: float, load: float) -> Route:
        """A textbook route has no times, but service times count towards its length limit."""
        instance, vehicle, loads = self.instance, self.rules.vehicles[0], self.instance.loads
        if load - loads.capacity > 1e-6:
            self.faults.append(
                f"{plan.title} carries {loads.quantity(load)}, "
                f"above the capacity {loads.quantity(loads.capacity)}"
            )
        if instance.max_length is not None:
            is_arcs = isinstance(instance, ArcInstance)
            service = 0 if is_arcs else self.rules.service[plan.calls].sum()
            self._check_length(plan, distance + service, instance.max_length)
        return replace(
            route,
            load=None if instance.problem == "tsp" else loads.quantity(load),
            cost=self.number(vehicle.fixed_cost + distance),
            distance=self.number(distance),
        )

    def _check_length(self, plan: Itinerary, length: float, limit: float) -> None:
        if length > limit * (1 + LENGTH_TOLERANCE):
            self.faults.append(f"{plan.title} is {length:.12g} long, above the limit {limit:.12g}")

    def terms(self, plan: Itinerary) -> Terms:
        opens, closes, service, release = self._times[:, plan.calls].tolist()
        held, latest = [-math.inf] * len(release), -math.inf
        for at in reversed(range(len(release))):
            if release[at] == -math.inf:  # a site
                held[at], latest = latest, -math.inf
            elif release[at] > latest:
                latest = release[at]
        earliest = max(self.rules.vehicles[plan.kind].earliest, latest)
        return Terms(earliest, opens, closes, service, held)

    def _time(
        self, plan: Itinerary, vehicle: VehicleType, travel: list[float]
    ) -> tuple[float, float, list[Call]]:
        terms, rules, calls = self.terms(plan), self.rules, plan.calls.tolist()
        now = departure = terms.earliest + _useful_delay(terms, travel)
        times = []
        for call, leg, opens, closes, service, held in zip(calls, travel, *terms[1:], strict=False):
            arrive = now + leg
            start = max(arrive, opens)
            now = max(start + service, held)
            times.append((arrive, start, now))
            if start > closes + self.slack:
                self.faults.append(
                    f"{plan.title} reaches {self.label(call)} at {time_text(rules, start)}, "
                    f"after its window closes at {time_text(rules, closes)}"
                )
        now += travel[-1]
        if now > vehicle.latest + self.slack:
            self.faults.append(
                f"{plan.title} ends at {time_text(rules, now)}, "
                f"after its shift does at {time_text(rules, vehicle.latest)}"
            )
        if now - departure > vehicle.max_duration + self.slack:
            self.faults.append(
                f"{plan.title} takes {span_text(rules, now - departure)}, "
                f"above the limit {span_text(rules, vehicle.max_duration)}"
            )
        rows = zip(calls, _tidy_rows(np.array(times)), strict=True)
        return departure, now - departure, [Call(self.id(call), *row) for call, row in rows]

    def _carry(self, plan: Itinerary, vehicle: VehicleType) -> dict[str, Any]:
        rules, calls = self.rules, plan.calls
        reloads = [at for at, call in enumerate(calls.tolist()) if call < 0]
        on_board = np.empty((len(calls) + 1, len(self._scales)), np.int64)
        for first, last in pairwise([0, *(at + 1 for at in reloads), len(on_board)]):
            jobs = calls[first : last - 1]
            drops = rules.deliveries[jobs]
            on_board[first] = drops.sum(axis=0)
            on_board[first + 1 : last] = on_board[first] + (rules.pickups[jobs] - drops).cumsum(0)
        peaks = on_board.max(axis=0).tolist()
        for dimension, (peak, capacity) in enumerate(zip(peaks, vehicle.capacity, strict=True)):
            if peak > capacity:
                self._name_overloads(plan, on_board[:, dimension], dimension, reloads)
        most = [
            plain_number(peak / scale) for peak, scale in zip(peaks, rules.load_scales, strict=True)
        ]
        by_name = dict(zip(rules.load_names, most, strict=True)) if most[1:] else None
        return {"load": most[0], "loads": by_name, "on_board": on_board / self._scales}

    def _name_overloads(
        self, plan: Itinerary, on_board: np.ndarray, dimension: int, reloads: list[int]
    ) -> None:
        rules, capacity = self.rules, self.rules.vehicles[plan.kind].capacity[dimension]
        firsts = [0, *(at + 1 for at in reloads)]
        for trip, loads in enumerate(np.split(on_board, firsts[1:])):
            if loads.max() > capacity:
                where = f" on trip {trip + 1}" * bool(reloads)
                if peak := int(loads.argmax()):
                    where = f" after {self.label(int(plan.calls[firsts[trip] + peak - 1]))}"
                excess = excess_text(rules, dimension, loads.max(), capacity, where)
                self.faults.append(f"{plan.title} carries {excess}")

    def _check_calls(self, plan: Itinerary, vehicle: VehicleType) -> None:
        jobs = plan.calls[plan.calls >= 0]
        for job in jobs[~self.rules.allowed[plan.kind, jobs]].tolist():
            self.faults.append(
                f"{plan.title} serves {self.label(job)}, "
                "for which its vehicle lacks the skill or the permission"
            )
        for call in plan.calls[plan.calls < 0].tolist():
            if ~call not in vehicle.reloads:
                self.faults.append(
                    f"{plan.title} calls at {self.label(call)}, which it may not use"
                )
        if self.rules.unloads_last and vehicle.reloads and plan.calls[-1] >= 0:
            self.faults.append(f"{plan.title} must unload at a site before it ends")

    def notes(self, cost: float) -> tuple[str, ...]:
        """What the user should know about the cost of the routes that were driven."""
        return ()

    def sites_by_place(self, kind: int) -> dict[int, int]:
        """The call that a visit to each site's place stands for; the vehicle's own sites win."""
        sites = self.rules.sites
        order = [*range(len(sites)), *self.rules.vehicles[kind].reloads[::-1]]
        return {sites[site].place: ~site for site in order}

    def position(self, id_: Id) -> int | None:
        position = self.instance.positions.get(str(id_))
        if position is None:
            self.faults.append(f"the instance has no node {id_}")
        return position

    def id(self, call: int) -> Id:
        if call < 0:
            return self.instance.ids[self.rules.sites[~call].place]
        return job_id(self.instance, call)

    def label(self, call: int) -> str:
        return f"site {self.id(call)}" if call < 0 else job_label(self.instance, call)


def _useful_delay(terms: Terms, travel: list[float]) -> float:
    """How much later the vehicle can leave to wait less, without making any call late."""
    now, waited, delay = terms.earliest, 0.0, math.inf
    for leg, opens, closes, service, held in zip(travel, *terms[1:], strict=False):
        now += leg
        if now < opens:
            waited, now = waited + opens - now, opens
        delay = min(delay, waited + max(0.0, closes - now))
        now += service
        if now < held:
            waited, now = waited + held - now, held
    return min(delay, waited)


def job_id(instance: Instance, job: int) -> Id:
    return job if isinstance(instance, ArcInstance) else instance.ids[job]


def job_label(instance: Instance, job: int) -> str:
    if isinstance(instance, ArcInstance):
        return f"edge {instance.edge_label(job)} (index {job})"
    return f"stop {instance.ids[job]}"


def tidy(value: float) -> int | float:
    """Without the last digits, which hold only the noise of adding floats."""
    return plain_number(value if float(value).is_integer() else float(f"{value:.14g}"))


def _tidy_rows(times: np.ndarray) -> list[list[float]]:
    digits = 13 - int(math.log10(abs(times.item(-1)) or 1))  # the last is the latest
    rounded = times.round(min(digits, 22))
    return (rounded.astype(int) if digits > 0 and not (rounded % 1).any() else rounded).tolist()


def time_text(rules: Rules, time: float) -> str:
    if not rules.clock:
        return f"{time:.10g}"
    minutes, seconds = divmod(math.ceil(time - 1e-6), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds)


def span_text(rules: Rules, span: float) -> str:
    return time_text(rules, span).removeprefix("0") + " h" if rules.clock else f"{span:.10g}"


def excess_text(rules: Rules, dimension: int, load: int, capacity: int, where: str = "") -> str:
    """As in "12 after stop 4, above the capacity 10 for pallets"."""
    scale, name = rules.load_scales[dimension], rules.load_names[dimension]
    carried, limit = (plain_number(float(units) / scale) for units in (load, capacity))
    return f"{carried}{where}, above the capacity {limit}" + f" for {name}" * (name != "demand")
