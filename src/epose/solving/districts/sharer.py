"""Cutting a tour into even routes, by annealing."""

import math
from collections.abc import Sequence

import numpy as np

from epose.problem.reach import Reach
from epose.problem.rules import VehicleType
from epose.solving.districts.evening import Cuts, Tour, add_cuts, exchange, move_cuts
from epose.solving.districts.street_plan import StreetPlan
from epose.system.budget import Budget

_FILL = 0.985  # of its limit, for the average route
# Sweep by sweep, the unevenness that a move may add, as a share of a full route.
_HEATS = np.append(np.geomspace(0.4, 0.02, 120), np.geomspace(0.02, 0.001, 20))
_WARM_SWEEPS = 40  # until then the cuts are too dear to tell how many routes it takes
_PRICE = 0.5  # of that unevenness, in mean streets
_EXCHANGES = 32  # per route and sweep, at most
_FEWER_FROM = 15_000  # streets; each exchange walks along two routes
_ATTEMPTS = 6
_TIME_SHARE = 0.15  # sweeps are repeated if they take less of the time that is left
_MOST_REPEATS = 8


def shift_length(vehicle: VehicleType) -> float:
    return min(vehicle.latest - vehicle.earliest, vehicle.max_duration)


def evened(sharer: "Sharer", budget: Budget) -> list[np.ndarray]:
    """The arcs of routes that keep the limits, or no routes."""
    fleet = sharer.fleet
    wanted = fleet if sharer.balances else math.ceil(sharer.sizes.sum())
    started, time = budget.elapsed, _TIME_SHARE * budget.remaining
    for attempt in range(_ATTEMPTS):
        for sweep in range(_WARM_SWEEPS * (attempt > 0), len(_HEATS)):
            if budget.interrupted or budget.remaining <= 0:
                return []
            if sweep >= _WARM_SWEEPS:
                wanted = max(wanted, math.ceil(sharer.sizes.sum() / _FILL))
            for _ in range(_MOST_REPEATS):
                sharer.sweep(min(wanted, fleet), _HEATS.item(sweep))
                if not budget.seconds or budget.elapsed >= started + time * sweep / len(_HEATS):
                    break
        if sharer.fits():
            return sharer.routes()
        if wanted >= fleet:
            break
        wanted += math.ceil(wanted * 0.01 * 2**attempt)
    return []


class Sharer:
    def __init__(
        self,
        plan: StreetPlan,
        arcs: np.ndarray,
        vehicle: VehicleType,
        starts: Sequence[int],
        ends: Sequence[int | None],
    ) -> None:
        """A route leaves from the nearest of the `starts`, and ends at the nearest of `ends`."""
        instance, rules = plan.instance, plan.rules
        network, edges = instance.network, arcs // 2
        self.arcs, self.count, self.random = arcs, 1, np.random.default_rng(0)
        self.fleet, self.balances = min(vehicle.count, len(arcs)), rules.balance
        self.street = float(instance.service_cost[edges].mean()) or 1.0
        reach, graph = Reach(instance, rules), network.graph
        outward = np.min([reach.outward(start)[0, arcs] for start in starts], axis=0)
        homeward = np.min(
            [0 * outward if end is None else reach.homeward(end)[0, arcs] for end in ends], axis=0
        )
        exits, entries = network.exit[arcs].astype(np.int64), network.entry[arcs].astype(np.int64)
        gaps = np.append(outward[0], network.driven(network.paths(exits[:-1], entries[1:]).costs))

        loads = (rules.deliveries + rules.pickups)[edges, 0]
        per_length = np.array([1, rules.pace, 0])  # of length, time and load
        own = np.stack([instance.service_cost[edges], rules.service[edges], loads], axis=1)
        own += gaps[:, None] * per_length
        own[-1] += homeward[-1] * per_length
        full = limits = np.array(
            [vehicle.max_length, shift_length(vehicle), vehicle.capacity[0]], float
        )
        if rules.balance:
            full = np.minimum(limits, [math.inf, own[:, 1].sum() / vehicle.count or 1, math.inf])
        limits = limits + np.array([0, 0, 0.5])  # a whole load may just fill a vehicle
        self.most = np.divide(limits, full, where=full < math.inf, out=np.ones(3)) - 1e-9
        own /= full

        is_free = graph.data == network.overshoot[graph.indices]
        turns = graph.indptr.astype(np.int64), np.where(is_free, graph.indices, -1).astype(np.int64)
        self.tour = Tour(gaps, outward, homeward, per_length / full, exits, entries, *turns)
        following, zeros = np.append(np.arange(1, len(arcs)), -1), np.zeros(len(arcs), np.int64)
        total = own.sum(axis=0) + np.zeros_like(own)
        sides = np.zeros((len(arcs), 2), np.int64)
        self.cuts = Cuts(following, zeros, own, own.cumsum(axis=0), zeros.copy(), total, sides)

        order = np.argsort(network.heads[arcs], kind="stable")
        heads = network.heads[arcs][order]
        pairs = [
            np.stack([order[:-k], order[k:]], axis=1)[heads[:-k] == heads[k:]] for k in (1, 2, 3)
        ]
        self.pairs = self.random.permutation(np.vstack(pairs))

    @property
    def sizes(self) -> np.ndarray:
        return self.cuts.total[: self.count].max(axis=1)

    def fits(self) -> bool:
        return bool((self.cuts.total[: self.count] <= self.most).all())

    def sweep(self, routes: int, heat: float) -> None:
        """Cut the largest routes until there are that many, and try both moves."""
        weight = _PRICE * self.street / heat**2
        while self.count < routes:
            divisible = np.flatnonzero(self.cuts.following[self.cuts.first[: self.count]] >= 0)
            largest = divisible[np.argsort(-self.sizes[divisible])]
            largest = largest[: min(routes - self.count, math.ceil(self.count / 4))]
            add_cuts(self.tour, self.cuts, largest, self.count - 1, weight)
            self.count += len(largest)
        move_cuts(self.tour, self.cuts, np.argsort(-self.sizes), weight)
        pairs = np.roll(self.pairs, self.random.integers(len(self.arcs)), axis=0)
        allowances = self.random.exponential(heat**2, len(pairs))
        most = math.ceil(_EXCHANGES * self.count * min(1, _FEWER_FROM / len(self.arcs)))
        exchange(self.tour, self.cuts, pairs, allowances, most)

    def routes(self) -> list[np.ndarray]:
        following, routes = self.cuts.following.tolist(), []
        for first in self.cuts.first[: self.count].tolist():
            jobs = [first]
            while following[jobs[-1]] >= 0:
                jobs.append(following[jobs[-1]])
            routes.append(self.arcs[jobs])
        return routes
