"""Small random problems with any mix of rules, and their optima by trying everything.

All numbers are whole, so a route's best departure is found by trying each one.
"""

import itertools
import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from support import floyd_warshall

import epose
from epose import Reload, Route, Served, Site, Vehicle

FEATURES = [
    "durations",
    "windows",
    "service",
    "release",
    "pickups",
    "two loads",
    "prizes",
    "skills",
    "mixed fleet",
    "depots",
    "open end",
    "shifts",
    "limits",
    "time cost",
    "sites",
    "unload last",
    "balance",
]
LAST_DEPARTURE = 40  # no window opens, and nothing is released, later
PLACES = 3  # the first nodes or vertices, where vehicles may start, end or reload


@dataclass
class Problem:
    """A call is a `Site`, or a job with the nodes at which it is entered and left."""

    instance: object
    fleet: list  # one entry per vehicle
    keywords: dict
    ways: dict  # for each job, its calls
    lengths: np.ndarray
    times: np.ndarray
    along: list  # the length of each job
    has_edges: bool

    def route(self, number, calls):
        if not self.has_edges:
            return Route([c.place if isinstance(c, Site) else c[0] for c in calls], vehicle=number)
        at_sites = [(at, call) for at, call in enumerate(calls) if isinstance(call, Site)]
        return Route(
            edges=[Served(*call) for call in calls if not isinstance(call, Site)],
            reloads=[Reload(at - k, site.place) for k, (at, site) in enumerate(at_sites)],
            vehicle=number,
        )

    def drive(self, vehicle, calls):
        """The route's cost and duration, or None if it breaks a rule."""
        given, trips = self.keywords, [[]]
        for call in calls:
            trips.append([]) if isinstance(call, Site) else trips[-1].append(call[0])
        jobs = [job for trip in trips for job in trip]
        if any(not set(given["skills"][job]) <= set(vehicle.skills) for job in jobs):
            return None
        if given["unload_last"] and not isinstance(calls[-1], Site):
            return None
        for trip in trips:
            load = given["demands"][trip].sum(axis=0)
            changes = given["pickups"][trip] - given["demands"][trip]
            if (np.cumsum([load, *changes], axis=0) > vehicle.capacity).any():
                return None
        here, legs = vehicle.start, []
        for call in calls:
            entry, leaving = (call.place, call.place) if isinstance(call, Site) else call[1:]
            legs.append((here, entry))
            here = leaving
        legs.append((here, here if vehicle.open_end else vehicle.end))
        distance = sum(self.lengths[leg] for leg in legs) + sum(self.along[job] for job in jobs)
        duration = self._least_duration(vehicle, calls, trips, legs)
        if distance > (vehicle.max_length or 1e9) or duration > (vehicle.max_duration or 1e9):
            return None
        cost = vehicle.fixed_cost + vehicle.distance_cost * distance + vehicle.time_cost * duration
        return cost + sum(call.cost for call in calls if isinstance(call, Site)), duration

    def _least_duration(self, vehicle, calls, trips, legs):
        given = self.keywords
        released = (max(given["release_times"][trip], default=0) for trip in trips)
        departures = np.arange(max(vehicle.shift[0], next(released)), LAST_DEPARTURE + 1.0)
        now, on_time = departures, True
        for call, leg in zip(calls, legs, strict=False):
            is_site = isinstance(call, Site)
            opens, closes = call.window if is_site else given["windows"][call[0]]
            now = np.maximum(now + self.times[leg], opens)
            on_time &= now <= closes
            if is_site:
                now = np.maximum(now + call.duration, next(released))
            else:
                now = now + given["service_times"][call[0]]
        now = now + self.times[legs[-1]]
        return (now - departures)[on_time & (now <= vehicle.shift[1])].min(initial=math.inf)

    def sequences(self, jobs):
        """Every order and direction of the jobs, with or without a site in each gap."""
        pauses = [(), *((site,) for site in self.keywords["sites"])]
        for order in itertools.permutations(jobs):
            for calls in itertools.product(*(self.ways[job] for job in order)):
                for first, *after in itertools.product(pauses, repeat=len(jobs) + 1):
                    pairs = zip(calls, after, strict=True)
                    yield [*first, *(entry for call, more in pairs for entry in (call, *more))]

    def optimum(self):
        """The least longest duration (0 without balance) and cost; None if there is no plan."""

        @cache
        def routes(vehicle, jobs):
            if not jobs:
                return {(0, 0)}
            return {self.drive(vehicle, calls) for calls in self.sequences(jobs)} - {None}

        plans = []
        for owners in itertools.product(range(-1, len(self.fleet)), repeat=len(self.ways)):
            share = dict.fromkeys(range(-1, len(self.fleet)), ())
            for job, owner in zip(self.ways, owners, strict=True):
                share[owner] += (job,)
            missed = sum(self.keywords["prizes"][job] for job in share[-1])
            if missed == math.inf:
                continue
            choices = [routes(vehicle, share[k]) for k, vehicle in enumerate(self.fleet)]
            if all(choices):
                # Balance ranks the prizes missed first, or serving nothing would be best.
                rank, longest = 0, math.inf
                if self.keywords["balance"]:
                    rank, longest = missed, max(min(d for _, d in own) for own in choices)
                cost = missed + sum(min(c for c, d in own if d <= longest) for own in choices)
                plans.append((rank, longest if self.keywords["balance"] else 0, cost))
        return min(plans)[1:] if plans else None


def random_problem(seed, features, has_edges, jobs=4):
    """Its `instance` is the `InputError`, if there is one."""
    random = np.random.default_rng(seed)

    def drawn(feature, low, high, shape=None, otherwise=0):
        values = random.integers(low, high + 1, shape)
        return values if feature in features else values * 0 + otherwise

    balance = "balance" in features
    has_sites = bool({"sites", "unload last"} & features)
    sites = [
        Site(
            int(random.integers(PLACES)),
            int(random.integers(4)),
            int(random.integers(4)),
            (int(drawn("windows", 0, 15)), float(drawn("windows", 40, 90, otherwise=math.inf))),
        )
    ] * has_sites
    kinds = 1 + ("two loads" in features)
    types = []
    for _ in range(2 if features & {"mixed fleet", "depots", "skills"} else 1):
        open_end = bool(drawn("open end", 0, 1))
        vehicle = Vehicle(
            count=int(random.integers(1, 3)),
            capacity=tuple(random.integers(4, 10, kinds).tolist()),
            start=int(drawn("depots", 0, PLACES - 1)),
            end=None if open_end else int(drawn("depots", 0, PLACES - 1)),
            open_end=open_end,
            shift=(int(drawn("shifts", 0, 10)), float(drawn("shifts", 40, 80, otherwise=math.inf))),
            max_duration=int(drawn("shifts", 25, 60)) or None,
            max_length=int(drawn("limits", 20, 45)) or None,
            fixed_cost=int(drawn("mixed fleet", 0, 12)),
            distance_cost=int(drawn("mixed fleet", 1, 3, otherwise=1)),
            time_cost=int(drawn("time cost", 0, 2)),
            skills=[("a",), ("a", "b"), ("b",)][len(types) + int(random.integers(2))],
        )
        types.append(vehicle)

    if has_edges:
        ring = [(v, (v + 1) % 5, int(random.integers(1, 6)), 0, False) for v in range(5)]
        rows = [
            (
                *random.integers(5, size=2).tolist(),
                int(random.integers(1, 6)),
                1,
                random.random() < 0.3,
            )
            for _ in range(jobs)
        ] + ring
        size, lengths, along = len(rows), floyd_warshall(rows), [row[2] for row in rows]
        ways = {
            job: [(job, tail, head)] + [(job, head, tail)] * (not oneway)
            for job, (tail, head, _, _, oneway) in enumerate(rows[:jobs])
        }
        speed = 0.5 if "durations" in features else 1
        times, own = lengths / speed, {"speed": speed}
    else:
        places = {site.place for site in sites} | {p for v in types for p in (v.start, v.end)}
        size, along = len(places - {None}) + jobs, [0] * (PLACES + jobs)
        size = max(size, PLACES)
        lengths, times = (_metric(random, size) for _ in range(2))
        times, own = (times, {"durations": times}) if "durations" in features else (lengths, {})
        ways = {job: [(job, job, job)] for job in range(size) if job not in places}

    is_job = np.isin(np.arange(size), list(ways))
    opens = drawn("windows", 0, LAST_DEPARTURE, size) * is_job
    widths = np.where(is_job, drawn("windows", 5, 30, size, math.inf), math.inf)
    is_optional = (random.random(size) < 0.5) & ("prizes" in features)
    keywords = {
        "demands": random.integers(1, 5, (size, kinds)) * is_job[:, None],
        "pickups": drawn("pickups", 0, 4, (size, kinds)) * is_job[:, None],
        "windows": np.stack([opens, opens + widths], axis=1),
        "service_times": drawn("service", 0, 5, size) + np.array(along[:size]),
        "release_times": drawn("release", 0, 25, size) * random.integers(2, size=size),
        "prizes": np.where(is_optional, random.integers(1, 25, size), math.inf),
        "skills": [["", "a", "b"][skill] for skill in drawn("skills", 0, 2, size)],
        "sites": sites,
        "unload_last": "unload last" in features,
        "balance": balance,
    }
    try:
        build = epose.from_edges if has_edges else epose.from_distances
        instance = build(rows if has_edges else lengths, vehicles=types, **keywords, **own)
    except epose.InputError as error:
        instance = error
    fleet = [vehicle for vehicle in types for _ in range(vehicle.count)]
    return Problem(instance, fleet, keywords, ways, lengths, times, along, has_edges)


def _metric(random, size):
    legs = [(a, b, random.integers(1, 12), 0, True) for a in range(size) for b in range(size)]
    return floyd_warshall(legs)
