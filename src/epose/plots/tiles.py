"""Where a web map takes the pictures behind its routes from."""

import html
import re
from typing import Any

from epose.errors import InputError

OSM_LINK = '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors'
_OSM_TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"


def checked_tiles(tiles: str | None) -> str | None:
    if tiles is None or tiles.lower() in ("osm", "none"):
        return tiles
    fields = set(re.findall(r"\{-?([^}]*)\}", tiles))
    if not set("xyz") <= fields <= set("xyzsr"):
        raise InputError(
            f"tiles is {tiles!r}; use osm, none, or an address with {{z}}, {{x}} and {{y}} in it"
        )
    return tiles


def tile_layer(tiles: str | None) -> dict[str, Any] | None:
    """OpenStreetMap's servers refuse pages opened from a file, so by default those do not ask."""
    choice = checked_tiles(tiles) or "osm"
    if choice.lower() == "none":
        return None
    if choice.lower() == "osm":
        return {"url": _OSM_TILES, "credit": OSM_LINK, "onlyIfServed": tiles is None}
    host = re.search(r"//(?:[^/]*@)?(?:\{s\}\.)?([^/]+)", choice)
    return {"url": choice, "credit": html.escape(f"Tiles: {host[1]}") if host else ""}
