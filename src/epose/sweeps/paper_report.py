"""The paper's Tables 3 to 6 beside its printed figures, and its Figures 2 and 3."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from epose.datamodules.standard import reference_lengths
from epose.lit_models.composing import GROUPS
from epose.plots.curves import plot_panels
from epose.sweeps.paper_plan import FIGURE_METHODS, FIGURE_SIZES, METHODS, Trial, tables
from epose.sweeps.running import validations_in
from epose.sweeps.sweep_report import mean_curve
from epose.system.files import read_text, write_text
from epose.system.text import markdown_table, write_csv

Row = dict[str, Any]
_TITLES = {3: "TSP", 4: "CVRP", 5: "SDVRP", 6: "replay and the learned temperature"}
_FIGURE_AXES = {2: ("seconds", "Seconds of training"), 3: ("instances", "Training instances")}
_HEADINGS = ["Set", "Method", "Training", "Test", "Length", "Gap", "Time"]
_HEADINGS += ["Printed length", "Printed gap", "Printed time"]
_FIELDS = """
    table problem size method decode samples seeds training_instances training_seconds count length
    length_deviation gap_percent seconds_per_1000 printed_length printed_gap_percent printed_time
""".split()  # noqa: SIM905


class Outcome(NamedTuple):
    """The folders of a finished run, and of its tests by their decoding."""

    run: Path
    tests: dict[str, Path]


_BySetting = dict[tuple[str, str, int], list[Outcome]]  # the seeds of a method, problem and size


def write_paper_report(outcomes: dict[Trial, Outcome], folder: Path, has_paper_sizes: bool) -> None:
    groups: _BySetting = defaultdict(list)
    for trial, outcome in outcomes.items():
        # Seeds that were trained or tested in other ways than the first are not averaged with it.
        first = outcomes.get(trial._replace(seed=0), outcome)
        if _recipe(outcome) == _recipe(first):
            groups[trial.method, trial.problem, trial.size].append(outcome)
    rows = {number: list(_rows(number, groups)) for number in tables()}
    sections = [
        f"### Table {number}: {_TITLES[number]}\n\n{markdown_table(_HEADINGS, map(_cells, found))}"
        for number, found in rows.items()
        if found
    ]
    write_text(folder / "summary.md", "\n".join(sections))
    cells = ([row.get(field) for field in _FIELDS] for found in rows.values() for row in found)
    write_csv(folder / "summary.csv", _FIELDS, cells)
    for number in _FIGURE_AXES:
        _draw(number, groups, folder / f"figure-{number}.png", has_paper_sizes)


def _recipe(outcome: Outcome) -> list[Any]:
    config = yaml.safe_load(read_text(outcome.run / "config.yaml"))
    return [*(config[group] for group in GROUPS), *(path.name for path in outcome.tests.values())]


def _rows(table: int, groups: _BySetting) -> Iterator[Row]:
    for problem, printed in tables()[table].items():
        for size in sorted({size for _, own, size in groups if own == problem}):
            found = {
                name: _measured(name, groups.get((name.split()[0], problem, size), []))
                for name in printed
            }
            counts = [row["count"] for row in found.values() if row]
            if counts and "solver" in printed:
                found["solver"] = _reference(problem, size, max(counts))
            for name, row in found.items():
                if row:
                    row |= zip(_FIELDS[-3:], printed[name].get(size, ()), strict=False)
                    yield row | {"table": table, "problem": problem, "size": size}


def _measured(name: str, seeds: list[Outcome]) -> Row:
    method, _, decode = name.partition(" ")
    if not (seeds := [outcome for outcome in seeds if decode in outcome.tests]):
        return {}
    results = [json.loads(read_text(seed.tests[decode] / "results.json")) for seed in seeds]
    ends = [validations_in(seed.run)[-1] for seed in seeds]

    def mean(records: list[Any], key: str) -> Any:
        return None if records[0][key] is None else float(np.mean([r[key] for r in records]))

    lengths = [result["mean_length"] for result in results]
    return {
        "method": method,
        "decode": decode,
        "samples": results[0].get("samples"),
        "seeds": len(seeds),
        "training_instances": round(mean(ends, "instances")),
        "training_seconds": mean(ends, "seconds"),
        "count": results[0]["count"],
        "length": mean(results, "mean_length"),
        "length_deviation": float(np.std(lengths, ddof=1)) if len(seeds) > 1 else None,
        "gap_percent": mean(results, "gap_percent"),
        "seconds_per_1000": 1000 * mean(results, "seconds") / results[0]["count"],
    }


def _reference(problem: str, size: int, count: int) -> Row:
    lengths = reference_lengths(problem, size, count, "test")
    known = lengths[np.isfinite(lengths)]
    return {"method": "solver", "count": len(known), "length": known.mean()} if known.size else {}


def _cells(row: Row) -> list[str]:
    def shown(field: str, form: str) -> str:
        return "" if row.get(field) is None else form.format(row[field])

    is_learned = row["method"] in METHODS
    decoding = shown("samples", "Best of {:,}") or shown("decode", "{}").capitalize()
    return [
        f"{row['problem'].upper()}{row['size']}",
        METHODS[row["method"]].label if is_learned else "Reference solver",
        f"{row['training_instances']:,} in {_time(row['training_seconds'])}" if is_learned else "",
        f"{decoding} on {row['count']:,}" if is_learned else f"On {row['count']:,}",
        shown("length", "{:.2f}") + shown("length_deviation", " ± {:.2f}"),
        shown("gap_percent", "{:.2f}%"),
        _time(row["seconds_per_1000"]) if is_learned else "",
        shown("printed_length", "{:.2f}"),
        shown("printed_gap_percent", "{}%").replace("*%", "*"),
        shown("printed_time", "{}"),
    ]


def _time(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds >= 300 else f"{seconds:.{int(seconds < 10)}f} s"


def _draw(number: int, groups: _BySetting, path: Path, has_paper_sizes: bool) -> None:
    x, x_label = _FIGURE_AXES[number]
    sizes = sorted({size for _, problem, size in groups if problem == "tsp"})
    panels = {
        f"TSP{size}": {
            METHODS[method].label: mean_curve([validations_in(seed.run) for seed in seeds], x)
            for method in FIGURE_METHODS
            if (seeds := groups.get((method, "tsp", size)))
        }
        for size in sizes
        if size in FIGURE_SIZES[number] or not has_paper_sizes
    }
    if panels := {title: curves for title, curves in panels.items() if curves}:
        plot_panels(path, panels, x_label, "Greedy validation length", is_logarithmic=True)
