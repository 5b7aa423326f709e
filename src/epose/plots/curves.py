"""Convergence curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from epose.plots.canvas import figure_saved_to

# Rows of (x, y), or of (x, y, low, high) for a curve with a band.
Curves = Mapping[str, Sequence[tuple[float, ...]] | np.ndarray]


def plot_curves(path: Path, curves: Curves, x_label: str, y_label: str, title: str = "") -> None:
    plot_panels(path, {title: curves}, x_label, y_label)


def plot_panels(
    path: Path,
    panels: Mapping[str, Curves],
    x_label: str,
    y_label: str,
    is_logarithmic: bool = False,
) -> None:
    """Side by side, under their titles. A name has the same colour in each."""
    names = list(dict.fromkeys(name for curves in panels.values() for name in curves))
    with figure_saved_to(path, (3 + 4 * len(panels), 4.2)) as figure:
        (row,) = figure.subplots(1, len(panels), squeeze=False)
        for axes, (title, curves) in zip(row, panels.items(), strict=True):
            axes.set(xlabel=x_label, ylabel=y_label, title=title)
            axes.ticklabel_format(useOffset=False, scilimits=(-4, 8))
            axes.grid(alpha=0.3)
            if is_logarithmic:
                axes.set_xscale("log")
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
                axes.xaxis.set_major_formatter("{x:,.10g}")
                axes.xaxis.set_minor_formatter(NullFormatter())
            if drawn := {name: np.array(points) for name, points in curves.items() if len(points)}:
                _draw(axes, drawn, names)


def _draw(axes: Axes, curves: dict[str, np.ndarray], names: list[str]) -> None:
    for name, points in curves.items():
        (x, y, *band), colour = points.T, f"C{names.index(name)}"
        axes.plot(x, y, label=name, color=colour, linewidth=1.3, marker="." * (len(points) < 40))
        if band:
            axes.fill_between(x, *band, color=colour, alpha=0.2, linewidth=0)
    axes.legend()
    # The first few values of a run can be far higher, and would flatten all the rest.
    low = min(points[:, 1:].min() for points in curves.values())
    high = max(points[len(points) // 20 :, 1:].max() for points in curves.values())
    if high > low:
        axes.set_ylim(low - 0.05 * (high - low), high + 0.3 * (high - low))
