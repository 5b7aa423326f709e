"""Roads as every map source delivers them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from epose.problem.instance import Id
from epose.roads.access import has_timed_rule, passage
from epose.roads.profiles import Profile
from epose.roads.tags import Tags, road_class, tag

NO_RESTRICTIONS = "This source carries no turn restrictions; an .osm or .pbf extract does."


class Way(NamedTuple):
    id: Id
    nodes: list[Id]  # in the direction of travel, if it is one-way
    oneway: bool
    tags: Tags  # or a GeoJSON feature's or a graph edge's attributes
    kmh: tuple[float, float]  # along its nodes and against them, with no traffic
    no_through: bool  # only for those who have business there
    required: bool  # False if the source says that it is there to be driven, but not served

    @property
    def road_class(self) -> str:
        return road_class(self.tags)

    @property
    def name(self) -> str:
        name = self.tags.get("name") or self.tags.get("ref")
        name = " / ".join(map(str, name)) if isinstance(name, list) else name
        return str(name) if name else f"unnamed {self.road_class.replace('_', ' ')}"

    @property
    def is_tunnel(self) -> bool:
        return tag(self.tags, "tunnel") not in ("", "no", "false", "f", "0")

    @property
    def is_clearway(self) -> bool:
        """Nobody stops or turns round in a tunnel or on a motorway."""
        return self.is_tunnel or self.road_class.startswith("motorway")

    @property
    def is_driveway(self) -> bool:
        """Or a car park's aisle."""
        return tag(self.tags, "service") in ("driveway", "parking_aisle", "drive-through")

    @property
    def is_roundabout(self) -> bool:
        return tag(self.tags, "junction") in ("roundabout", "circular")


class Restriction(NamedTuple):
    from_way: Id
    via: Id | tuple[Id, ...]  # a node, or ways
    to_way: Id
    kind: str  # such as no_left_turn or only_straight_on


@dataclass
class Roads:
    """Fill in `places` and `barriers` before adding the ways."""

    profile: Profile
    ways: list[Way] = field(default_factory=list)
    places: dict[Id, tuple[float, float]] = field(default_factory=dict)  # lat, lon of each node
    barriers: set[Id] = field(default_factory=set)
    restrictions: list[Restriction] = field(default_factory=list)
    cut_off: set[Id] = field(default_factory=set)  # nodes where a way leaves the extract
    left_out: Counter[str] = field(default_factory=Counter)  # ways, by the reason
    timed_rules: int = 0
    cropped: bool = False  # only a part of the source was read
    notes: list[str] = field(default_factory=list)

    def add(self, id_: Id, nodes: list[Id], tags: Tags, required: bool = True) -> None:
        """Add a way in the direction that its tags give, or count why it is left out."""
        direction, kmh, no_through, refusal = passage(tags, self.profile)
        if refusal:
            self.left_out[refusal] += 1
            return
        stretches = [part for run in self._present(nodes) for part in self._unblocked(run)]
        if not stretches:
            self.left_out["with fewer than two points on the map"] += 1
        self.timed_rules += has_timed_rule(tags, self.profile)
        order = direction or 1
        speeds = kmh[::-1] if order < 0 else kmh
        for stretch in stretches:
            way = Way(id_, stretch[::order], direction != 0, tags, speeds, no_through, required)
            self.ways.append(way)

    def account(self) -> list[str]:
        """Sentences on all that the source holds and the network will not."""
        counts: Counter[str] = Counter()
        examples: dict[str, list[str]] = defaultdict(list)
        for reason, count in (+self.left_out).most_common():
            reason, _, example = reason.removesuffix(")").partition(" (")
            counts[reason] += count
            examples[reason] += [example] * bool(example)
        parts = [
            f"{count:,} {reason}"
            + (f" ({_first_few(kinds)})" if (kinds := examples[reason]) else "")
            for reason, count in counts.most_common()
        ]
        notes = [f"Ways left out for {self.profile}: {'; '.join(parts)}."] * bool(parts)
        if self.timed_rules:
            notes.append(
                f"{self.timed_rules:,} conditional rule(s), as by the hour, are not applied."
            )
        return notes

    def _present(self, nodes: list[Id]) -> list[list[Id]]:
        """A clipped extract lacks some nodes. The way is cut there, never bridged."""
        nodes = [node for node, _ in groupby(nodes)]
        if all(map(self.places.__contains__, nodes)):
            return [nodes] * (len(nodes) > 1)
        for pair in pairwise(nodes):
            if len(inside := [node for node in pair if node in self.places]) == 1:
                self.cut_off.update(inside)
        runs = (list(run) for present, run in groupby(nodes, self.places.__contains__) if present)
        return [run for run in runs if len(run) > 1]

    def _unblocked(self, nodes: list[Id]) -> Iterator[list[Id]]:
        """Each side of a barrier ends at a node of its own, and so is a dead end."""
        if self.barriers.isdisjoint(nodes):
            yield nodes
            return
        inner = (k for k in range(1, len(nodes) - 1) if nodes[k] in self.barriers)
        for first, last in pairwise([0, *inner, len(nodes) - 1]):
            stretch = nodes[first : last + 1]
            for end, neighbour in ((0, nodes[first + 1]), (-1, nodes[last - 1])):
                if (node := stretch[end]) in self.barriers:
                    stretch[end] = f"{node}@{neighbour}"
                    self.places[stretch[end]] = self.places[node]
            yield stretch


def _first_few(words: list[str]) -> str:
    return ", ".join(words[:3]) + " and more" * (len(words) > 3)
