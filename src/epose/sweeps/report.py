"""A sweep's table and learning curves, as means over seeds."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from epose.plots.curves import plot_curves
from epose.sweeps.grid import Job
from epose.system.files import write_text
from epose.system.text import markdown_table, write_csv
from epose.tracking import Record

_FIGURES = ("val_length", "val_gap_percent", "instances", "seconds")
_SEPARATE = ("problem", "data.size")  # lengths on these cannot share a plot


def write_report(finished: list[tuple[Job, list[Record]]], jobs: list[Job], folder: Path) -> None:
    keys = [key for key in jobs[0] if key != "seed" and len({job[key] for job in jobs}) > 1]
    groups: dict[tuple[str, ...], list[list[Record]]] = defaultdict(list)
    for job, records in finished:
        groups[tuple(job[key] for key in keys)].append([r for r in records if "val_length" in r])
    _write_tables(groups, keys, folder)
    for x in ("instances", "seconds"):
        panels: dict[str, dict] = defaultdict(dict)
        for values, runs in groups.items():
            setting = dict(zip(keys, values, strict=True))
            panel = "".join(setting.pop(key, "") for key in _SEPARATE)
            label = " ".join(f"{key}={value}" for key, value in setting.items())
            panels[panel][label.replace("experiment=", "") or "mean"] = _mean_curve(runs, x)
        for panel, curves in panels.items():
            path = folder / f"{panel or 'curves'}-by-{x}.png"
            plot_curves(path, curves, x, "greedy validation length", panel)


def _write_tables(groups: dict, keys: list[str], folder: Path) -> None:
    rows, shown = [], []
    for values, runs in groups.items():
        finals = np.array([[run[-1].get(figure, np.nan) for figure in _FIGURES] for run in runs])
        means, deviations = finals.mean(axis=0), finals.std(axis=0, ddof=min(1, len(runs) - 1))
        rows.append([*values, len(runs), *np.stack([means, deviations], axis=1).ravel().tolist()])
        spreads = [
            ""
            if np.isnan(mean)
            else f"{mean:.{digits}f}" + f" ± {deviation:.{digits}f}" * (len(runs) > 1)
            for mean, deviation, digits in zip(means, deviations, (3, 2, 0, 0), strict=True)
        ]
        shown.append([*values, len(runs), *spreads])
    columns = [f"{figure}_{part}" for figure in _FIGURES for part in ("mean", "deviation")]
    write_csv(folder / "summary.csv", [*keys, "seeds", *columns], rows)
    write_text(folder / "summary.md", markdown_table([*keys, "seeds", *_FIGURES], shown))


def _mean_curve(runs: list[list[Record]], x: str) -> list[tuple[float, float]]:
    """Runs validate at different moments, so each is resampled before averaging."""
    moments = np.linspace(0, 1, max(map(len, runs)))

    def resampled(run: list[Record], name: str) -> np.ndarray:
        return np.interp(moments, np.linspace(0, 1, len(run)), [record[name] for record in run])

    xs, ys = (np.mean([resampled(run, name) for run in runs], axis=0) for name in (x, "val_length"))
    return list(zip(xs, ys, strict=True))
