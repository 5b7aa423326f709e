"""The checker's part for routes along edges."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from epose.problem.instance import ArcInstance
from epose.problem.itinerary import Driver, Itinerary
from epose.problem.solution import Reload, Route, Served, Step


class EdgeDriver(Driver):
    instance: ArcInstance

    def __init__(self, instance: ArcInstance) -> None:
        super().__init__(instance)
        self.is_job = instance.required

    def itinerary(self, route: Route, title: str, kind: int) -> Itinerary:
        """Leaves out, as faults, the edges and sites that no route can have."""
        edges, sites = route.edges or [], self.sites_by_place(kind)
        entries = []
        for after, site in route.reloads:
            place = self.position(site)
            if place in sites and 0 <= after <= len(edges):
                entries.append((after - 0.5, sites[place]))  # sorts between two edges
            elif place in sites:
                self.faults.append(f"{title} reloads after {after} edges, but has {len(edges)}")
            elif place is not None:
                self.faults.append(f"{title} reloads at {site}, which is no site")
        for order, served in enumerate(edges):
            if self._is_edge(served):
                entries.append((order, served.edge))
        entries.sort(key=lambda entry: entry[0])
        return Itinerary(title, kind, np.array([call for _, call in entries], int))

    def _is_edge(self, served: Served) -> bool:
        if 0 <= served.edge < len(self.is_job):
            return True
        self.faults.append(f"there is no edge with index {served.edge}")
        return False

    def _arc(self, served: Served) -> int:
        instance, edge = self.instance, served.edge
        ends = [self.position(served.start), self.position(served.end)]
        own = instance.ends[edge].tolist()
        if ends == own:
            return 2 * edge
        if ends[::-1] != own:
            self.faults.append(f"{self.label(edge)} does not join {served.start} and {served.end}")
        elif instance.oneway[edge]:
            self.faults.append(f"{self.label(edge)} is one-way, but is served backwards")
        else:
            return 2 * edge + 1
        return 2 * edge

    def drive_all(self, routes: list[Route], plans: list[Itinerary]) -> list[Route]:
        routes = [self._as_driven(*pair) for pair in zip(routes, plans, strict=True)]
        walks = [self._walk(*pair) for pair in zip(routes, plans, strict=True)]
        gaps = [self._gaps(*pair) for pair in zip(walks, plans, strict=True)]
        # One call for all routes shares the work of Dijkstra's algorithm.
        pairs = np.array([gap for own in gaps for gap in own if gap], int).reshape(-1, 2)
        deadheads = iter(self.instance.network.deadheads(*pairs.T))
        return [
            self._drive_one(route, plan, walk, [next(deadheads) if gap else [] for gap in own])
            for route, plan, walk, own in zip(routes, plans, walks, gaps, strict=True)
        ]

    def _as_driven(self, route: Route, plan: Itinerary) -> Route:
        edges = [served for served in route.edges or () if 0 <= served.edge < len(self.is_job)]
        reloads = [
            Reload(at - earlier, self.id(int(plan.calls[at])))
            for earlier, at in enumerate(np.flatnonzero(plan.calls < 0).tolist())
        ]
        return replace(route, edges=edges, reloads=reloads)

    def _walk(self, route: Route, plan: Itinerary) -> list[int]:
        """The calls, with arcs in the place of edges."""
        arcs = map(self._arc, route.edges or ())
        return [call if call < 0 else next(arcs) for call in plan.calls.tolist()]

    def _gaps(self, walk: list[int], plan: Itinerary) -> list[tuple[int, int] | None]:
        """The network's nodes that each leg joins; None where the vehicle stays in its place."""
        network, vehicle = self.instance.network, self.rules.vehicles[plan.kind]
        gaps: list[tuple[int, int] | None] = []
        origin, standing = network.departures[vehicle.start], vehicle.start
        for call in walk:
            if call >= 0:
                gaps.append((origin, network.entry[call]))
                origin, standing = network.exit[call], -1
            else:
                place = self.rules.sites[~call].place
                gaps.append(None if place == standing else (origin, network.arrivals[place]))
                origin, standing = network.departures[place], place
        end = vehicle.end
        return [*gaps, None if end is None or end == standing else (origin, network.arrivals[end])]

    def _drive_one(
        self, route: Route, plan: Itinerary, walk: list[int], deadheads: list[list[int] | None]
    ) -> Route:
        instance, vehicle = self.instance, self.rules.vehicles[plan.kind]
        steps: list[Step] = []
        legs = []
        for leg, (call, deadhead) in enumerate(zip([*walk, None], deadheads, strict=True)):
            if deadhead is None:
                goal = "the depot" if call is None else self.label(int(plan.calls[leg]))
                self.faults.append(f"{plan.title} has no legal way to {goal}")
            elif deadhead:
                steps += [Step(passed, False) for passed in deadhead]
                legs += [leg] * len(deadhead)
            if call is not None and call >= 0:
                steps.append(Step(call, True))
        arcs, serving = np.array(steps, int).reshape(-1, 2).T
        edges = arcs // 2
        length = math.fsum(np.where(serving, instance.service_cost[edges], instance.cost[edges]))
        path = [instance.ids[vertex] for vertex in (vehicle.start, *instance.network.heads[arcs])]
        if route.path is not None and route.path != path:
            fault = self._path_fault(route, plan, walk, instance.cost[edges].sum())
            self.faults += [f"the path of {plan.title} {fault}"] if fault else []
        route = replace(route, path=path, steps=steps)
        if self.is_plain:
            return self.drive_plain(route, plan, length, instance.loads.demand[plan.calls].sum())
        travel = np.bincount(
            np.array(legs, int), instance.cost[edges[serving == 0]], len(deadheads)
        )
        return self.drive(route, plan, length, travel * self.rules.pace)

    def _path_fault(self, route: Route, plan: Itinerary, walk: list[int], shortest: float) -> str:
        """A stated path may differ from ours, but must be legal and no longer."""
        instance, network = self.instance, self.instance.network
        vehicle = self.rules.vehicles[plan.kind]
        path = [instance.positions.get(str(vertex), -1) for vertex in route.path or ()]
        if -1 in path:
            return f"passes {(route.path or [])[path.index(-1)]}, but the instance has no such node"
        if not path or path[0] != vehicle.start or vehicle.end not in (None, path[-1]):
            return "must start and end at the depot"
        sites = {self.rules.sites[~call].place for call in walk if call < 0}
        length, arcs = 0.0, list[int]()  # the parallel arcs that the last move may have taken
        for tail, head in pairwise(path):
            move = f"goes from {instance.ids[tail]} to {instance.ids[head]}"
            if (tail, head) not in network.arcs_between:
                return f"{move}, but no edge does"
            onward, before = network.arcs_between[tail, head], [] if tail in sites else arcs
            arcs = [b for b in onward if not before or any(network.may_turn(a, b) for a in before)]
            if not arcs:
                return f"{move} by a forbidden turn"
            length += network.lengths[arcs[0]]
        if missed := self._first_missed(path, walk, plan):
            return f"misses {missed}"
        if length > shortest * (1 + 1e-9):
            return f"is {length:.12g} long, but {shortest:.12g} would do"
        return ""

    def _first_missed(self, path: list[int], walk: list[int], plan: Itinerary) -> str:
        """The first site or edge that the path does not pass in its turn, if there is one."""
        network, at = self.instance.network, 0
        for call, job in zip(walk, plan.calls.tolist(), strict=True):
            if call < 0:
                wanted = [self.rules.sites[~call].place]
            else:
                wanted = [network.tails[call], network.heads[call]]
            while at < len(path) and path[at : at + len(wanted)] != wanted:
                at += 1
            if at == len(path):
                return self.label(job) if job < 0 else f"edge index {job}"
            at += len(wanted) - 1
        return ""

    def check_visits(self, visits: np.ndarray) -> None:
        for edge in np.flatnonzero(visits > self.is_job).tolist():
            self.faults.append(
                f"{self.label(edge)} is served {visits[edge]} times, "
                f"but is {'required once' if self.is_job[edge] else 'not required'}"
            )
