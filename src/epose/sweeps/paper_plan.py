"""Which methods, problems and sizes the EPOSE paper's tables and figures need."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import yaml


class Method(NamedTuple):
    experiment: str
    label: str


METHODS = {
    "attention_model": Method("paper_attention_model", "Attention Model"),
    "pomo": Method("paper_pomo", "POMO"),
    "errl": Method("paper_errl", "ERRL"),
    "fixed_entropy": Method("paper_fixed_entropy", "EPOSE, fixed entropy"),
    "epose": Method("paper", "EPOSE"),
    "default": Method("epose", "Our default"),
}
PROBLEMS = ("tsp", "cvrp", "sdvrp")
TABLE_SIZES = (20, 50, 100)
FIGURE_SIZES = {2: (50, 100), 3: (50, 100, 200)}
FIGURE_METHODS = ("attention_model", "pomo", "errl", "epose", "default")

Printed = dict[int, tuple[float, str, str]]  # the length, gap and time, by size


class Trial(NamedTuple):
    """One training run."""

    method: str
    problem: str
    size: int
    seed: int


@cache
def tables() -> dict[int, dict[str, dict[str, Printed]]]:
    """By table, problem and row. A row is `solver`, or a method and its decoding."""
    printed = yaml.safe_load((files("epose.conf") / "paper" / "printed.yaml").read_text("utf-8"))
    for rows in (rows for table in printed.values() for rows in table.values()):
        rows |= {row.replace("epose", "default"): {} for row in rows if row.startswith("epose")}
    return printed


def decodings(method: str, problem: str) -> list[str]:
    """None if the paper does not try this method on this problem."""
    rows = {row for table in tables().values() for row in table.get(problem, ())}
    return [decode for decode in ("greedy", "sampling") if f"{method} {decode}" in rows]


def paper_sizes(method: str, problem: str) -> list[int]:
    is_drawn = problem == "tsp" and method in FIGURE_METHODS
    return sorted({*TABLE_SIZES, *(FIGURE_SIZES[3] if is_drawn else ())})
