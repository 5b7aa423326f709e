"""Roads as every map source delivers them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from epose.problem.instance import Id
from epose.roads.tags import direction_of, is_drivable, road_class, tag


class Way(NamedTuple):
    id: Id
    nodes: list[Id]  # in the direction of travel, if it is one-way
    oneway: bool
    tags: Mapping[str, Any]  # or a GeoJSON feature's or a graph edge's attributes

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
    def is_driveway(self) -> bool:
        """Or a car park's aisle."""
        return tag(self.tags, "service") in ("driveway", "parking_aisle", "drive-through")

    @property
    def is_roundabout(self) -> bool:
        return tag(self.tags, "junction") in ("roundabout", "circular")


class Restriction(NamedTuple):
    from_way: Id
    via: Id
    to_way: Id
    kind: str  # such as no_left_turn or only_straight_on


@dataclass
class Roads:
    ways: list[Way] = field(default_factory=list)
    places: dict[Id, tuple[float, float]] = field(default_factory=dict)  # lat, lon of each node
    restrictions: list[Restriction] = field(default_factory=list)
    cut_off: set[Id] = field(default_factory=set)  # nodes where a way leaves the extract
    notes: list[str] = field(default_factory=list)

    def add(self, id_: Id, nodes: list[Id], tags: Mapping[str, Any]) -> None:
        """Add a way in the direction that its tags give, unless they close it."""
        nodes = [
            node for node, before in zip(nodes, [None, *nodes], strict=False) if node != before
        ]
        if len(nodes) > 1 and is_drivable(tags):
            direction = direction_of(tags)
            self.ways.append(Way(id_, nodes[:: direction or 1], direction != 0, tags))


NO_RESTRICTIONS = "This source carries no turn restrictions; an .osm or .pbf extract does."
