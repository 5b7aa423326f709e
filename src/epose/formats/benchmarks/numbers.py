"""Numbers in the benchmark formats, with errors that give the line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np

from epose.errors import InputError
from epose.system.text import is_number


@dataclass
class Numbers:
    """A stretch of text that holds only numbers, separated by white space."""

    text: str
    first_line: int

    @cached_property
    def values(self) -> np.ndarray:
        try:
            return np.fromiter(map(float, self._words()), float)
        except ValueError:
            index, word = next(pair for pair in enumerate(self._words()) if not is_number(pair[1]))
            raise not_a_number(word, self.line_of(index)) from None

    def _words(self) -> Iterator[str]:
        """Line by line, since all the words of a large matrix would take gigabytes."""
        return chain.from_iterable(map(str.split, self.text.split("\n")))

    def rows(self) -> dict[int, list[float]]:
        """The numbers of each line that holds any, by the line's number."""
        values = iter(self.values.tolist())
        lines = enumerate(map(str.split, self.text.split("\n")), self.first_line)
        return {line: list(islice(values, len(words))) for line, words in lines if words}

    def line_of(self, index: int) -> int:
        """The line on which number `index` stands."""
        counts = np.cumsum([len(line.split()) for line in self.text.split("\n")])
        return self.first_line + int(np.searchsorted(counts, index, side="right"))


def not_a_number(word: str, line: int) -> InputError:
    remedy = (
        "write decimals with a point" if re.fullmatch(r"[-\d.]*,[\d,.]*", word) else "correct it"
    )
    return InputError(f"line {line}: {word[:40]!r} is not a number; {remedy}")


def header_number(key: str, value: str, line: int) -> float:
    if not is_number(value) or not 0 <= float(value) < np.inf:
        raise InputError(f"line {line}: {key} must be a number, 0 or more, not {value[:40]!r}")
    return float(value)


def header_count(key: str, value: str, line: int) -> int:
    number = header_number(key, value, line)
    if not number.is_integer():
        raise InputError(f"line {line}: {key} must be a whole number, not {value}")
    return int(number)


def without_eof(text: str) -> str:
    return re.sub(r"(?i)\bEOF\s*\Z", "", text)


def without_comments(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*(?:#|//).*", "", text)
