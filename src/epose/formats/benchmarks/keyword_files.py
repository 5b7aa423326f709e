"""The keys and sections that TSPLIB and VRPLIB files are made of."""

import re
from collections.abc import Collection

import numpy as np

from epose.errors import InputError, require
from epose.formats.benchmarks.numbers import Numbers, header_count, header_number
from epose.problem.instance import Id

_KEYWORD = re.compile(r"(?m)^[ \t]*([^\W\d]\w*)[ \t]*:?[ \t]*(.*)")
_KEYS = {
    *("TYPE", "DIMENSION", "CAPACITY", "VEHICLES", "DISTANCE", "SERVICE_TIME", "COMMENT"),
    *("EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "VEHICLES_MAX_DURATION", "VEHICLES_MAX_DISTANCE"),
}
# LKH multiplies distances by SCALE only to make them whole.
_REMARKS = {"NAME", "DISPLAY_DATA_TYPE", "NODE_COORD_TYPE", "BEST_KNOWN", "OPTIMUM", "SCALE"}
_FEATURES = {
    "backhauls": "VRPB VRPBTW BACKHAUL LINEHAUL",
    "groups of which one stop is visited": "GVRP GTSP MUTUALLY_EXCLUSIVE_GROUP GTSP_SET",
    "paired shipments": "PDP PDPTW PDTSP PDTSPL PDTSPF",
    "breaks": "BREAK BREAKS VEHICLES_BREAK VEHICLES_BREAKS",
}
UNSUPPORTED = {word: feature for feature, words in _FEATURES.items() for word in words.split()}


class Document:
    """The keys and the sections of numbers in a TSPLIB-style file."""

    def __init__(self, text: str, sections: set[str]) -> None:
        self.keys: dict[str, tuple[str, int]] = {}  # value and line
        self.sections: dict[str, Numbers] = {}
        matches = list(_KEYWORD.finditer(text))
        line, counted, started = 1, 0, False
        for match, following in zip(matches, [*matches[1:], None], strict=False):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            key, end = match[1].upper(), following.start() if following else len(text)
            name, is_section = key.removesuffix("_SECTION"), key.endswith("_SECTION")
            if key == "EOF":
                break
            is_repeated = name in self.sections if is_section else key in self.keys
            require(
                key == "COMMENT" or not is_repeated, f"line {line}: {key} appears twice; keep one"
            )
            if is_section and name in sections:
                self.sections[name] = Numbers(text[match.start(2) : end], line)
            elif key in _KEYS:
                self.keys[key] = match[2].strip(), line
            elif name in UNSUPPORTED:
                raise InputError(f"line {line}: {match[1]}: {UNSUPPORTED[name]} are unsupported")
            elif key not in _REMARKS and (started or "_" in key):
                raise InputError(
                    f"line {line}: {match[1][:40]} is unsupported; "
                    "remove it to solve without that constraint"
                )
            started |= key in _KEYS - {"COMMENT"} or is_section  # whatever came before was a title

    def text(self, key: str) -> str:
        return self.keys[key][0] if key in self.keys else ""

    def word(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        require(key in self.keys or default, f"{key} is missing; use one of {', '.join(choices)}")
        value, line = self.keys.get(key, (default or "", 0))
        word = next(iter(value.upper().split()), "")
        require(
            word not in UNSUPPORTED,
            f"line {line}: {key} {word}: {UNSUPPORTED.get(word)} are unsupported",
        )
        require(
            word in choices,
            f"line {line}: {key} {word} is unsupported; supported are {', '.join(choices)}",
        )
        return word

    def number(self, key: str) -> float | None:
        return header_number(key, *self.keys[key]) if key in self.keys else None

    def count(self, key: str) -> int | None:
        return header_count(key, *self.keys[key]) if key in self.keys else None

    def section(self, name: str) -> Numbers:
        require(name in self.sections, f"{name}_SECTION is missing")
        return self.sections[name]


class NodeTable:
    """A section with one row per node: its number, then `width` values. Sorted by number."""

    def __init__(self, document: Document, name: str, width: int, size: int | None) -> None:
        self.name, self.numbers, self.width = f"{name}_SECTION", document.section(name), width + 1
        for offset, line in enumerate(self.numbers.text.split("\n")):
            if (found := len(line.split())) % self.width:
                raise InputError(
                    f"line {self.numbers.first_line + offset}: a row of {self.name} needs a node "
                    f"number and {width} value(s), but this one has {found} entries"
                )
        rows = self.numbers.values.reshape(-1, self.width)
        require(
            size in (None, len(rows)),
            f"DIMENSION says {size}, but {len(rows)} nodes were found in {self.name}",
        )
        for row in np.flatnonzero((rows[:, 0] != np.rint(rows[:, 0])) | (abs(rows[:, 0]) > 1e15)):
            line_number = self.numbers.line_of(int(row) * self.width)
            raise InputError(f"line {line_number}: {rows[row, 0]:g} is not a node number")
        self.order = np.argsort(rows[:, 0], kind="stable")
        self.ids: list[Id] = rows[self.order, 0].astype(int).tolist()
        self.values = rows[self.order, 1:]

    def line_of(self, row: int) -> int:
        return self.numbers.line_of(self.order[row] * self.width)

    def values_for(self, ids: list[Id]) -> np.ndarray:
        if self.ids != ids:
            odd = next(iter(set(ids) ^ set(self.ids)), "numbers")
            raise InputError(f"{self.name} must list each node once, but differs at node {odd}")
        return self.values
