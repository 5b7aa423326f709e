"""Street instances from any source of roads."""

from collections.abc import Callable
from typing import Any

from epose.problem.instance import ArcInstance
from epose.roads.profiles import Profile, profile_named
from epose.roads.road_network import RoadNetwork
from epose.roads.sources import maps_extra
from epose.streets.building import street_instance
from epose.streets.selection import split_options

Source = Callable[[Profile], RoadNetwork]


def load_streets(name: str, source: Source, options: dict[str, Any]) -> ArcInstance:
    general, selection = split_options(options)
    with maps_extra():
        return street_instance(name, source(profile_named(general.profile)), general, selection)
