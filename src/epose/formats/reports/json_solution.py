"""epose's own solution format."""

import json
from typing import Any

from epose.errors import InputError, require
from epose.problem.solution import Reload, Route, Served, Solution

FORMAT = 1


def solution_to_dict(solution: Solution) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "problem": solution.problem,
        "cost": solution.cost,
        "routes": [_route_to_dict(route) for route in solution.routes],
        "unserved": [{"stop": left.stop, "reason": left.reason} for left in solution.unserved],
    }


def _route_to_dict(route: Route) -> dict[str, Any]:
    edges = [{"index": e, "from": start, "to": end} for e, start, end in route.edges or ()] or None
    fields = {
        "vehicle": route.vehicle,
        "start": route.start,
        "stops": route.stops,
        "amounts": route.amounts,
        "sides": route.sides,
        "edges": edges,
        "reloads": [reload._asdict() for reload in route.reloads] or None,
        "end": route.end,
        "path": route.path,
        "load": route.load,
        "loads": route.loads,
        "cost": route.cost,
        "distance": route.distance,
        "departure": route.departure,
        "duration": route.duration,
        "schedule": [call._asdict() for call in route.schedule or ()] or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def solution_from_json(text: str) -> Solution:
    try:
        document = json.loads(text)
        version = document.get("format", FORMAT)
        require(version == FORMAT, f"it has format {version}, and this epose reads {FORMAT}")
        routes = [_route_from_dict(route) for route in _list_of(document["routes"], dict)]
        cost = document.get("cost")
        _list_of([cost], int | float | None)
        return Solution(str(document.get("problem", "")), routes, cost)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"the key {error} is missing") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"not a JSON solution ({error})") from None


def _route_from_dict(route: dict[str, Any]) -> Route:
    def listed(key: str, kind: Any) -> list | None:
        return None if route.get(key) is None else _list_of(route[key], kind)

    edges = listed("edges", dict)
    if edges is not None:
        _list_of([edge["index"] for edge in edges], int)
        edges = [Served(edge["index"], edge["from"], edge["to"]) for edge in edges]
    ids = int | str
    reloads = [Reload(call["after"], call["site"]) for call in listed("reloads", dict) or ()]
    _list_of([reload.after for reload in reloads], int)
    figures = ("load", "cost", "distance", "duration")
    stated = _list_of([route.get(name) for name in figures], int | float | None)
    return Route(
        listed("stops", ids),
        listed("amounts", int | float),
        edges,
        listed("path", ids),
        vehicle=_list_of([route.get("vehicle")], ids | None)[0],
        reloads=reloads,
        sides=listed("sides", int),
        **dict(zip(figures, stated, strict=True)),
    )


def _list_of(values: Any, kind: Any) -> list:
    if not isinstance(values, list):
        raise TypeError(f"expected a list, not {values!r:.40}")
    for value in values:
        if not isinstance(value, kind) or (isinstance(value, int) and abs(value) > 1e30):
            raise TypeError(f"unexpected value {value!r:.40}")
    return values
