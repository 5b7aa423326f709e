"""An independent walker for plans of stops, which shares no code with epose.

    python tests/raw_legs.py town.osm plan.geojson plan.json

It drives a car along each line on the raw OpenStreetMap XML, by the rules in docs/maps.md.
"""

import heapq
import json
import math
import sys
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from raw_map import RawMap

KMH = {"primary": 80, "secondary": 70, "tertiary": 50, "unclassified": 40, "residential": 35}
KMH |= {"primary_link": 40, "tertiary_link": 30, "living_street": 10, "service": 20}
TRAFFIC, TURNING_ROUND = 1.4, 30
ON_THE_LINE = 0.05  # metres; the files have seven decimals


def metres(a, b):
    (lon1, lat1), (lon2, lat2) = map(math.radians, a), map(math.radians, b)
    across = math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6_371_008.8 * math.asin(math.sqrt(math.sin((lat2 - lat1) / 2) ** 2 + across))


class RawDrive(RawMap):
    def __init__(self, path):
        super().__init__(path)
        self.steps = list(self.way_of)
        self.tails, self.heads = np.array(self.steps).transpose(1, 0, 2)

    def seconds(self, step, length):
        tags = self.tags[self.way_of[step]]
        usual = KMH[tags["highway"]]
        return length * 3.6 * TRAFFIC / min(float(tags.get("maxspeed", usual)), 2 * usual)

    def gaps(self, point):
        """The metres from a point to each step."""
        scale = 111_195 * np.array([math.cos(math.radians(point[1])), 1])
        start, run = (self.tails - point) * scale, (self.heads - self.tails) * scale
        share = (-(start * run).sum(1) / (run * run).sum(1)).clip(0, 1)
        return np.hypot(*(start + share[:, None] * run).T)

    def step_under(self, a, b):
        holds_both = np.maximum(self.gaps(a), self.gaps(b)) < ON_THE_LINE
        found = np.flatnonzero(holds_both & ((self.heads - self.tails) @ np.subtract(b, a) > 0))
        assert len(found), "no such road, or the wrong way"
        return self.steps[found[0]]

    def drive(self, points):
        """The steps that a line of (lon, lat) takes, its metres and its seconds."""
        steps, length, time = [], 0, 0
        for a, b in pairwise(points):
            if (moved := metres(a, b)) > ON_THE_LINE:
                step = self.step_under(a, b)
                length, time = length + moved, time + self.seconds(step, moved)
                steps += [step] * (steps[-1:] != [step])
        for before, after in pairwise(steps):
            assert before[1] == after[0], "a turn in the middle of a street"
            assert self.may_turn(before, after), "a forbidden turn"
            time += TURNING_ROUND * (after == before[::-1])
        return steps, length, time

    def quickest(self, first):
        """The seconds from the end of one step to the end of each other."""
        times, queue = {}, [(0, first)]
        while queue:
            time, step = heapq.heappop(queue)
            if step in times:
                continue
            times[step] = time
            for after in ((step[1], head) for head in self.onward[step[1]]):
                if self.may_turn(step, after):
                    turning = TURNING_ROUND * (after == step[::-1])
                    arrival = time + turning + self.seconds(after, metres(*after))
                    heapq.heappush(queue, (arrival, after))
        return times

    def kerbs(self, start):
        """Per step, whether a car can get there from `start`, stop, and get back."""
        usable = self.round_trip_steps(start)
        return [
            step in usable and "tunnel" not in self.tags[self.way_of[step]] for step in self.steps
        ]

    def retime(self, geojson, solution):
        """Fails unless each route is legal, passes its stops, and has the stated times."""
        features = json.loads(Path(geojson).read_text("utf-8"))["features"]
        routes = json.loads(Path(solution).read_text("utf-8"))["routes"]
        for number, route in enumerate(routes, 1):
            points = features[number - 1]["geometry"]["coordinates"]
            stops = [stop for stop in features if stop["properties"].get("on_route") == number]
            reached = np.array([0, *accumulate(metres(*step) for step in pairwise(points))])
            assert abs(reached[-1] - route["distance"]) < 1
            cuts = [abs(reached - stop["properties"]["metres"]).argmin() for stop in stops]
            legs = [self.drive(points[a : b + 1]) for a, b in pairwise([0, *cuts, len(points)])]
            now, kerbs = route["departure"], self.kerbs(next(leg[0][-1] for leg in legs if leg[0]))
            for stop, cut, leg, call in zip(stops, cuts, legs[:-1], route["schedule"], strict=True):
                door = stop["geometry"]["coordinates"]
                assert metres(door, points[cut]) < self.gaps(door)[kerbs].min() + 1.1, (
                    "another street"
                )
                assert abs(now + leg[2] - call["arrive"]) < 1, "another time of arrival"
                now = max(now + leg[2], call["start"]) + call["leave"] - call["start"]
            assert abs(now + legs[-1][2] - route["departure"] - route["duration"]) < 1
            for before, after in pairwise(steps for steps, _, _ in legs if steps):
                if before[-1][1] == after[0][0]:
                    assert self.may_turn(before[-1], after[0]), "a forbidden turn at a stop"
        return sum(len(route["schedule"]) for route in routes)


if __name__ == "__main__":
    print(f"Legal; the times of {RawDrive(sys.argv[1]).retime(*sys.argv[2:])} calls are right.")
