"""Telling the benchmark formats apart by their content."""

from collections.abc import Callable
from re import Pattern

from epose.errors import require
from epose.formats.benchmarks import arc_dialects, dimacs, text_layouts, tsplib
from epose.formats.benchmarks.numbers import without_comments
from epose.problem.edges import Edges
from epose.problem.options import Options
from epose.problem.stops import Stops

_READERS: dict[Pattern[str], Callable[[str], Stops | Edges]] = {
    tsplib.SIGNATURE: tsplib.read_tsplib,
    arc_dialects.SIGNATURE: arc_dialects.read_carp,
    text_layouts.SOLOMON: text_layouts.read_solomon,
    text_layouts.CORDEAU: text_layouts.read_cordeau,
    text_layouts.LI_AND_LIM: text_layouts.refuse_li_and_lim,
    dimacs.SIGNATURE: dimacs.read_dimacs,
}


def parse_benchmark(text: str, options: Options) -> Stops | Edges | None:
    """None if the text is in none of the formats."""
    head = without_comments(text[:20_000])
    for signature, reader in _READERS.items():
        if signature.search(head):
            require(
                options.speed is None and options.fleet is None,
                "a benchmark file has its own travel times and fleet; drop --speed and --fleet",
            )
            return reader(without_comments(text))
    return None
