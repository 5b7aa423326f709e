"""The tables and plots of a comparison."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import ranksums

from epose import tracking
from epose.carp.experiment import Runs
from epose.plots.tuner_density import plot_tuner_density
from epose.system.files import make_folder, write_text
from epose.system.text import markdown_table, write_csv

SIGNIFICANCE = 0.05
_CURVE_POINTS = 501


class Summary(NamedTuple):
    instance: str
    method: str
    runs: int
    best: float
    mean: float
    deviation: float
    seconds: float
    p_value: float | None  # of the rank-sum test against the reference method
    outcome: str  # the reference's "win", "draw" or "loss" against this method


def summarise(runs: Runs, reference: str) -> list[Summary]:
    rows = []
    for name, by_method in runs.items():
        reference_costs = [run["cost"] for run in by_method[reference]]
        for method, documents in by_method.items():
            costs = np.array([run["cost"] for run in documents])
            p_value, outcome = None, ""
            if method != reference:
                statistic, p_value = map(float, ranksums(reference_costs, costs))
                outcome = "draw" if p_value >= SIGNIFICANCE else "win" if statistic < 0 else "loss"
            deviation = float(costs.std(ddof=1)) if len(costs) > 1 else 0.0
            seconds = float(np.mean([run["seconds"] for run in documents]))
            figures = len(costs), costs.min().item(), float(costs.mean()), deviation, seconds
            rows.append(Summary(name, method, *figures, p_value, outcome))
    return rows


def write_report(runs: Runs, folder: Path, by_time: bool, wandb: bool) -> list[Summary]:
    """Tests are against opt-sahid if it took part, as in the paper, or else the last method."""
    methods = list(next(iter(runs.values())))
    reference = "opt-sahid" if "opt-sahid" in methods else methods[-1]
    rows = summarise(runs, reference)
    write_csv(folder / "summary.csv", Summary._fields, rows)
    write_text(folder / "summary.md", _markdown(rows, methods, reference))
    make_folder(folder / "curves")
    for name, by_method in runs.items():
        _track_means(name, by_method, folder, "seconds" if by_time else "step", wandb)
        tuned = {
            method: [run["history"] for run in documents]
            for method, documents in by_method.items()
            if method in ("adaptive-sahid", "opt-sahid")
        }
        if tuned:
            plot_tuner_density(folder / "curves" / f"{name}-tuner.png", tuned, name)
    return rows


def _markdown(rows: list[Summary], methods: list[str], reference: str) -> str:
    marks = {"win": " (worse)", "loss": " (better)"}
    table: dict[str, list[Any]] = {}
    for row in rows:
        digits = max(0, 5 - int(np.log10(row.mean or 1)))
        mean = f"{row.mean:.{digits}f} ± {row.deviation:.{digits}f}{marks.get(row.outcome, '')}"
        table.setdefault(row.instance, [row.instance]).extend([f"{row.best:.10g}", mean])
    tally = [f"win-draw-loss of {reference}"]
    for method in methods:
        outcomes = [row.outcome for row in rows if row.method == method]
        counts = "-".join(str(outcomes.count(outcome)) for outcome in ("win", "draw", "loss"))
        tally += ["", "" if method == reference else counts]
    header = ["instance", *(f"{m} {figure}" for m in methods for figure in ("best", "mean"))]
    return (
        markdown_table(header, [*table.values(), tally])
        + f"\nMeans of {rows[0].runs} runs, with their standard deviations. Worse and better are "
        f"against {reference}, by the Wilcoxon rank-sum test at {SIGNIFICANCE}.\n"
    )


def _track_means(name: str, by_method: dict, folder: Path, x: str, wandb: bool) -> None:
    """Send each method's mean best cost through the callbacks that training uses."""
    end = max(run["history"][-1][x] for documents in by_method.values() for run in documents)
    grid = np.linspace(0, end, _CURVE_POINTS if x == "seconds" else min(_CURVE_POINTS, end + 1))
    means = {
        method: np.mean([_best_so_far(run["history"], x, grid) for run in documents], axis=0)
        for method, documents in by_method.items()
    }
    stem = folder / "curves" / name
    callbacks: list[tracking.Callback] = [
        tracking.CsvLog(Path(f"{stem}.csv")),
        tracking.ConvergencePlot(Path(f"{stem}.png"), list(means), x, "mean best cost", name),
    ]
    if wandb:
        callbacks.append(tracking.WandbLog(folder, name))
    with tracking.Tracker(callbacks) as tracker:
        for point, position in enumerate(grid.tolist()):
            known = {m: float(mean[point]) for m, mean in means.items() if np.isfinite(mean[point])}
            tracker.record({"step": point, x: position} | known)


def _best_so_far(history: list[tracking.Record], x: str, grid: np.ndarray) -> np.ndarray:
    """NaN until the run has a feasible solution."""
    best = np.array([np.nan, *(record.get("best", np.nan) for record in history)])
    return best[np.searchsorted([record[x] for record in history], grid, side="right")]
