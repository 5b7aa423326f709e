"""A sweep, with its table and learning curves as means over seeds."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from epose.plots.curves import plot_curves
from epose.sweeps.grid import Job
from epose.sweeps.running import Run, finish
from epose.system.files import make_folder, write_text
from epose.system.plugins import bare_name
from epose.system.text import markdown_table, write_csv
from epose.tracking import Record

_FIGURES = ("val_length", "val_gap_percent", "instances", "seconds")
_SEPARATE = ("problem", "data.size")  # lengths on these cannot share a plot


def run_sweep(program: str, jobs: list[Job], flags: list[str], folder: Path, workers: int) -> int:
    """Run the jobs that `folder` lacks, and report on all. Returns how many failed."""
    make_folder(folder)
    runs = [Run.under(folder, program, job) for job in jobs]
    finish(runs, workers, flags)
    finished = [run for run in runs if run.is_finished]
    if finished and program == "train":
        _write_report([(run.job, run.validations) for run in finished], jobs, folder)
    elif finished:
        from epose.lit_models.paired_report import write_paired_report

        write_paired_report(
            [r.folder for r in finished], [folder / "summary.md", folder / "summary.csv"]
        )
    return len(runs) - len(finished)


def _write_report(finished: list[tuple[Job, list[Record]]], jobs: list[Job], folder: Path) -> None:
    keys = [key for key in jobs[0] if key != "seed" and len({job[key] for job in jobs}) > 1]
    groups: dict[tuple[str, ...], list[list[Record]]] = defaultdict(list)
    for job, records in finished:
        groups[tuple(job[key] for key in keys)].append(records)
    _write_tables(groups, keys, folder)
    for x in ("instances", "seconds"):
        panels: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for values, runs in groups.items():
            setting = dict(zip(keys, values, strict=True))
            panel = "".join(bare_name(setting.pop(key, "")) for key in _SEPARATE)
            label = " ".join(f"{key}={value}" for key, value in setting.items())
            panels[panel][label.replace("experiment=", "") or "mean"] = mean_curve(runs, x)
        for panel, curves in panels.items():
            path = folder / f"{panel or 'curves'}-by-{x}.png"
            plot_curves(path, curves, x, "greedy validation length, range over seeds", panel)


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


def mean_curve(runs: list[list[Record]], x: str) -> np.ndarray:
    """Rows of x, the mean length, and the least and greatest over the runs.

    Runs validate at different moments, so each is resampled first.
    """
    moments = np.linspace(0, 1, max(map(len, runs)))

    def resampled(run: list[Record], name: str) -> np.ndarray:
        return np.interp(moments, np.linspace(0, 1, len(run)), [record[name] for record in run])

    xs, ys = (np.array([resampled(run, name) for run in runs]) for name in (x, "val_length"))
    return np.column_stack([xs.mean(0), ys.mean(0), ys.min(0), ys.max(0)])
