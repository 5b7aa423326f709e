"""Time each feature from the command line and from Python: small, large, and ten times that.

    python benchmarks/interfaces.py [--only REGEX] [--sizes small large] [--again] [--cpu]

It adds to docs/interface-times.csv the runs that are missing there or that failed, so it resumes
where it stopped, and then rewrites the summary in docs/benchmarks.md. It needs Linux.
"""

import argparse
import csv
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from features import FEATURES, Feature
from inputs import WRITERS, input_file
from stopwatch import FIRST_PLAN

from epose.system.files import write_text
from epose.system.text import markdown_table

DOCS = Path(__file__).parents[1] / "docs"
SIZES = ("small", "large", "ten times")
LIMITS = (0.5, 1, 3)  # seconds, by size
PATIENCE = 180  # seconds, after which a command is given up
WHOLE, DONE = "whole command", "done"
COLUMNS = ("Feature", "Size", "Input", "Step", "Seconds", "Peak MB", "Outcome", "Command")

Row = dict[str, str]


def measured(feature: Feature, size: str, inputs: Path, clock: str) -> list[Row]:
    """For each command, a row for all of it and one for each of its steps."""
    count, limit = feature.counts[SIZES.index(size)], LIMITS[SIZES.index(size)]
    amount = f"{count:,} {feature.unit}".removesuffix("s" * (count == 1))
    rows, has_compiled = [], False
    with tempfile.TemporaryDirectory() as folder:
        for command in feature.commands:
            command = command.replace("{count}", str(count)).replace("{limit}", str(limit))
            words = [_with_input(word, count, inputs) for word in command.split()]
            found = _timed(words, Path(folder), clock)
            has_compiled |= found["compiled"]
            shown = command if words[0] == "python" else f"epose {command}"
            for step, seconds in found["steps"].items():
                peak = found["peak"] if step == WHOLE else ""
                cells = amount, step, f"{seconds:.2f}", peak, found["outcome"]
                values = map(str, (feature.name, size, *cells, shown))
                rows.append(dict(zip(COLUMNS, values, strict=True)))
    if has_compiled:  # only a first run does, unless there is no cache
        print("It had to compile, so it runs again.", flush=True)
        return measured(feature, size, inputs, clock)
    return rows


def _with_input(word: str, count: int, inputs: Path) -> str:
    before, _, name = word.removesuffix("}").partition("{")
    return f"{before}{input_file(name, count, inputs)}" if name in WRITERS else word


def _timed(words: list[str], folder: Path, clock: str) -> dict:
    def now() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime if clock == "cpu" else time.perf_counter()

    saved = folder / "times.json"
    saved.write_text('{"steps": {}, "peak": "", "compiled": false}')  # in case it is killed
    command = [sys.executable, Path(__file__).with_name("stopwatch.py"), saved, clock, *words]
    started, patience = now(), PATIENCE if clock == "wall" else None
    try:
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=patience)
        last_line = run.stderr.strip().rpartition("\n")[2]
        outcome = f"status {run.returncode}: {last_line}" if run.returncode else DONE
    except subprocess.TimeoutExpired:
        outcome = "given up"
    whole, found = {WHOLE: now() - started}, json.loads(saved.read_text())
    return found | {"steps": whole | found["steps"], "outcome": outcome}


def summary(rows: Sequence[Row]) -> str:
    """The first command of each headline feature."""

    def cell(feature: Feature, size: str, step: str = WHOLE, column: str = "Seconds") -> str:
        own = (row for row in rows if _run_of(row) == (feature.name, size) and row["Step"] == step)
        if not (row := next(own, None)):
            return ""
        if column != "Seconds":
            return row[column]
        return f"{float(row[column]):.1f}" if row["Outcome"] == DONE else "failed"

    header = ["Feature", "Small input", "Seconds", "Largest input"]
    header += ["Seconds to a first plan", "Seconds in all", "Peak MB"]
    table = [
        [
            feature.name,
            cell(feature, "small", column="Input"),
            cell(feature, "small"),
            cell(feature, "ten times", column="Input"),
            cell(feature, "ten times", FIRST_PLAN),
            cell(feature, "ten times"),
            cell(feature, "ten times", column="Peak MB"),
        ]
        for feature in FEATURES
        if feature.is_headline
    ]
    return markdown_table(header, table)


def publish(name: str, table: str) -> None:
    """Put the table between the two comments of that name in docs/benchmarks.md."""
    page, start, end = DOCS / "benchmarks.md", f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    text = page.read_text("utf-8")
    write_text(page, f"{text[: text.index(start)]}{start}{table}\n{text[text.index(end) :]}")


def _run_of(row: Row) -> tuple[str, str]:
    return row["Feature"], row["Size"]


def _save(rows: Sequence[Row], runs: Sequence[tuple[str, str]], path: Path) -> None:
    """In the order of `runs`, and without those of features that are gone."""
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(row for run in runs for row in rows if _run_of(row) == run)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the features' names")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--again", action="store_true", help="first drop the chosen runs' rows")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--out", type=Path, help="another CSV; the docs then stay as they are")
    parser.add_argument("--inputs", type=Path, help="a folder in which to keep the input files")
    chosen = parser.parse_args(arguments)
    if chosen.cpu and not chosen.out:
        parser.error("the docs hold wall times, so --cpu needs --out")
    os.environ["OMP_NUM_THREADS"] = "1"

    path = chosen.out or DOCS / "interface-times.csv"
    rows = list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []
    runs = {(f.name, size): f for f in FEATURES for size in SIZES[: len(f.counts)]}
    wanted = [run for run in runs if re.search(chosen.only, run[0]) and run[1] in chosen.sizes]
    kept = {_run_of(row) for row in rows} - {_run_of(r) for r in rows if r["Outcome"] != DONE}
    wanted = [run for run in wanted if chosen.again or run not in kept]
    rows = [row for row in rows if _run_of(row) not in wanted]
    with tempfile.TemporaryDirectory() as scratch:
        inputs = (chosen.inputs or Path(scratch)).resolve()
        inputs.mkdir(parents=True, exist_ok=True)
        for name, size in wanted:
            found = measured(runs[name, size], size, inputs, "cpu" if chosen.cpu else "wall")
            _save(rows := rows + found, list(runs), path)
            steps = ", ".join(f"{row['Step']} {row['Seconds']}" for row in found)
            outcomes = "; ".join(dict.fromkeys(row["Outcome"] for row in found))
            print(f"{name}, {size}: {steps}; {found[0]['Peak MB']} MB; {outcomes}", flush=True)

    print(table := summary(rows))
    if not chosen.out:
        publish("summary", table)
    if failed := {" at size ".join(_run_of(row)) for row in rows if row["Outcome"] != DONE}:
        sys.exit(f"These failed: {'; '.join(sorted(failed))}")


if __name__ == "__main__":
    main()
