"""The role that each column of a table plays, by its heading or by the user's choice."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from epose.errors import require
from epose.formats.tables.headings import METRES, PICKUP_WORDS, SECONDS, heading, is_measured

Chosen = dict[str, list[str]]  # a role -> the headings that the user gave it
Columns = dict[str, list[int]]  # a role -> its columns, likeliest first

_NUMBER = "(id|no|nr|num|number|nummer|code|ref|reference)"
_WHEN = r"(tw|.*(window|slot|time|hours?|zeit|fenster)|deliver|delivery|arriv(e|al)|visit|pickup)1?"
_FROM = "(from|start|begin|opens?|after|earliest|early|min|lo|lb|von|ab)(time)?"
_UNTIL = "(to|until|till|end|closes?|before|by|latest|late|max|hi|ub|bis|deadline)(time)?"
_PICKUP = f"({PICKUP_WORDS.replace(' ', '|')})s?"
_OWN_WEIGHT = re.compile("^(gross|gvw|gcw|mam$|tare|[ck][ue]rb|unladen|empty|gesamtgewicht)")
_POSITION = {
    "x": "x xcoord xcoordinate coordx posx xpos easting",
    "y": "y ycoord ycoordinate coordy posy ypos northing",
    "lat": "lat latitude breite breitengrad latitud",
    "lon": "lon lng long longitude laengengrad langengrad longitud",
}
_HOURS = {
    "opens": f"ready(time|date)? earliest.* (opens?|opening)(time|date|at|from)? start(time|date) "
    f"({_WHEN}|available|service){_FROM} fromtime notbefore ab early(time)? "
    "fruhestens desde",
    "closes": f"due(time|date|by|at)? deadline latest.* (closes?|closing)(time|date|at)? "
    f"end(time|date) ({_WHEN}|available|service|open){_UNTIL} (to|until)time notafter notlaterthan "
    "until till bis cutoff(time)? late(time)? spatestens hasta",
    "window": r".*windows?\d? tw\d? (time|delivery|booked)?slots? "
    "(opening|delivery|business|receiving)(hours|times?) hours (liefer)?zeitfenster",
}


class Roles:
    """Roles with the headings that mean them: patterns, likeliest first, that match a whole key."""

    def __init__(self, **patterns: str) -> None:
        self._ranked = [(role, one) for role, many in patterns.items() for one in many.split()]
        groups = (f"(?P<_{rank}>{pattern})" for rank, (_, pattern) in enumerate(self._ranked))
        self._pattern = re.compile("|".join(groups))
        self.names = [*patterns, "ignore"]

    def of_key(self, key: str) -> tuple[int, str]:
        """The rank and the role; "" for none."""
        found = self._pattern.fullmatch(key)
        rank = int(str(found.lastgroup)[1:]) if found else -1
        return rank, self._ranked[rank][0] if found else ""

    def of_heading(self, cell: str) -> tuple[int, str]:
        return self.of_key(heading(cell).key)

    def columns(self, header: Sequence[str], chosen: Chosen | None = None) -> Columns:
        found: Columns = {}
        worded = [(c, cell) for c, cell in enumerate(header) if not cell[:1].isdigit()]
        for (_, role), column in sorted((self.of_heading(cell), c) for c, cell in worded):
            found.setdefault(role, []).append(column)
        found.pop("", None)
        picked = {
            role: sorted({column for title in headings for column in _titled(header, title)})
            for role, headings in (chosen or {}).items()
            if role in self.names
        }
        picked = {role: columns for role, columns in picked.items() if columns}
        taken = {column for columns in picked.values() for column in columns}
        found = {role: [c for c in columns if c not in taken] for role, columns in found.items()}
        displaced = [column for role in picked for column in found.get(role, [])]
        found |= picked | {"ignore": picked.get("ignore", []) + displaced, "chosen": sorted(taken)}
        return {role: columns for role, columns in found.items() if columns}


def _titled(header: Sequence[str], title: str) -> list[int]:
    """The unit in brackets may be left off, since it may come from the cells' format."""
    exact, bare = (
        [column for column, cell in enumerate(cells) if spelling(cell) == spelling(title)]
        for cells in (header, map(bare_title, header))
    )
    return exact or bare


def bare_title(cell: str) -> str:
    return re.sub(r" \([^()]*\)$", "", cell)


class _WorkRoles(Roles):
    """Loads are known by their kind and unit as well."""

    def of_heading(self, cell: str) -> tuple[int, str]:
        rank, role = super().of_heading(cell)
        key, words, unit, is_money = heading(cell)
        if role == "window" and (end := self.of_key("".join(words)))[1] in ("opens", "closes"):
            return end  # "Window (from)"
        if key in ("delivery", "deliverytime", "stop") and SECONDS.get(unit, 3600) <= 60:
            return rank, "service"
        if is_money and role in ("", "load", "pickup"):
            return rank, ""
        if not role and any(re.fullmatch(_PICKUP, word) for word in words):
            return rank, "" if re.search("note|comment|instruction|reason|name", key) else "pickup"
        if role or not is_measured(cell):
            return rank, role
        is_limit = {"max", "maximum", "limit", "capacity"} & set(words)
        return len(self._ranked), "capacity" if is_limit else "load"


class _FleetRoles(Roles):
    """A unit tells "Max km" from "Max kg", and a cost per hour from one per kilometre."""

    def of_heading(self, cell: str) -> tuple[int, str]:
        rank, role = super().of_heading(cell)
        key, words, unit, is_money = heading(cell)
        is_rate = is_money or bool({"cost", "per", "rate"} & set(words))
        if _OWN_WEIGHT.search(key):
            return rank, "own_weight"  # so that it is not taken for a capacity
        if {"height", "width"} & set(words):
            return rank, ""
        is_bound = key in ("max", "maximum", "limit", unit)
        if unit in METRES and (is_rate or is_bound):
            return rank, "distance_cost" if is_rate else "max_length"
        if unit in SECONDS and (is_rate or (is_bound and role != "shift")):
            return rank, "time_cost" if is_rate else "max_duration"
        carries = is_measured(cell) or {"capacity", "cap", "max", "maximum", "load"} & set(words)
        return rank, "capacity" if carries and not role and not is_rate else role


WORK = _WorkRoles(
    id="id nodeid stopid customerid custno locationid node index "
    f"(order|job|delivery|shipment|auftrags?){_NUMBER} "
    f"(customer|cust|client|store|shop|stop|site|location|outlet|account|kunden?){_NUMBER}",
    name="name stopname customername locationname nom nombre label "
    "(client|store|shop|site|outlet|company|place|kunden)name customer client kunde stop title "
    "location place site store shop order city",
    **_POSITION,
    position="coordinates coords latlong? latlng gps(position|coordinates)? geolocation",
    z="zcoord zcoordinate z",
    load="demands? demanda demande load bedarf quantity qty amount menge size units "
    "delivery deliveries",
    **_HOURS,
    pickup=f"{_PICKUP}(demand|quantity|qty|amount|load)? pickedup takeback",
    service="service(time|duration)? (unload|unloading|offload|offloading|handling|dwell|dropoff)"
    "(time|duration)? "
    "(stop|visit|drop|job)(time|duration) (time|minutes|mins)(on|at|per)(site|stop) "
    "(entlade|stand|service)zeit",
    release="release(time|date)? (readyat|availableat)depot goodsready",
    needs="needs? requires? requirements? (required)?skills?(required|needed)? equipment",
    vehicles="(allowed|only)vehicles? vehicles?(allowed|only|type)?",
    priority="priority prio prioritat urgency urgent",
    prize="prize penalty skipcost",
    optional="optional isoptional",
    status="(order)?status",
    cancelled="cancell?ed",
    active="(is)?active include",
    day="(delivery)?(date|day) weekday lieferdatum",
    **{"from": "from from(node|id) source(id)? start(node)? origin(id)? inputid tail u node1 von"},
    to="to to(node|id) target(id)? end(node)? destination(id)? head v node2 nach",
    cost="cost costs coste kosten",
    length="length distance total(length|distance) dist len lange (km|metres|meters|miles)",
    duration="duration traveltime drivetime drivingtime time (min|mins|minutes|seconds)",
    service_cost="servicecost servcost",
    oneway="oneway onewaystreet isoneway directed direction einbahn einbahnstrasse",
    required="required isrequired mandatory",
    capacity="capacity vehiclecapacity",
    depot="depot isdepot",
    type="(stop|order|job)?type kind role",
    unsupported=f"backhaul precedence predecessor (pickup|collection)({_NUMBER}|lat.*|lo?ng?.*"
    "|address|location|x|y) pair(id)? shipmentpair",
)
FLEET = _FleetRoles(
    vehicle=f"vehicle(name)? name (vehicle|truck|van)?{_NUMBER} truck van fahrzeug (vehicle)?type "
    "reg registration (number|licen[cs]e)?plate (crew|team)(name)?",
    count="count (number|no)(of)?vehicles vehicles quantity qty anzahl howmany amount units "
    "(number|no|count)available",
    available="available active inservice",
    status="status",
    shift_start="(shift|work|working|available)(start|from|begin)s?(time)? start(time|sat) "
    "earliest.* departure(time)? from von ab tw(start|early)",
    shift_end="(shift|work|working|available)(end|to|until)s?(time)? (end|finish|return)(time|by) "
    "latest.* until to bis backby tw(end|late)",
    shift="shift (working|work|shift)?hours timewindow schicht",
    max_duration="(max|maximum|longest)(route|shift|working|work)?(duration|time|shift) "
    "shift(length|duration) (duration|time)limit",
    max_length="(max|maximum|longest)(route)?(distance|length) range (distance|length)limit",
    capacity="capacity kapazitat",
    max_stops="(max|maximum)(stops|orders|drops|visits) stop(s|limit)",
    fixed_cost="fixed(cost)? (daily|day)(cost|rate) costperday",
    distance_cost="distancecost costperdistance",
    time_cost="(time|hourly)(cost|rate) costpertime wage",
    start="starts start(site|depot|location|place|at)? (home)?depot home base site",
    end="ends (end|finish)(site|depot|location|place|at|sat)? returnto",
    returns="returns?(todepot)? roundtrip",
    start_lat="(start|depot|home)?lat(itude)?",
    start_lon="(start|depot|home)?(lon|lng|long|longitude)",
    end_lat="endlat(itude)?",
    end_lon="end(lon|lng|long|longitude)",
    skills="skills? equipment features? has capabilities",
    reloads="(reload|refill|dump)s?(at|sites?)?",
    driver="driver(name)? fahrer",
    unsupported=".*break.* lunch.* pause.* (max|average|avg)?speed.* profile max(trips|reloads)"
    " overtime.* maxdriv.* driving(hours|time|limit)?",
)
SITES = Roles(
    id=f"(site|depot|location)?{_NUMBER}",
    name="(site|depot)?name site depot location place",
    **_POSITION,
    **_HOURS,
    **{"from": "from start von"},
    to="to end",
    type="(site)?type kind role use",
    reload_time="(reload|reloading|refill|dump|dumping|tipping|turnaround)(time|duration)?",
    service="(load|loading|unloading|service|handling)(time|duration)? duration time min minutes",
    cost="cost(percall|pervisit)? (reload|dump|gate)?(cost|fee)",
)


def work_columns(header: Sequence[str], chosen: Chosen | None = None) -> Columns:
    found = WORK.columns(header, chosen)
    keys = {heading(header[column]).key for column in found.get("lat", [])}
    if "breite" in keys and "lon" not in found and "length" in found:
        found["lon"] = found.pop("length")  # "Länge" is German for both
    return found


def has_position(columns: Columns) -> bool:
    return any(roles <= columns.keys() for roles in ({"x", "y"}, {"lat", "lon"}, {"position"}))


def spelling(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def chosen_columns(given: Mapping[str, Any] | Iterable[str] | str | None) -> Chosen:
    """From "ROLE=HEADER" texts, or from a mapping of roles to one heading or several."""
    if isinstance(given, Mapping):
        lists = {role: [v] if isinstance(v, str) else v for role, v in given.items()}
        given = [f"{role}={header}" for role, headers in lists.items() for header in headers]
    roles = [n for r in (WORK, FLEET, SITES) for n in r.names if n != "unsupported"]
    chosen: Chosen = {}
    for text in [given] if isinstance(given, str) else given or ():
        role, _, header = text.partition("=")
        require(header.strip(), f"--column {text}: write ROLE=HEADER, such as 'load=Weight (kg)'")
        name = re.sub(r"[-\s]+", "_", role.strip().lower())
        name = name if name in roles else WORK.of_heading(role)[1]
        require(
            name in roles,
            f"--column {text}: there is no such role; use {', '.join(dict.fromkeys(roles))}",
        )
        chosen.setdefault(name, []).append(header)
    return chosen
