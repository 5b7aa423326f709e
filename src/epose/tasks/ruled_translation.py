"""From an instance with rules to tasks, and from their plans back to solutions."""

from typing import NamedTuple

import numpy as np

from epose.problem.checker import LENGTH_TOLERANCE
from epose.problem.instance import ArcInstance, Instance
from epose.problem.loads import UNLIMITED
from epose.problem.rules import TIME_TOLERANCE, GivenRoute, Rules
from epose.problem.solution import Reload, Route, Solution
from epose.tasks.definition import DEPOT, Plan, Tasks, in_spatial_order, usable_arcs
from epose.tasks.plans import edge_route, route_slices
from epose.tasks.ruled_ground import Ground, ground_of
from epose.tasks.task_rules import TASK, VEHICLE, TaskRules

_UNEMPTIED = 100  # mean loads, so that skipping the last unloading does not pay
_URGENCY_BASE = 4.0
# Annealing compares single numbers, so dropping required work must cost more than any of these.
_NO_WAY_HEADROOM = 200  # legs with no road, with their penalties
_BALANCE_HEADROOM = 1e6  # times the cost, for the weight and the surcharges of long durations


class Kind(NamedTuple):
    """Vehicles that the search need not tell apart."""

    vehicle_type: int
    vehicles: list[int]  # positions in `Rules.vehicle_labels`


class Translation:
    """`tasks` leave out the locked routes. `start` has the other given ones."""

    def __init__(self, instance: Instance, rules: Rules) -> None:
        self.instance, self.rules = instance, rules
        self.locked = [route for route in rules.given if route.locked]
        self.given = [route for route in rules.given if route.calls and not route.locked]
        self.kinds = self._kinds()
        jobs = _jobs_of(instance, rules)
        settled = [call for route in self.locked for call in route.calls]
        self.jobs = jobs[~np.isin(jobs, settled)] if self.kinds else jobs[:0]
        self.first_site = len(self.jobs) + 1

    def _kinds(self) -> list[Kind]:
        types = self.rules.vehicle_types
        apart = [route.vehicle for route in self.given] if self.rules.keeps_given else []
        pooled = ~np.isin(np.arange(len(types)), [*apart, *(r.vehicle for r in self.locked)])
        pools = (
            np.flatnonzero(pooled & (types == kind)) for kind in range(len(self.rules.vehicles))
        )
        kinds = [Kind(kind, pool.tolist()) for kind, pool in enumerate(pools) if len(pool)]
        return kinds + [Kind(int(types[vehicle]), [vehicle]) for vehicle in apart]

    def tasks(self) -> Tasks:
        rules = self.rules
        ground = ground_of(self.instance, rules.places, self.jobs)
        sites = np.array([rules.places.index(site.place) for site in rules.sites]).repeat(2)
        loads = self._per_task(np.stack([rules.deliveries, rules.pickups], axis=2)[self.jobs])
        mean_loads = np.maximum(loads[1 : self.first_site].max(axis=2).mean(axis=0), 1)
        vehicles = self._vehicles(ground, mean_loads[0])
        work, required_prize = self._work(ground, vehicles)
        prizes = rules.prizes[self.jobs]
        return Tasks(
            distances=ground.distances,
            entry=np.concatenate([[0, 0], ground.entry, sites]).astype(np.uint32),
            exit=np.concatenate([[0, 0], ground.exit, sites]).astype(np.uint32),
            two_way=self._per_task(ground.two_way),
            demand=loads[:, 0, loads[:, 0].sum(axis=0).argmax()].copy(),
            duration=self._per_task(ground.own_length.astype(float)),
            service_cost=0.0,
            route_cost=0.0,
            capacity=UNLIMITED,
            max_length=np.inf,
            reversible=bool(ground.reversible),
            splittable=False,
            single_route=False,
            no_way=ground.no_way,
            rules=TaskRules(
                tasks=work,
                vehicles=vehicles,
                assignment=self._assignment(),
                loads=loads,
                capacity=np.array([rules.vehicles[k.vehicle_type].capacity for k in self.kinds]),
                load_weights=mean_loads[0] / mean_loads,
                travel=ground.travel,
                travel_is_length=isinstance(self.instance, ArcInstance),
                pace=float(rules.pace) if self._is_paced(ground) else 1.0,
                first_site=self.first_site,
                has_release=bool(work["release"].max() > vehicles["earliest"].min()),
                balance=bool(rules.balance),
                required_prize=required_prize,
                shown_prizes=self._per_task(np.where(prizes < np.inf, prizes, 0.0)),
            ),
        )

    def _is_paced(self, ground: Ground) -> bool:
        return isinstance(self.instance, ArcInstance) or not len(ground.travel)

    def _per_task(self, of_jobs: np.ndarray) -> np.ndarray:
        """With zeros for the depot and the sites."""
        return np.pad(of_jobs, [(1, len(self.rules.sites))] + [(0, 0)] * (of_jobs.ndim - 1))

    @property
    def _leeway(self) -> float:
        """Half of the checker's, so that rounding in running sums cannot cross that."""
        return TIME_TOLERANCE * self.rules.horizon / 2

    def _vehicles(self, ground: Ground, mean_load: float) -> np.ndarray:
        rules, table = self.rules, np.zeros(len(self.kinds), VEHICLE)
        for row, kind in zip(table, self.kinds, strict=True):
            given = rules.vehicles[kind.vehicle_type]
            for name in ("earliest", "fixed_cost", "distance_cost", "time_cost"):
                row[name] = getattr(given, name)
            for name in ("latest", "max_duration"):
                row[name] = getattr(given, name) + self._leeway
            row["max_length"] = min(
                given.max_length * (1 + LENGTH_TOLERANCE / 2), ground.no_way / 2
            )
            row["start"] = rules.places.index(given.start)
            row["end"] = ground.nowhere if given.end is None else rules.places.index(given.end)
            row["count"], row["reloads"] = len(kind.vehicles), bool(given.reloads)
            row["room"] = UNLIMITED if given.reloads else given.capacity[0]
            row["unemptied"] = _UNEMPTIED * mean_load * (rules.unloads_last and row["reloads"])
        return table

    def _work(self, ground: Ground, vehicles: np.ndarray) -> tuple[np.ndarray, float]:
        """Each task's times and prize, and the prize that stands for being required."""
        rules, jobs = self.rules, self.jobs
        table = np.zeros(self.first_site + len(rules.sites), TASK)
        for name in ("service", "opens", "closes", "release"):
            table[name][1 : self.first_site] = getattr(rules, name)[jobs]
        for row, site in zip(table[self.first_site :], rules.sites, strict=True):
            row["service"], row["opens"], row["closes"] = site.duration, site.opens, site.closes
        table["closes"] += self._leeway
        prizes = rules.prizes[jobs].astype(float)
        optional = np.isfinite(prizes)
        total = prizes[optional].sum()
        required = 2 * (len(jobs) * self._dearest_job(ground, vehicles, table) + total) or 1.0
        if ground.no_way < np.inf:  # soft limits must be able to pass over a missing road
            rate = (vehicles["distance_cost"] + vehicles["time_cost"] * rules.pace).max()
            required += _NO_WAY_HEADROOM * ground.no_way * rate
        if rules.balance:  # or serving nothing would be best
            required *= _BALANCE_HEADROOM
            prizes *= 1 + required / (2 * total or 1)
        urgency = 0 if rules.urgency is None else rules.urgency[jobs]
        table["prize"][1 : self.first_site] = np.where(
            optional, prizes, required * _URGENCY_BASE**urgency
        )
        return table, float(required)

    def _dearest_job(self, ground: Ground, vehicles: np.ndarray, work: np.ndarray) -> float:
        """More than any job can cost, with a vehicle and a reload of its own."""
        length = 3 * ground.longest_leg + ground.own_length.max()
        travel = 3 * ground.travel.max(where=ground.travel < ground.no_way, initial=0)
        time = (
            self.rules.horizon + max(travel, length * self.rules.pace) + 2 * work["service"].max()
        )
        costs = (
            vehicles["fixed_cost"]
            + vehicles["distance_cost"] * length
            + vehicles["time_cost"] * time
        )
        return float(costs.max()) + max((site.cost for site in self.rules.sites), default=0)

    def _assignment(self) -> np.ndarray:
        rules, types = self.rules, [kind.vehicle_type for kind in self.kinds]
        costs = np.full((len(types), self.first_site + len(rules.sites)), np.inf)
        costs[:, 1 : self.first_site][rules.allowed[np.ix_(np.array(types), self.jobs)]] = 0
        for row, vehicle_type in zip(costs, types, strict=True):
            for site in rules.vehicles[vehicle_type].reloads:
                row[self.first_site + site] = rules.sites[site].cost
        return costs

    def start(self, tasks: Tasks) -> Plan:
        """The given routes that are not locked, without what their vehicles may not do."""
        task_of = {job: task for task, job in enumerate(self.jobs.tolist(), 1)}
        task_of |= {~site: self.first_site + site for site in range(len(self.rules.sites))}
        kind_of = {vehicle: k for k, kind in enumerate(self.kinds) for vehicle in kind.vehicles}
        steps = []
        for route in self.given:
            kind = kind_of[route.vehicle]
            turns = route.turned or [False] * len(route.calls)
            for call, turned in zip(route.calls, turns, strict=True):
                task = task_of.get(call, DEPOT)
                if np.isfinite(tasks.rules.assignment[kind, task]):
                    steps.append((2 * task + (turned and tasks.two_way[task]), tasks.demand[task]))
            steps.append((DEPOT, kind))
        return Plan(*np.array(steps, np.int64).reshape(-1, 2).T.copy())

    def solution(self, plan: Plan) -> Solution:
        """Unchecked, and with the locked routes."""
        free = [iter(kind.vehicles) for kind in self.kinds]
        calls_of = np.concatenate([[0], self.jobs, ~np.arange(len(self.rules.sites))])
        routes = {route.vehicle: self._route(route, None) for route in self.locked if route.calls}
        for part in route_slices(plan):
            calls = calls_of[plan.arcs[part] // 2]
            if (calls >= 0).any():
                vehicle = next(free[plan.amounts[part.stop]])
                routes[vehicle] = self._route(
                    GivenRoute(vehicle, tuple(calls)), plan.arcs[part] % 2
                )
        return Solution(self.instance.problem, [routes[vehicle] for vehicle in sorted(routes)])

    def _route(self, route: GivenRoute, turned: np.ndarray | None) -> Route:
        instance, rules, calls = self.instance, self.rules, np.array(route.calls)
        label = rules.vehicle_labels[route.vehicle]
        places = [call if call >= 0 else rules.sites[~call].place for call in calls.tolist()]
        if not isinstance(instance, ArcInstance):
            sides = None if turned is None or instance.road_legs is None else turned.tolist()
            return Route([instance.ids[place] for place in places], vehicle=label, sides=sides)
        is_job = calls >= 0
        if turned is None:
            arcs = (2 * calls + route.turned)[is_job]
        else:
            arcs = usable_arcs(instance, calls[is_job])[
                2 * np.arange(is_job.sum()) + turned[is_job]
            ]
        reloads = [
            Reload(int(is_job[:at].sum()), instance.ids[places[at]])
            for at in np.flatnonzero(~is_job)
        ]
        return Route(edges=edge_route(instance, arcs).edges, vehicle=label, reloads=reloads)


def _jobs_of(instance: Instance, rules: Rules) -> np.ndarray:
    if isinstance(instance, ArcInstance):
        return np.flatnonzero(instance.required)
    nodes = in_spatial_order(instance)
    return nodes[~np.isin(nodes, rules.places)]
