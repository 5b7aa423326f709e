"""An independent judge of street routes, which shares no code with epose.

    python tests/raw_map.py town.osm routes.geojson routes.json

It walks each GeoJSON line step by step on the raw OpenStreetMap XML.
"""

import json
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

MAIN = ("motorway", "trunk", "primary", "secondary", "tertiary")
PUBLIC = {*MAIN, *(f"{road}_link" for road in MAIN), "unclassified", "residential", "living_street"}


def tags_of(element):
    return {tag.get("k"): tag.get("v") for tag in element.iter("tag")}


def is_open(tags):
    keys = ("motorcar", "motor_vehicle", "vehicle", "access")
    access = next((tags[key] for key in keys if key in tags), "yes")
    is_road = tags.get("highway") in {*PUBLIC, "service", "road"} and tags.get("area") != "yes"
    return is_road and access not in ("no", "private") and tags.get("service") != "emergency_access"


class RawMap:
    """A step is a pair of neighbouring (lon, lat) points."""

    def __init__(self, path):
        root = ElementTree.parse(path).getroot()
        self.place = {
            n.get("id"): (float(n.get("lon")), float(n.get("lat"))) for n in root.iter("node")
        }
        self.way_of, self.public, self.onward = {}, set(), defaultdict(list)
        self.tags = {way.get("id"): tags_of(way) for way in root.iter("way")}
        for way in root.iter("way"):
            self._add_way(way, self.tags[way.get("id")])
        self.rules = defaultdict(list)
        for relation in root.iter("relation"):
            tags, member = tags_of(relation), {m.get("role"): m for m in relation.iter("member")}
            applies = "restriction" in tags and "motorcar" not in tags.get("except", "")
            if (
                applies
                and {"from", "via", "to"} <= member.keys()
                and member["via"].get("type") == "node"
            ):
                key = member["from"].get("ref"), self.place.get(member["via"].get("ref"))
                self.rules[key].append((tags["restriction"], member["to"].get("ref")))

    def _add_way(self, way, tags):
        implied = tags.get("junction") == "roundabout" or tags.get("highway") == "motorway"
        oneway = tags.get("oneway", "yes" if implied else "no")
        for step in pairwise(self.place.get(nd.get("ref")) for nd in way.iter("nd")):
            if None in step or not is_open(tags):
                continue
            for tail, head in {"yes": [step], "-1": [step[::-1]]}.get(oneway, [step, step[::-1]]):
                self.way_of[tail, head] = way.get("id")
                self.onward[tail].append(head)
            if tags["highway"] in PUBLIC:
                self.public.add(frozenset(step))

    def may_turn(self, before, after):
        rules = self.rules.get((self.way_of[before], before[1]), ())
        return all((self.way_of[after] == to) == kind.startswith("only") for kind, to in rules)

    def round_trip_steps(self, start):
        """The steps that can be reached from `start` and lead back, turning round at junctions."""
        forward, backward, neighbours = defaultdict(list), defaultdict(list), defaultdict(set)
        for (tail, head), way in self.way_of.items():
            neighbours[tail].add((head, way))
            neighbours[head].add((tail, way))
        for before in self.way_of:
            around = neighbours[before[1]]
            mid_street = len(around) == 2 and len({way for _, way in around}) == 1
            for head in self.onward[before[1]]:
                after = before[1], head
                if self.may_turn(before, after) and not (mid_street and head == before[0]):
                    forward[before].append(after)
                    backward[after].append(before)
        return _reachable(start, forward) & _reachable(start, backward)

    def judge(self, geojson, solution):
        """Fails unless every step is legal and every reachable public street is served."""
        served = set()
        features = json.loads(Path(geojson).read_text())["features"]
        routes = json.loads(Path(solution).read_text("utf-8"))["routes"]
        for feature, route in zip(features, routes, strict=True):
            points = list(map(tuple, feature["geometry"]["coordinates"]))
            steps = list(pairwise(points))
            assert points[0] == points[-1] == self.place[str(routes[0]["path"][0])]
            assert all(step in self.way_of for step in steps), "no such road, or the wrong way"
            assert all(self.may_turn(*turn) for turn in pairwise(steps)), "a forbidden turn"
            served |= self._served_steps(points, route)
        due = set(map(frozenset, self.round_trip_steps(steps[0]))) & self.public
        assert due <= served, "a reachable street is not served"
        return len(due)

    def _served_steps(self, points, route):
        """The steps between consecutive junctions of the path that the route lists as edges."""
        listed = {(edge["from"], edge["to"]) for edge in route["edges"]}
        position, served = 0, set()
        for move in pairwise(route["path"]):
            end = points.index(self.place[str(move[1])], position + 1)
            if move in listed:
                served |= set(map(frozenset, pairwise(points[position : end + 1])))
            position = end
        return served


def _reachable(start, links):
    found, frontier = {start}, [start]
    while frontier:
        new = set(links[frontier.pop()]) - found
        found |= new
        frontier += new
    return found


if __name__ == "__main__":
    print(f"Legal; all {RawMap(sys.argv[1]).judge(*sys.argv[2:])} reachable steps are served.")
