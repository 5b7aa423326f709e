"""A plan for the search to start from, with routes that it may not change."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from epose.errors import InputError, require
from epose.problem.checker import audit, driver_for, itineraries
from epose.problem.instance import Id, Instance, NodeInstance
from epose.problem.operations import Site
from epose.problem.plain_rules import AnyInstance, rules_of
from epose.problem.rules import GivenRoute
from epose.problem.solution import Reload, Route, Served, Solution


def starting_from(
    instance: AnyInstance, plan: Any, locked: Collection[Id] = (), keep: bool = False
) -> AnyInstance:
    """The instance with a plan to start from. The `locked` vehicles keep their routes as they are.

    `plan` is a `Solution`, a list of routes, or a dict of routes by vehicle. A route is a `Route`,
    or a list of stop ids, or one of edge indices and `Site`s. It may miss jobs and break rules.
    With `keep`, a job leaves its vehicle only for a clear gain.
    """
    require(
        instance.problem in ("cvrp", "carp"),
        f"a {instance.problem} search cannot start from a plan; solve it as cvrp",
    )
    rules = replace(rules_of(instance), given=())
    instance = replace(instance, rules=rules)
    stated = _entries(getattr(plan, "routes", plan))
    driver = driver_for(instance)
    given = [_route(instance, vehicle, entries) for vehicle, entries in stated]
    routes, vehicles, plans = itineraries(driver, given)
    visits = Counter(call for found in plans for call in found.calls.tolist() if call >= 0)
    for job, count in visits.items():
        if count > driver.is_job[job]:
            fault = f"is in it {count} times" if driver.is_job[job] else "needs no service"
            driver.faults.append(f"{driver.label(job)} {fault}")
    require(not driver.faults, f"the plan to start from is unusable: {'; '.join(driver.faults)}")

    held = _positions(rules.vehicle_labels, locked)
    has_directions = all(isinstance(entries, Route) for _, entries in stated)
    require(
        isinstance(instance, NodeInstance) or has_directions or not held,
        "a locked route needs its directions; give the plan as Route(edges=[Served(...), ...])",
    )
    kept = [route for route, vehicle in zip(routes, vehicles, strict=True) if vehicle in held]
    faults = audit(instance, Solution("", kept), partial=True).faults if kept else []
    require(not faults, f"a locked route breaks the rules: {'; '.join(faults)}")
    start = {vehicle: GivenRoute(vehicle, (), locked=True) for vehicle in held}
    for route, vehicle, found in zip(routes, vehicles, plans, strict=True):
        calls = tuple(found.calls.tolist())
        turned = _turned(instance, route, calls) if has_directions else ()
        start[vehicle] = GivenRoute(vehicle, calls, vehicle in held, turned)
    rules = replace(rules, given=tuple(sorted(start.values())), keeps_given=keep)
    return replace(instance, rules=rules)


def _turned(instance: Instance, route: Route, calls: tuple[int, ...]) -> tuple[bool, ...]:
    if isinstance(instance, NodeInstance):
        return ()
    tails = {served.edge: instance.positions[str(served.start)] for served in route.edges or ()}
    return tuple(call >= 0 and tails[call] != instance.ends.item(call, 0) for call in calls)


def listed_plan(instance: Instance, plan: Any) -> Solution:
    """From a list of routes, or a dict of routes by vehicle."""
    return Solution("", [_route(instance, *stated) for stated in _entries(plan)])


def _entries(plan: Any) -> list[tuple[Id | None, Any]]:
    is_listed = isinstance(plan, Iterable) and not isinstance(plan, str)
    require(is_listed, "a plan is a solution, a list of routes, or a dict of routes by vehicle")
    return list(plan.items()) if isinstance(plan, Mapping) else [(None, route) for route in plan]


def _route(instance: Instance, vehicle: Id | None, entries: Any) -> Route:
    if isinstance(entries, Route):
        vehicle = entries.vehicle if vehicle is None else vehicle
        return Route(entries.stops, edges=entries.edges, reloads=entries.reloads, vehicle=vehicle)
    is_listed = isinstance(entries, Iterable) and not isinstance(entries, str)
    require(is_listed, f"each route of a plan is a list, not {entries!r}")
    if isinstance(instance, NodeInstance):
        stops = [entry.place if isinstance(entry, Site) else entry for entry in entries]
        return Route(_without_ends(instance, stops), vehicle=vehicle)
    edges: list[Served] = []
    reloads = []
    for entry in entries:
        if isinstance(entry, Site):
            reloads.append(Reload(len(edges), entry.place))
        else:
            require(entry in range(len(instance.ends)), f"there is no edge with index {entry!r}")
            edges.append(Served(int(entry), *(instance.ids[end] for end in instance.ends[entry])))
    return Route(edges=edges, reloads=reloads, vehicle=vehicle)


def _without_ends(instance: NodeInstance, stops: list[Id]) -> list[Id]:
    """Other tools list the depots at a route's ends. One that is also a site is a reload."""
    if instance.problem == "tsp":
        return stops
    rules = rules_of(instance)
    depots = {instance.ids[p] for p in set(rules.places) - {site.place for site in rules.sites}}
    stops = stops[1:] if stops and stops[0] in depots else stops
    return stops[:-1] if stops and stops[-1] in depots else stops


def _positions(labels: list[Id], locked: Collection[Id]) -> list[int]:
    known = {str(label): position for position, label in enumerate(labels)}
    names = [str(locked)] if isinstance(locked, str | int) else list(map(str, locked))
    for name in names:
        if name not in known:
            choices = ", ".join(list(known)[:10]) + ", ..." * (len(known) > 10)
            raise InputError(f"there is no vehicle {name} to lock; the fleet has {choices}")
    return [known[name] for name in names]
