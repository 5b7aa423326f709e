"""Where a checked route goes, for whatever draws or exports it."""

from collections.abc import Iterator
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.solution import Call, Route, Step
from epose.problem.street_map import RoadLegs, StreetMap


def stop_positions(instance: NodeInstance, route: Route) -> list[int]:
    return [instance.positions[str(stop)] for stop in route.stops or ()]


def closed_walk(instance: NodeInstance, route: Route) -> list[int]:
    """The route's positions, from its start to its end. A tour returns to its first stop."""
    stops = stop_positions(instance, route)
    if route.start is not None:
        ends = [instance.positions[str(end)] for end in (route.start, route.end) if end is not None]
        return [ends[0], *stops, *ends[1:]]
    return (
        [*stops, stops[0]]
        if instance.problem == "tsp"
        else [instance.depot, *stops, instance.depot]
    )


def arc_line(instance: ArcInstance, coords: np.ndarray, arcs: list[int]) -> np.ndarray:
    """The points along consecutive arcs: a map's own nodes, or else the vertices at `coords`."""
    shapes = instance.streets.shapes if instance.streets else None
    lines = [
        (shapes[arc // 2] if shapes else coords[instance.ends[arc // 2]])[:: -1 if arc % 2 else 1]
        for arc in arcs
    ]
    return np.concatenate([lines[0][:1], *(line[1:] for line in lines)])


def route_line(instance: Instance, coords: np.ndarray, route: Route) -> np.ndarray:
    if isinstance(instance, NodeInstance):
        walk = closed_walk(instance, route)
        if instance.road_legs is None:
            return coords[walk]
        rows = 2 * np.array(walk) + np.array([0, *(route.sides or ()), 0])[: len(walk)]
        line = instance.road_legs.line(*rows.tolist())
        moves = np.append(True, np.diff(line, axis=0).any(axis=1))
        return line[moves] if moves.sum() > 1 else line[:2]
    return arc_line(instance, coords, [step.arc for step in route.steps])


def trips(route: Route) -> Iterator[list[Step]]:
    """The steps up to each reload, and those after the last."""
    assert route.path is not None
    at = served = 0
    for after, site in route.reloads:
        first = at
        while served < after or route.path[at] != site:
            served += route.steps[at].serving
            at += 1
        yield route.steps[first:at]
    yield route.steps[at:]


def stretches(
    instance: Instance, coords: np.ndarray, route: Route
) -> Iterator[tuple[bool, np.ndarray]]:
    """The route as lines, each with whether it is service rather than deadheading."""
    if isinstance(instance, NodeInstance):
        yield True, route_line(instance, coords, route)
        return
    for serving, steps in groupby(route.steps, lambda step: step.serving):
        yield serving, arc_line(instance, coords, [step.arc for step in steps])


def stop_label(instance: Instance, position: int) -> str:
    names = instance.names if isinstance(instance, NodeInstance) else None
    return (names[position] if names else "") or str(instance.ids[position])


class Visit(NamedTuple):
    number: int | None  # counts the route's stops from 1; a reload has none
    position: int
    label: str
    call: Call | None


def visits(instance: Instance, route: Route) -> list[Visit]:
    """The stops and reloads of a route. An arc route has none."""
    if not isinstance(instance, NodeInstance):
        return []
    sites = {site.place for site in instance.rules.sites} if instance.rules else set()
    numbers, calls = count(1), iter(route.schedule or ())
    return [
        Visit(
            None if at in sites else next(numbers), at, stop_label(instance, at), next(calls, None)
        )
        for at in stop_positions(instance, route)
    ]


def route_title(route: Route, number: int) -> str:
    """As on the driver's sheet. A vehicle's number in the fleet need not be its route's."""
    if route.vehicle is None:
        return f"Route {number}"
    return route.vehicle if isinstance(route.vehicle, str) else f"Vehicle {route.vehicle}"


def roads_of(instance: Instance) -> RoadLegs | StreetMap | None:
    return instance.road_legs if isinstance(instance, NodeInstance) else instance.streets


def terminals(instance: Instance) -> dict[int, str]:
    """What each place is at which vehicles start, end or reload."""
    if instance.rules is None:
        return {instance.depot: "Depot"}
    sites = {site.place: "Site" for site in instance.rules.sites}
    ends = (place for kind in instance.rules.vehicles for place in (kind.start, kind.end))
    return sites | {place: "Depot" for place in ends if place is not None}
