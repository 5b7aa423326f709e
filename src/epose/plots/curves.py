"""Convergence curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from epose.plots.canvas import figure_saved_to

# Rows of (x, y), or of (x, y, low, high) for a curve with a band.
Curves = Mapping[str, Sequence[tuple[float, ...]] | np.ndarray]


def plot_curves(path: Path, curves: Curves, x_label: str, y_label: str, title: str = "") -> None:
    drawn = {name: np.array(points) for name, points in curves.items() if len(points)}
    with figure_saved_to(path, (7, 4.2)) as figure:
        axes = figure.subplots()
        for name, points in drawn.items():
            x, y, *band = points.T
            (line,) = axes.plot(x, y, label=name, linewidth=1.3, marker="." * (len(points) < 40))
            if band:
                axes.fill_between(x, *band, color=line.get_color(), alpha=0.2, linewidth=0)
        axes.set(xlabel=x_label, ylabel=y_label, title=title)
        axes.ticklabel_format(useOffset=False, scilimits=(-4, 8))
        axes.grid(alpha=0.3)
        if drawn:
            axes.legend()
            # The first few values of a run can be far higher, and would flatten all the rest.
            low = min(points[:, 1:].min() for points in drawn.values())
            high = max(points[len(points) // 20 :, 1:].max() for points in drawn.values())
            if high > low:
                axes.set_ylim(low - 0.05 * (high - low), high + 0.3 * (high - low))
