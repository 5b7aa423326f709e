"""A first plan: one vehicle after another follows the postman's tours for as long as it may."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from epose.problem.instance import ArcInstance
from epose.problem.reach import Reach
from epose.problem.rules import Rules, VehicleType
from epose.solving.districts.street_plan import Run, StreetPlan

_BISECTIONS = 14


class _Job(NamedTuple):
    arc: int
    previous: int  # the arc before it on its tour
    gap: float  # the length from there
    length: float
    service: float
    closes: float
    load: int
    # At the start of a trip that is to be kept whole, what all of it takes; otherwise 0.
    trip_load: int = 0
    trip_time: float = 0.0


def split(
    instance: ArcInstance, rules: Rules, tours: list[np.ndarray], trips: Sequence[np.ndarray] = ()
) -> StreetPlan:
    """`tours` come in the order of their urgency. The same vehicles may serve all of a tour.

    The `trips` are served last. A vehicle refills, or goes home, before one that it cannot finish.
    """
    splitter = _Splitter(instance, rules, tours)
    if trips:
        splitter.add_trips(trips)
    plan, durations = splitter.plan(math.inf)
    if rules.balance and durations:
        low, high = 0.9 * sum(durations) / len(rules.vehicle_types), max(durations)
        for _ in range(_BISECTIONS):
            evener, durations = splitter.plan(middle := math.sqrt(low * high))
            if len(evener.left_over) <= len(plan.left_over):
                plan, high = evener, max(durations)
            else:
                low = middle
    return plan


class _Splitter:
    def __init__(self, instance: ArcInstance, rules: Rules, tours: list[np.ndarray]) -> None:
        self.instance, self.rules, self.network = instance, rules, instance.network
        self.tours = [self._jobs(tour) for tour in tours]
        self.reach = reach = Reach(instance, rules)
        self.outward = {place: reach.outward(place)[0] for place in rules.places}
        self.homeward = {place: reach.homeward(place)[0] for place in rules.places}
        self.endings = [self._ending(kind) for kind in range(len(rules.vehicles))]

    def add_trips(self, trips: Sequence[np.ndarray]) -> None:
        jobs, first = self._jobs(np.concatenate(trips)), 0
        for trip in trips:
            own = jobs[first : first + len(trip)]
            time = sum(job.service for job in own) + self.rules.pace * sum(j.gap for j in own[1:])
            jobs[first] = own[0]._replace(trip_load=sum(job.load for job in own), trip_time=time)
            first += len(trip)
        self.tours.append(jobs)

    def _jobs(self, arcs: np.ndarray) -> list[_Job]:
        rules, edges, previous = self.rules, arcs // 2, np.append(arcs[0], arcs[:-1])
        loads = (rules.deliveries + rules.pickups)[edges, 0]
        work = self.instance.service_cost[edges], rules.service[edges], rules.closes[edges]
        columns = arcs, previous, self._gaps(previous, arcs), *work, loads
        return list(map(_Job, *(column.tolist() for column in columns)))

    def _gaps(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        network = self.network
        return network.driven(network.paths(network.exit[before], network.entry[after]).costs)

    def _ending(self, kind: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """After each arc: the length and the time to the route's end, and the site on the way."""
        rules, vehicle = self.rules, self.rules.vehicles[kind]
        if not (rules.unloads_last and vehicle.reloads):
            back = (
                np.zeros(len(self.network.exit))
                if vehicle.end is None
                else self.homeward[vehicle.end]
            )
            return back, back * rules.pace, np.full(len(back), -1)
        places = [rules.sites[site].place for site in vehicle.reloads]
        onward = [
            self.reach.between(p, p if vehicle.end is None else vehicle.end)[0] for p in places
        ]
        lengths = np.array([self.homeward[place] for place in places]) + onward
        times = lengths * rules.pace + [[rules.sites[site].duration] for site in vehicle.reloads]
        best = times.argmin(axis=0), np.arange(times.shape[1])
        return lengths[best], times[best], np.array(vehicle.reloads)[best[0]]

    def plan(self, longest: float) -> tuple[StreetPlan, list[float]]:
        """With no route that takes more than `longest`. Also returns the routes' durations."""
        rules, queues = self.rules, [deque(tour) for tour in self.tours]
        idle = [vehicle.count for vehicle in rules.vehicles]
        runs, durations, left_over = [], [], []
        while queues := [queue for queue in queues if queue]:
            arc = queues[0][0].arc
            kinds = [k for k, count in enumerate(idle) if count and rules.allowed[k, arc // 2]]
            for kind in sorted(kinds, key=lambda k: self.outward[rules.vehicles[k].start][arc]):
                calls, duration = self._drive(kind, queues, longest)
                if calls:
                    idle[kind] -= 1
                    runs.append(Run(kind, np.array(calls)))
                    durations.append(duration)
                    break
            else:
                left_over.append(queues[0].popleft().arc)
        return StreetPlan(self.instance, rules, runs, np.array(left_over, int)), durations

    def _drive(
        self, kind: int, queues: list[deque[_Job]], longest: float
    ) -> tuple[list[int], float]:
        """One vehicle takes jobs off each queue in turn. Returns its calls and their duration.

        It makes no call unless it can serve the first job of the first queue.
        """
        rules, vehicle = self.rules, self.rules.vehicles[kind]
        home_length, home_time, last_site = self.endings[kind]
        deadline = min(vehicle.latest, vehicle.earliest + min(vehicle.max_duration, longest))
        calls: list[int] = []
        now, driven, carried, last = vehicle.earliest, 0.0, 0, -1
        for queue in queues:
            while queue and rules.allowed[kind, queue[0].arc // 2]:
                job = queue[0]
                gap, site = self._way_to(job, vehicle, last, carried)
                reloading = rules.sites[site].duration if site >= 0 else 0.0
                start = now + gap * rules.pace + reloading
                load = job.load if site >= 0 else carried + job.load
                finish, length = start + job.service, driven + gap + job.length
                fits = (
                    gap < math.inf
                    and load <= vehicle.capacity[0]
                    and start <= job.closes
                    and (last < 0 or start + job.trip_time <= deadline)
                    and finish + home_time.item(job.arc) <= deadline
                    and length + home_length.item(job.arc) <= vehicle.max_length
                )
                if not fits:
                    break
                calls += [~site, job.arc] if site >= 0 else [job.arc]
                now, driven, carried, last = finish, length, load, job.arc
                queue.popleft()
            if not calls:
                return [], 0.0
        if last_site[last] >= 0:
            calls.append(~last_site.item(last))
        return calls, now + home_time.item(last) - vehicle.earliest

    def _way_to(
        self, job: _Job, vehicle: VehicleType, last: int, carried: int
    ) -> tuple[float, int]:
        """The length from the `last` arc (-1 at the start), and the site on the way or -1."""
        if last < 0:
            return self.outward[vehicle.start].item(job.arc), -1
        if vehicle.reloads and carried + max(job.load, job.trip_load) > vehicle.capacity[0]:
            return min((self._via(last, site, job.arc), site) for site in vehicle.reloads)
        if job.previous == last:
            return job.gap, -1
        return self._gaps(np.array([last]), np.array([job.arc])).item(), -1

    def _via(self, before: int, site: int, after: int) -> float:
        place = self.rules.sites[site].place
        return self.homeward[place].item(before) + self.outward[place].item(after)
