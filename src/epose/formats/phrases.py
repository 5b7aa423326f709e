"""Counts and lists in messages."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[object], most: int = 8) -> str:
    more = f" and {len(items) - most} more" * (len(items) > most)
    return ", ".join(map(str, items[:most])) + more
