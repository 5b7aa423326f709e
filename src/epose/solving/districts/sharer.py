"""Cutting a tour into even routes, by annealing."""

import math
from collections.abc import Sequence

import numpy as np

from epose.problem.arc_paths import Network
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
    """A tour with the cuts that make routes of it. `evening.py` explains uses and sizes."""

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
        self.mean_street = float(instance.service_cost[edges].mean()) or 1.0

        outward, homeward = _commutes(Reach(instance, rules), arcs, starts, ends)
        exits, entries = network.exit[arcs].astype(np.int64), network.entry[arcs].astype(np.int64)
        gaps = np.append(outward[0], network.driven(network.paths(exits[:-1], entries[1:]).costs))

        # (jobs, 3): the length, time and load of each job, with the way to it.
        loads = (rules.deliveries + rules.pickups)[edges, 0]
        work = np.stack([instance.service_cost[edges], rules.service[edges], loads], axis=1)
        per_length = np.array([1, rules.pace, 0])
        work += gaps[:, None] * per_length
        work[-1] += homeward[-1] * per_length

        even_time = (work[:, 1].sum() / vehicle.count or 1) if rules.balance else math.inf
        full, self.most_uses = _full_route(vehicle, even_time)
        turns = _free_turns(network)
        self.tour = Tour(gaps, outward, homeward, per_length / full, exits, entries, *turns)
        self.cuts = _uncut(work / full)
        self.pairs = self.random.permutation(_meeting_pairs(network.heads[arcs]))

    @property
    def sizes(self) -> np.ndarray:
        return self.cuts.total[: self.count].max(axis=1)

    def fits(self) -> bool:
        return bool((self.cuts.total[: self.count] <= self.most_uses).all())

    def sweep(self, routes: int, heat: float) -> None:
        """Cut the largest routes until there are that many, and try both moves."""
        weight = _PRICE * self.mean_street / heat**2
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


def _commutes(
    reach: Reach, arcs: np.ndarray, starts: Sequence[int], ends: Sequence[int | None]
) -> tuple[np.ndarray, np.ndarray]:
    """The length to each arc from the nearest start, and from it to the nearest end."""
    outward = [reach.outward(start)[0, arcs] for start in starts]
    homeward = [
        np.zeros(len(arcs)) if end is None else reach.homeward(end)[0, arcs] for end in ends
    ]
    return np.min(outward, axis=0), np.min(homeward, axis=0)


def _full_route(vehicle: VehicleType, even_time: float) -> tuple[np.ndarray, np.ndarray]:
    """The length, time and load that count as a use of 1, and the uses that the limits allow."""
    limits = np.array([vehicle.max_length, shift_length(vehicle), vehicle.capacity[0]], float)
    full = np.minimum(limits, [math.inf, even_time, math.inf])
    limits[2] += 0.5  # a whole load may just fill a vehicle
    return full, np.divide(limits, full, where=full < math.inf, out=np.ones(3)) - 1e-9


def _free_turns(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """`Tour.first_turn` and `Tour.free_turns`."""
    graph = network.graph
    is_free = graph.data == network.overshoot[graph.indices]
    return graph.indptr.astype(np.int64), np.where(is_free, graph.indices, -1).astype(np.int64)


def _uncut(uses: np.ndarray) -> Cuts:
    """The whole tour as one route, with room for as many routes as it has jobs."""
    jobs = len(uses)
    return Cuts(
        following=np.append(np.arange(1, jobs), -1),
        route=np.zeros(jobs, np.int64),
        own=uses,
        so_far=uses.cumsum(axis=0),
        first=np.zeros(jobs, np.int64),
        total=np.tile(uses.sum(axis=0), (jobs, 1)),
        sides=np.zeros((jobs, 2), np.int64),
    )


def _meeting_pairs(heads: np.ndarray) -> np.ndarray:
    """(pairs, 2) jobs that end at one junction. Each is paired with the next three to end there."""
    order = np.argsort(heads, kind="stable")
    pairs = np.vstack([np.stack([order[:-k], order[k:]], axis=1) for k in (1, 2, 3)])
    return pairs[heads[pairs[:, 0]] == heads[pairs[:, 1]]]
