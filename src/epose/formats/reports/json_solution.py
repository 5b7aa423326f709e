"""epose's own solution format."""

import json
from typing import Any

from epose.errors import InputError, require
from epose.problem.solution import Route, Served, Solution

FORMAT = 1


def solution_to_dict(solution: Solution) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "problem": solution.problem,
        "cost": solution.cost,
        "routes": [_route_to_dict(route) for route in solution.routes],
    }


def _route_to_dict(route: Route) -> dict[str, Any]:
    edges = [{"index": e, "from": start, "to": end} for e, start, end in route.edges or ()] or None
    fields = {"stops": route.stops, "amounts": route.amounts, "edges": edges, "path": route.path}
    fields_and_totals = fields | {"load": route.load, "cost": route.cost}
    return {name: value for name, value in fields_and_totals.items() if value is not None}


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
    load, cost = _list_of([route.get("load"), route.get("cost")], int | float | None)
    return Route(
        listed("stops", ids), listed("amounts", int | float), edges, listed("path", ids), load, cost
    )


def _list_of(values: Any, kind: Any) -> list:
    if not isinstance(values, list):
        raise TypeError(f"expected a list, not {values!r:.40}")
    for value in values:
        if not isinstance(value, kind) or (isinstance(value, int) and abs(value) > 1e30):
            raise TypeError(f"unexpected value {value!r:.40}")
    return values
