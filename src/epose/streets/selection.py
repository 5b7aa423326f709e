"""Which streets of a map to serve, and how."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from epose.errors import require
from epose.problem.options import Options
from epose.roads.tags import DRIVABLE, PUBLIC


@dataclass(frozen=True)
class Selection:
    roads: str | Sequence[str] | None = None  # road classes; a string separates them by commas
    area: Any = None  # a GeoJSON file or a shapely polygon, in lon, lat
    both_sides: bool = False
    demand: str | None = None  # the attribute that holds it; by default the length

    def __post_init__(self) -> None:
        for road in self.classes:
            require(road in DRIVABLE, f"unknown road class {road!r}; use {', '.join(DRIVABLE)}")

    @property
    def given(self) -> bool:
        return self != Selection()

    @property
    def classes(self) -> Sequence[str]:
        roads = self.roads.split(",") if isinstance(self.roads, str) else self.roads
        return [road.strip().lower() for road in roads or PUBLIC]


def split_options(options: dict[str, Any]) -> tuple[Options, Selection]:
    for_maps = {field.name for field in fields(Selection)} & options.keys()
    general = {name: value for name, value in options.items() if name not in for_maps}
    return Options.named(general), Selection(**{name: options[name] for name in for_maps})
