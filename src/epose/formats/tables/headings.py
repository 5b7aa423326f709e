"""The words and the unit in a column's heading, and the kind of load that it names."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple


def _spelled(sizes: dict[str, float]) -> dict[str, float]:
    return {word: size for words, size in sizes.items() for word in words.split()}


SECONDS = _spelled(
    {
        "s sec secs second seconds sek": 1,
        "min mins minute minutes minuten": 60,
        "h hr hrs hour hours std stunden": 3600,
    }
)
METRES = _spelled(
    {
        "m metre metres meter meters": 1,
        "km kms kilometre kilometres kilometer kilometers": 1000,
        "mi mile miles": 1609.344,
        "ft feet": 0.3048,
    }
)
_KILOGRAMS = _spelled(
    {"kg kgs kilo kilos": 1, "g grams": 1e-3, "t ton tons tonne tonnes": 1e3, "lb lbs": 0.45359237}
)
_LITRES = _spelled({"l ltr litre litres liter liters": 1, "m3 cbm": 1e3, "ft3 cuft": 28.316846592})
_UNITS = {*SECONDS, *METRES, *_KILOGRAMS, *_LITRES, "deg", "dd", "wgs84"}
_NO_UNIT = re.compile(r"tw min|(opening|delivery|business|receiving|working|work) hours")
_MONEY = re.compile(
    r"\b(eur|euros?|usd|dollars?|gbp|chf|sek|nok|dkk|pln|czk|cad|aud|inr|jpy|kr"
    r"|price|value|invoice|revenue|paid|payment|cod|cash|preis|betrag)\b"
)
_NAMES_OF_KINDS = {
    "weight": "weight wt wgt gewicht poids peso mass payload nutzlast",
    "volume": "volume vol volumen cube",
    "pallet": "pallet palette paletten",
    "parcel": "parcel package pakete colli",
}
_KINDS = {word: kind for kind, words in _NAMES_OF_KINDS.items() for word in words.split()}
PICKUP_WORDS = "pickup pick collect collection return empties abholung backload"
PICKUP_WORDS += " retour retouren leergut recogida"
_CONTAINERS = {
    *("box", "crate", "carton", "case", "cage", "bag", "sack", "keg", "drum", "tote", "tray"),
    *("bin", "container", "item", "piece", "pc", "bottle", "gallon", "kisten"),
}
_NAMES_NO_KIND = re.compile(
    rf"({PICKUP_WORDS.replace(' ', '|')}|up|max|maximum|capacity|cap|kapazitat|limit|vehicle|total"
    r"|gross|order|ordered|delivery|deliveries|deliver|drop|demand|demanda|demande|bedarf|menge"
    r"|load|amount|quantity|qty|no|number|of|in|to|space|place|picked|take|back|count"
    r"|net|shipping|shipment|cargo|goods|est|estimated|actual|planned)s?"
)


class Heading(NamedTuple):
    key: str  # its letters and digits, without the unit and anything in brackets
    words: tuple[str, ...]  # with those in brackets
    unit: str
    is_money: bool


@lru_cache(maxsize=4096)
def heading(cell: str) -> Heading:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", cell).casefold()
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c)
    )
    outside, *bracketed = (re.findall(r"[^\W_]+", part) for part in re.split(r"[(\[]", plain))
    inside = [word for part in bracketed for word in part]
    unit = next((word for word in inside if word in _UNITS), "")
    # A heading that is only a unit keeps it as its key.
    if not unit and outside and outside[-1] in _UNITS and not _NO_UNIT.fullmatch(" ".join(outside)):
        unit = outside[-1]
        outside = outside[: -2 if outside[-2:-1] == ["in"] else -1] or outside
    if not unit and len(outside) == 2 and outside[0] in _UNITS and outside[1] in ("limit", "max"):
        unit = outside.pop(0)
    words = tuple(word for word in (*outside, *inside) if word != unit)
    has_currency = any(unicodedata.category(character) == "Sc" for character in cell)
    is_money = has_currency or bool(_MONEY.search(" ".join(words)))
    return Heading("".join(outside), words, unit, is_money)


def is_unit(text: str) -> bool:
    """Whether the text is nothing but a unit or a currency."""
    return text.casefold() in _UNITS or (len(text) <= 4 and heading(text).is_money)


def unit_in(text: str, sizes: dict[str, float]) -> float | None:
    """The size of the one unit that free text, such as a title, names."""
    words = re.findall(r"[a-z]+", re.sub(r"(?i)['\u2019]s\b|\w+/h\b", "", text).lower())
    found = {sizes[word] for word in words if word in sizes}
    return found.pop() if len(found) == 1 else None


class LoadKind(NamedTuple):
    """Columns of one kind measure the same load: "Max t" and "Weight (kg)", or two of crates."""

    name: str  # "" if the heading says only "demand", "capacity" or the like
    size: float | None  # of its unit in kilograms or litres, if it has one

    def per(self, other: "LoadKind") -> float:
        """How many of the other's units one of these is."""
        return self.size / other.size if self.size and other.size else 1.0


def load_kind(cell: str) -> LoadKind:
    _, words, unit, _ = heading(cell)
    if unit in _KILOGRAMS:
        return LoadKind("weight", _KILOGRAMS[unit])
    if unit in _LITRES:
        return LoadKind("volume", _LITRES[unit])
    named = [word for word in words if not _NAMES_NO_KIND.fullmatch(word)]
    singular = [re.sub(r"(?<=x)es$|s$", "", word) for word in named]
    return LoadKind(
        " ".join(_KINDS.get(w, _KINDS.get(s, s)) for w, s in zip(named, singular, strict=True)),
        None,
    )


def is_measured(cell: str) -> bool:
    """Whether the heading names a weight, a volume, pallets or parcels."""
    return load_kind(cell).name in _NAMES_OF_KINDS


def may_be_load(cell: str) -> bool:
    """Whether any of its words names a measure, or something in which goods are counted."""
    words = set(load_kind(cell).name.split())
    return bool(words & {*_NAMES_OF_KINDS, *_CONTAINERS}) and not heading(cell).is_money
