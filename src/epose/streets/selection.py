"""Which streets of a map to serve, and how the crews work."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from epose.errors import require
from epose.problem.options import Options
from epose.system.text import is_number
from epose.system.units import metres_of

Names = str | Sequence[str]  # a string separates them by commas
_WEIGHT_OR_VOLUME = re.compile(r"(?i)[\d.,]+ ?(kg|t|tons?|tonnes?|lbs?|l|m3)")


@dataclass(frozen=True)
class Selection:
    roads: Names | None = None  # road classes
    area: Any = None  # a GeoJSON file or a shapely polygon, in lon, lat
    both_sides: bool = False
    both_sides_on: Names | None = None  # road classes, or attributes
    demand: str | None = None  # the attribute that holds it; by default the length
    shift: Any = None  # "3h", "05:00-08:00", seconds or a timedelta
    serve_speed: float | None = None  # km/h
    refill: Any = None  # "LAT,LON,15min" or (lat, lon, duration), or a list of those
    dump: Any = None  # the same, for crews that collect
    due: Any = None  # "primary,secondary=1h", a list of those, or {"primary": "1h"}
    more_depots: tuple[Any, ...] = ()  # all but the first

    @property
    def given(self) -> bool:
        return self != Selection()


def split_options(options: dict[str, Any]) -> tuple[Options, Selection]:
    """Those that any instance takes, and those that only maps do."""
    options = dict(options)
    depots = options.get("depot")
    if isinstance(depots, list | tuple) and depots and not _is_point(depots):
        options["depot"], *others = depots
        options["more_depots"] = tuple(others)
    for name in ("max_length", "capacity"):
        if isinstance(text := options.get(name), str):
            require(
                is_number(text) or name == "max_length" or not options.get("demand"),
                f"--capacity {text}: with --demand, give a bare number in that attribute's unit",
            )
            require(
                name == "max_length" or not _WEIGHT_OR_VOLUME.fullmatch(text.strip()),
                f"--capacity {text}: give the length of street that one load lasts, such as 8km, "
                "or name the streets' attribute in that unit with --demand",
            )
            flag = f"--{name.replace('_', '-')}"
            options[name] = float(text) if is_number(text) else metres_of(text, flag)
    for_maps = {field.name for field in fields(Selection)} & options.keys()
    general = {name: value for name, value in options.items() if name not in for_maps}
    return Options.named(general), Selection(**{name: options[name] for name in for_maps})


def _is_point(values: Sequence[Any]) -> bool:
    return len(values) == 2 and not any(isinstance(v, str | list | tuple) for v in values)


def names_in(names: Names) -> list[str]:
    listed = names.split(",") if isinstance(names, str) else names
    return [str(name).strip() for name in listed if str(name).strip()]
