"""Where a tuner's density moves during a run."""

from pathlib import Path

import numpy as np

from epose.plots.canvas import figure_saved_to

_STAGES = 5
_BINS = 12


def plot_tuner_density(path: Path, histories: dict[str, list[list[dict]]], title: str) -> None:
    """Per method, the (alpha, beta) that all its runs drew in each fifth of the budget."""
    with figure_saved_to(path, (2.3 * _STAGES, 0.6 + 2.4 * len(histories))) as figure:
        grid = figure.subplots(len(histories), _STAGES, sharex=True, sharey=True, squeeze=False)
        for row, (method, runs) in zip(grid, histories.items(), strict=True):
            draws = [
                [r["progress"], r["alpha"], r["beta"]] for run in runs for r in run if "alpha" in r
            ]
            counts, _ = np.histogramdd(
                np.reshape(draws, (-1, 3)), (_STAGES, _BINS, _BINS), [(0, 1)] * 3
            )
            densities = counts * _BINS**2 / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1)
            for stage, (axes, density) in enumerate(zip(row, densities, strict=True)):
                image = axes.imshow(density.T, origin="lower", extent=(0, 1, 0, 1), vmin=0, vmax=4)
                share = f"{100 * stage // _STAGES}-{100 * (stage + 1) // _STAGES}%"
                axes.set_title(f"{method}, {share}", fontsize=10)
                axes.set(xlabel="alpha", ylabel="beta")
                axes.label_outer()
        figure.colorbar(image, ax=grid, label="density of draws (uniform is 1)", extend="max")
        figure.suptitle(title)
