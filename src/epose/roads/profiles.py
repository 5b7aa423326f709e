"""Who travels: a car, a truck, a bike or someone on foot."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from epose.errors import InputError, require
from epose.roads.tags import DRIVABLE, PUBLIC

TOWN_TRAFFIC = 1.4


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile:
    name: str
    modes: tuple[str, ...]  # OpenStreetMap's words for it, the most specific first
    speeds: Mapping[str, float]  # km/h on each class that it may use, where no limit is tagged
    top_speed: float
    served: tuple[str, ...]  # the classes that are served unless others are chosen
    traffic: float = 1.0  # the default factor on travel times
    turn_round_seconds: float = 0.0
    tonnes: float = 0.0
    height: float = 0.0  # metres, as are the next two
    width: float = 0.0
    length: float = 0.0

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.speeds)

    @property
    def axle_tonnes(self) -> float:
        """An assumption: two axles share the weight, and heavier vehicles have more of them."""
        return min(self.tonnes / 2, 11.5)

    @property
    def motorised(self) -> bool:
        return "motor_vehicle" in self.modes

    def __str__(self) -> str:
        size = f" of {self.tonnes:g} t and {self.height:g} m" * (self.name == "truck")
        return {"foot": "a walker"}.get(self.name, f"a {self.name}{size}")


_MOTOR_KMH = {
    "motorway": 120, "trunk": 100, "primary": 80, "secondary": 70, "tertiary": 50,
    "motorway_link": 60, "trunk_link": 55, "primary_link": 40, "secondary_link": 35,
    "tertiary_link": 30, "unclassified": 40, "residential": 35, "living_street": 10, "service": 20,
    "road": 30,
}  # fmt: skip
_STREETS = tuple(road for road in DRIVABLE if not road.startswith("motorway"))
_LOCAL = tuple(road for road in _STREETS if road in PUBLIC)
_PATHS = ("cycleway", "path", "track")
_FOOTWAYS = ("footway", "pedestrian", "bridleway", "corridor", "platform", "crossing", "trail")

CAR = Profile(
    name="car",
    modes=("motorcar", "motor_vehicle", "vehicle"),
    speeds=_MOTOR_KMH,
    top_speed=130,
    served=PUBLIC,
    traffic=TOWN_TRAFFIC,
    turn_round_seconds=30,
    tonnes=2,
    height=2,
    width=1.9,
    length=4.8,
)
TRUCK = replace(
    CAR,
    name="truck",
    modes=("hgv", *CAR.modes),
    top_speed=90,
    turn_round_seconds=90,
    tonnes=18,
    height=3.8,
    width=2.55,
    length=10,
)
BIKE = Profile(
    name="bike",
    modes=("bicycle", "vehicle"),
    speeds=dict.fromkeys(_STREETS + _PATHS, 15) | {"path": 12, "track": 12},
    top_speed=15,
    served=_LOCAL,
)
FOOT = Profile(
    name="foot",
    modes=("foot",),
    speeds=dict.fromkeys(_STREETS + _PATHS + _FOOTWAYS, 5) | {"steps": 2.5, "elevator": 2.5},
    top_speed=5,
    served=(*_LOCAL, "pedestrian"),
)
PROFILES = {profile.name: profile for profile in (CAR, TRUCK, BIKE, FOOT)}


def profile_named(text: str | None) -> Profile:
    """A name, perhaps followed by a weight and a height: truck,7.5t,3.2m."""
    name, *sizes = (part.strip() for part in str(text or CAR.name).lower().split(","))
    require(name in PROFILES, f"unknown profile {name!r}; choose from {', '.join(PROFILES)}")
    profile = PROFILES[name]
    for size in sizes:
        found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(t|m)", size)
        if not found or not profile.motorised:
            raise InputError(
                f"profile {text!r}: a car or truck may add its weight and height, "
                "as in truck,7.5t,3.2m"
            )
        amount = float(found[1])
        profile = (
            replace(profile, tonnes=amount) if found[2] == "t" else replace(profile, height=amount)
        )
    return profile


def traffic_factor(profile: Profile, traffic: float | None) -> float:
    factor = profile.traffic if traffic is None else traffic
    require(
        math.isfinite(factor) and 0.1 <= factor <= 10,
        f"traffic is a factor on travel times between 0.1 and 10, such as 1.4, not {traffic}",
    )
    return factor
