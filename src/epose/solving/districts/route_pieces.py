"""Routes cut into pieces, each of which the engine takes as one task.

Inside a district a piece is a chain: streets that follow each other with no way to turn off.
Outside, it is all that a route does until it comes back, so that its limits are still checked.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from epose.problem.instance import ArcInstance
from epose.problem.rules import Rules
from epose.solving.districts.street_plan import Run, StreetPlan

_MERGE_FROM = 100  # streets; with fewer there is little to gain
_CHAINS_PER_TRIP = 25  # at least, so that trips can still be filled and evened out


class Chains(NamedTuple):
    joints: np.ndarray  # (V,) bool: the vertices that may lie inside a chain
    longest: float
    density: np.ndarray  # (V,) about how many chains each vertex accounts for


def chains_of(plan: StreetPlan) -> Chains:
    instance = plan.instance
    edges = np.flatnonzero(np.isfinite(instance.network.round_trips).reshape(-1, 2).any(axis=1))
    if instance.streets is not None:  # the two sides of a street are one
        edges = edges[np.unique(instance.streets.turns.street[edges], return_index=True)[1]]
    joints = np.bincount(instance.ends[edges].ravel(), minlength=len(instance.ids)) == 2
    joints[plan.rules.places] = False
    trips = len(plan.runs) + sum(int((run.calls < 0).sum()) for run in plan.runs)
    work = instance.service_cost[instance.required].sum()
    longest = work / (_CHAINS_PER_TRIP * max(trips, 1))
    joints, longest = joints & (instance.size >= _MERGE_FROM), longest or 1.0
    ends, lengths = instance.ends[instance.required], instance.service_cost[instance.required]
    shares = np.where(joints[ends], np.minimum(lengths / longest, 1)[:, None], 1) / 2
    return Chains(joints, longest, np.bincount(ends.ravel(), shares.ravel(), len(joints)))


class Pieces:
    """Of the given runs, one after another. `inside` marks the district's edges."""

    def __init__(
        self, plan: StreetPlan, runs: list[Run], inside: np.ndarray, chains: Chains
    ) -> None:
        self.instance, self.rules = plan.instance, plan.rules
        self.calls = calls = np.concatenate([run.calls for run in runs])
        self.bounds = np.cumsum([0, *(len(run.calls) for run in runs)])
        legs = plan.legs(runs)
        leg_to = np.arange(len(calls)) + np.arange(len(runs)).repeat(np.diff(self.bounds))
        costs, arcs = legs.costs[leg_to], calls.clip(0)

        is_inside = inside[arcs // 2]
        stretch = self.instance.service_cost[arcs // 2].cumsum() // chains.longest
        chained = _are_chained(self.instance, self.rules, chains.joints, arcs[:-1], arcs[1:])
        chained &= (costs[1:] == 0) & (stretch[:-1] == stretch[1:])
        goes_on = np.where(is_inside[:-1], is_inside[1:] & chained, ~is_inside[1:])
        self.is_first = np.append(True, ~goes_on | (calls[:-1] < 0) | (calls[1:] < 0))
        self.is_first[self.bounds[:-1]] = True
        self.numbers = (self.is_first & (calls >= 0)).cumsum() - 1  # each call's piece
        self.gaps = np.where(self.is_first, 0, self.instance.network.driven(costs))
        firsts = np.flatnonzero(self.is_first)
        is_piece = calls[firsts] >= 0
        self.starts, self.stops = firsts[is_piece], np.append(firsts[1:], len(calls))[is_piece]
        self.end_arcs = np.stack([calls[self.starts], calls[self.stops - 1]], axis=1)
        self.two_way = self._reversible(is_inside[self.starts])
        between = np.setdiff1d(np.arange(len(legs.costs)), leg_to[~self.is_first])
        self.nodes_between = np.concatenate([legs.along(leg) for leg in between.tolist()])

    def __len__(self) -> int:
        return len(self.starts)

    def _reversible(self, is_chain: np.ndarray) -> np.ndarray:
        network = self.instance.network
        two_way = is_chain & np.isfinite(network.round_trips[self.end_arcs ^ 1]).all(axis=1)
        # A restriction may forbid a turn in one direction only.
        steps = np.flatnonzero(~self.is_first & two_way[self.numbers])
        before, after = self.calls[steps] ^ 1, self.calls[steps - 1] ^ 1
        back = network.paths(network.exit[before], network.entry[after])
        two_way[self.numbers[steps[back.costs > 0]]] = False
        return two_way

    def calls_by_run(self) -> list[list[int]]:
        """With pieces in the place of arcs."""
        calls = np.where(self.calls < 0, self.calls, self.numbers)
        return [calls[a:b][self.is_first[a:b]].tolist() for a, b in pairwise(self.bounds)]

    def expanded(self, calls: list[int]) -> np.ndarray:
        """The arcs and sites behind these calls, where 2k is piece k and 2k + 1 its reverse."""
        parts = [np.zeros(0, int)]
        for call in calls:
            if call < 0:
                parts.append(np.array([call]))
            else:
                arcs = self.calls[self.starts[call // 2] : self.stops[call // 2]]
                parts.append(arcs[::-1] ^ 1 if call % 2 else arcs)
        return np.concatenate(parts)

    def total(self, per_edge: np.ndarray) -> np.ndarray:
        """The sum over each piece's edges."""
        is_arc = self.calls >= 0
        return np.add.reduceat(
            per_edge[self.calls[is_arc] // 2], np.flatnonzero(self.is_first[is_arc])
        )

    def work(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Each piece's length, and its entries for the fields of `Rules` that go by job."""
        rules, is_arc = self.rules, self.calls >= 0
        edges, gaps = self.calls[is_arc] // 2, self.gaps[is_arc]
        firsts = np.flatnonzero(self.is_first[is_arc])
        times = gaps * rules.pace + rules.service[edges]
        finished = times.cumsum()
        finished -= (finished - times)[firsts][self.numbers[is_arc]]  # since the piece's start
        due = (rules.closes + rules.service)[edges]
        return np.add.reduceat(gaps + self.instance.service_cost[edges], firsts), {
            "deliveries": self.total(rules.deliveries),
            "pickups": self.total(rules.pickups),
            "service": np.add.reduceat(times, firsts),
            "opens": np.zeros(len(self)),
            "closes": np.minimum.reduceat(due - finished, firsts),
            "release": np.zeros(len(self)),
            "prizes": np.full(len(self), np.inf),
            "allowed": np.logical_and.reduceat(rules.allowed[:, edges], firsts, axis=1),
        }


def _are_chained(
    instance: ArcInstance, rules: Rules, joints: np.ndarray, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """For pairs of arcs: the second goes on where the first ends, and under the same rules."""
    network, due = instance.network, rules.closes + rules.service
    is_usable = np.isfinite(network.round_trips)
    return (
        joints[network.heads[before]]
        & (network.heads[before] == network.tails[after])
        & (network.tails[before] != network.heads[after])
        & (is_usable[before ^ 1] == is_usable[after ^ 1])
        & np.isclose(due[before // 2], due[after // 2], rtol=1e-12)
        & (rules.allowed[:, before // 2] == rules.allowed[:, after // 2]).all(axis=0)
    )
