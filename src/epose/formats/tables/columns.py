"""What the names in a table's header mean."""

import re
import unicodedata

_SYNONYMS = {
    "id": "id nodeid stopid customerid custno locationid node index",
    "name": "name stopname customername locationname nom nombre label customer client stop title "
    "location place site city",
    "x": "x xcoord xcoordinate coordx posx xpos easting",
    "y": "y ycoord ycoordinate coordy posy ypos northing",
    "z": "zcoord zcoordinate z",
    "lat": "lat latitude breite breitengrad latitud",
    "lon": "lon lng long longitude laengengrad langengrad longitud",
    "demand": "demand demands demanda demande quantity qty load amount bedarf menge",
    "measure": "weight volume size units pallets parcels packages delivery",
    "from": "from fromnode fromid source start startnode origin tail u node1 von",
    "to": "to tonode toid target end endnode destination head v node2 nach",
    "cost": "cost costs coste kosten",
    "length": "length distance dist len lange",
    "service cost": "servicecost servcost",
    "service time": "servicetime serviceduration service",
    "oneway": "oneway onewaystreet isoneway directed direction einbahn einbahnstrae einbahnstrasse",
    "required": "required isrequired",
    "capacity": "capacity vehiclecapacity",
    "depot": "depot isdepot",
    "type": "type kind role",
}
_MEANING = {word: meaning for meaning, words in _SYNONYMS.items() for word in words.split()}
_RANK = {word: rank for rank, word in enumerate(_MEANING)}
_UNSUPPORTED = re.compile(
    r"tw(start|end|open|close|early|late|from|to|min|max|begin|\d)?|.*window.*|zeitfenster|timeslot"
    r"|(ready|due|start|end|open|opening|close|closing|release)(time|date|s)|time(from|to)"
    r"|(earliest|latest).*|ready|due|dueby|openinghours|deadline|open|close|pickups?|pickup(demand|quantity|id)"
    r"|backhaul|skills?|precedence|prize"
)
_UNIT = re.compile(r"[(\[].*|[ _](kg|t|l|m|km|m3|min|deg|dd|wgs84)$")


def _key(cell: str) -> str:
    plain = unicodedata.normalize("NFKD", _UNIT.sub("", cell.lower()))
    return re.sub(r"[^a-z0-9]", "", plain)


def meanings(header: list[str]) -> dict[str, list[int]]:
    """The columns with each known meaning, likeliest first. "unsupported" marks constraints."""
    keys, found = list(map(_key, header)), dict[str, list[int]]()
    for column in sorted(range(len(keys)), key=lambda column: _RANK.get(keys[column], 0)):
        key = keys[column]
        meaning = "unsupported" if _UNSUPPORTED.fullmatch(key) else _MEANING.get(key)
        if key == "lange" and "breite" in keys:  # German for both length and longitude
            meaning = "lon"
        if meaning:
            found.setdefault(meaning, []).append(column)
    return found


def table_kind(header: list[str]) -> str | None:
    """Whether this row heads a table of "streets" or of "stops"."""
    found = meanings(header).keys()
    if {"from", "to"} <= found and found & {"cost", "length", "measure"}:
        return "streets"
    return "stops" if {"x", "y"} <= found or {"lat", "lon"} <= found else None
