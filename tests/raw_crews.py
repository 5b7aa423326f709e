"""An independent judge of a crew plan's times, loads, refills and due times, on the raw map."""

import json
import math
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from raw_map import RawMap


class Shift(NamedTuple):
    """What one route amounts to."""

    metres: float
    seconds: float
    trip_loads: list[float]  # metres served between refills
    u_turns: list[dict]  # the tags of each way that it turns round on
    finished: dict  # for each served step, when that was


def metres(one, other):
    (lon1, lat1), (lon2, lat2) = (map(math.radians, point) for point in (one, other))
    north, east = math.sin((lat2 - lat1) / 2), math.sin((lon2 - lon1) / 2)
    half_chord = math.sqrt(north**2 + math.cos(lat1) * math.cos(lat2) * east**2)
    return 2 * 6_371_008.8 * math.asin(half_chord)


class RawCrews(RawMap):
    def shifts(self, geojson, solution, kmh=30, serve_kmh=30, refill_seconds=0):
        """Walk each route. Fails on a step or a turn that the map forbids."""
        features = json.loads(Path(geojson).read_text())["features"]
        lines = [f["geometry"] for f in features if f["geometry"]["type"] == "LineString"]
        routes = json.loads(Path(solution).read_text("utf-8"))["routes"]
        return [
            self._walk(list(map(tuple, line["coordinates"])), route, kmh, serve_kmh, refill_seconds)
            for line, route in zip(lines, routes, strict=True)
        ]

    def _walk(self, points, route, kmh, serve_kmh, refill_seconds):
        calls = [(edge["from"], edge["to"]) for edge in route["edges"]]
        for reload in reversed(route.get("reloads", [])):
            calls.insert(reload["after"], reload["site"])
        driven = now = 0.0
        loads, u_turns, finished, at, before = [0.0], [], {}, 0, None
        for move in [*pairwise(route["path"]), (route["path"][-1], None)]:
            while calls and calls[0] == move[0]:  # the vehicle leaves the road to refill
                calls.pop(0)
                loads.append(0.0)
                now, before = now + refill_seconds, None
            if move[1] is None:
                break
            serving = bool(calls) and calls[0] == move
            del calls[:serving]
            end = points.index(self.place[str(move[1]).split("@")[0]], at + 1)
            for step in pairwise(points[at : end + 1]):
                assert step in self.way_of, "no such road, or the wrong way"
                assert before is None or self.may_turn(before, step), "a forbidden turn"
                if before == step[::-1]:
                    u_turns.append(self.tags[self.way_of[step]])
                driven, before = driven + metres(*step), step
                now += metres(*step) * 3.6 / (serve_kmh if serving else kmh)
                if serving:
                    loads[-1] += metres(*step)
                    finished[step] = now
            at = end
        assert not calls, "the path misses a street or a site that the route lists"
        return Shift(driven, now, loads, u_turns, finished)

    def road_class(self, step):
        return self.tags[self.way_of[step]]["highway"]
