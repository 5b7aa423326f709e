"""Routes along edges as arrays, with the paths between their calls."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from epose.problem.instance import ArcInstance
from epose.problem.path_search import Paths
from epose.problem.rules import Rules
from epose.problem.solution import Reload, Route, Solution
from epose.tasks.plans import edge_route

_DEADLINE_WORTH = 30


class Run(NamedTuple):
    """What one vehicle does."""

    kind: int  # a position in `Rules.vehicles`
    calls: np.ndarray  # an arc to serve, or ~k for `Rules.sites[k]`


@dataclass
class StreetPlan:
    instance: ArcInstance
    rules: Rules
    runs: list[Run]
    left_over: np.ndarray  # arcs on no route, in an order in which they could be served

    def legs(self, runs: list[Run]) -> Paths:
        """For one run after another, the paths to each of its calls and then to its end."""
        network, sites = self.instance.network, [site.place for site in self.rules.sites[::-1]]
        # The sites follow the arcs in reverse, so that a call indexes these arrays as it is.
        entry = np.append(network.entry, [network.arrivals[place] for place in sites]).astype(int)
        exit_ = np.append(network.exit, [network.departures[place] for place in sites]).astype(int)
        origins, targets = [np.zeros(0, int)], [np.zeros(0, int)]
        for kind, calls in runs:
            vehicle = self.rules.vehicles[kind]
            end = exit_[calls[-1]] if vehicle.end is None else network.arrivals[vehicle.end]
            origins.append(np.append(network.departures[vehicle.start], exit_[calls]))
            targets.append(np.append(entry[calls], end))
        return network.paths(np.concatenate(origins), np.concatenate(targets))

    def cost(self, runs: list[Run]) -> float:
        """As the search sees it, with the penalties for U-turns."""
        costs, total, first = self.legs(runs).costs, 0.0, 0
        for kind, calls in runs:
            vehicle, edges = self.rules.vehicles[kind], calls[calls >= 0] // 2
            own, first = costs[first : first + len(calls) + 1], first + len(calls) + 1
            sites = [self.rules.sites[~call] for call in calls[calls < 0].tolist()]
            length = own.sum() + self.instance.service_cost[edges].sum()
            duration = self.instance.network.driven(own).sum() * self.rules.pace
            duration += self.rules.service[edges].sum() + sum(site.duration for site in sites)
            total += vehicle.fixed_cost + vehicle.distance_cost * length
            total += vehicle.time_cost * duration + sum(site.cost for site in sites)
        return float(total)

    @cached_property
    def worth(self) -> np.ndarray:
        """Per edge, how much it matters that it is served, if not all can be."""
        length, has_deadline = self.instance.service_cost, np.isfinite(self.rules.closes)
        floor = length[self.instance.required].mean() / 10 or 1.0
        return (length + floor) * np.where(has_deadline, _DEADLINE_WORTH, 1)

    def solution(self) -> Solution:
        instance, rules, routes = self.instance, self.rules, []
        runs = sorted(self.runs, key=lambda run: run.kind)
        for vehicle, (_, calls) in zip(vehicles_of(rules, runs), runs, strict=True):
            reloads = [
                Reload(at - earlier, instance.ids[rules.sites[~calls[at]].place])
                for earlier, at in enumerate(np.flatnonzero(calls < 0).tolist())
            ]
            label = None if instance.rules is None else rules.vehicle_labels[vehicle]
            edges = edge_route(instance, calls[calls >= 0]).edges
            routes.append(Route(edges=edges, reloads=reloads, vehicle=label))
        return Solution(instance.problem, routes)


def vehicles_of(rules: Rules, runs: list[Run]) -> list[int]:
    """A vehicle of the right type for each run, as a position in `Rules.vehicle_labels`."""
    following = np.cumsum([0, *(vehicle.count for vehicle in rules.vehicles)]).tolist()
    vehicles = []
    for run in runs:
        vehicles.append(following[run.kind])
        following[run.kind] += 1
    return vehicles
