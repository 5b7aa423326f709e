"""A part of a street plan as a small instance for the engine, and the way back."""

from dataclasses import replace

import numpy as np

from epose.problem.loads import Loads
from epose.problem.rules import GivenRoute, Rules
from epose.problem.solution import Route, Solution
from epose.solving.districts.piece_network import PieceInstance, PieceNetwork
from epose.solving.districts.route_pieces import Chains, Pieces
from epose.solving.districts.street_plan import Run, StreetPlan, vehicles_of

_SPARE_VEHICLES = 2  # of each type, unless work is left over
_MOST_URGENCY = 6  # greater prizes would drown the lengths in rounding


class District:
    def __init__(
        self, plan: StreetPlan, inside: np.ndarray, around: np.ndarray, chains: Chains
    ) -> None:
        """`inside` marks the edges that may move, and `around` the graph nodes near them."""
        self.plan, whole = plan, plan.instance
        touches = [inside[run.calls[run.calls >= 0] // 2].any() for run in plan.runs]
        self.runs = [run for run, touch in zip(plan.runs, touches, strict=True) if touch]
        self.other_runs = [run for run, touch in zip(plan.runs, touches, strict=True) if not touch]
        self.is_loose = inside[plan.left_over // 2]
        loose = [Run(0, plan.left_over[self.is_loose])] * bool(self.is_loose.any())
        self.pieces = pieces = Pieces(plan, self.runs + loose, inside, chains)
        self.network = PieceNetwork(pieces, around)
        lengths, work = pieces.work()
        self.rules = replace(self._fleet(), **work)  # type: ignore[arg-type]
        if loose:  # the engine's prize for a job grows fourfold with each step of urgency
            worth = pieces.total(plan.worth)
            steps = np.log(worth / worth.min()) / np.log(4)
            self.rules = replace(self.rules, urgency=steps.clip(max=_MOST_URGENCY))
        demand = (self.rules.deliveries + self.rules.pickups)[:, 0]
        self.instance = PieceInstance(
            name=whole.name,
            problem=whole.problem,
            ids=list(range(len(whole.ids) + 2 * len(pieces))),
            depot=whole.depot,
            loads=Loads(demand, whole.loads.capacity, whole.loads.scale),
            rules=self.rules,
            ends=self.network.tails.reshape(-1, 2),
            cost=lengths,
            service_cost=lengths,
            oneway=~pieces.two_way,
            required=np.ones(len(pieces), bool),
            piece_network=self.network,
        )

    def _fleet(self) -> Rules:
        """The rules, with the district's routes given to its vehicles, and a few idle ones."""
        rules = self.plan.rules
        here, elsewhere = (
            np.bincount([run.kind for run in runs], minlength=len(rules.vehicles)).tolist()
            for runs in (self.runs, self.other_runs)
        )
        spare = _SPARE_VEHICLES + int(self.is_loose.sum()) if self.other_runs else len(self.pieces)
        vehicles = tuple(
            replace(vehicle, name="", count=min(vehicle.count - away, used + spare))
            for vehicle, used, away in zip(rules.vehicles, here, elsewhere, strict=True)
        )
        rules = replace(rules, vehicles=vehicles)
        given = zip(vehicles_of(rules, self.runs), self.pieces.calls_by_run(), strict=False)
        return replace(rules, given=tuple(GivenRoute(v, tuple(calls)) for v, calls in given))

    def adopt(self, solution: Solution) -> float:
        """Put the district's solution into the plan, unless it is worse. Returns the cost added."""
        plan, pieces, worth = self.plan, self.pieces, self.plan.worth
        found = [self._run(route) for route in solution.routes]
        runs = [Run(kind, pieces.expanded(calls.tolist())) for kind, calls in found]
        served = [call // 2 for run in found for call in run.calls.tolist()]
        loose = pieces.expanded((2 * np.setdiff1d(np.arange(len(pieces)), served)).tolist())
        dropped = worth[loose // 2].sum() - worth[plan.left_over[self.is_loose] // 2].sum()
        change = plan.cost(runs) - plan.cost(self.runs)
        is_worse = (round(dropped, 6), change * (not plan.rules.balance)) > (0, 0)
        if is_worse or self._drives_further(found):
            return 0.0
        plan.runs = self.other_runs + runs
        plan.left_over = np.append(plan.left_over[~self.is_loose], loose)
        return change

    def _run(self, route: Route) -> Run:
        kind = int(self.rules.vehicle_types[int(route.vehicle or 0) - 1])
        sites = {self.rules.sites[k].place: ~k for k in self.rules.vehicles[kind].reloads[::-1]}
        arcs = [2 * edge + (int(start) > int(end)) for edge, start, end in route.edges or ()]
        reloads = [sites[int(reload.site)] for reload in route.reloads]
        return Run(kind, np.insert(arcs, [reload.after for reload in route.reloads], reloads))

    def _drives_further(self, runs: list[Run]) -> bool:
        """A path that leaves the district may be cheaper but longer, if it spares a U-turn."""
        small, whole = self.network, self.plan.instance.network
        if not whole.penalty or len(small.nodes) == len(whole.overshoot):
            return False
        legs = StreetPlan(self.instance, self.rules, runs, np.zeros(0, int)).legs(runs)
        true = whole.paths(*small.nodes[legs.nodes[[legs.starts, legs.stops - 1]]])
        return bool((whole.driven(true.costs) > small.driven(legs.costs)).any())
