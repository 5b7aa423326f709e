"""Figures that need no display and treat every label as plain text."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from epose.system.files import replacing


@contextmanager
def figure_saved_to(path: Path, size: tuple[float, float]) -> Iterator[Figure]:
    # Without this a name such as "$5 store$" would be typeset as a formula.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=size, dpi=130, layout="constrained")
        yield figure
        with replacing(path) as scratch:
            figure.savefig(scratch)
