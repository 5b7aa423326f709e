"""One table of several tests or runs, with paired tests on the sets that they share."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import wilcoxon

from epose.errors import InputError, require
from epose.system.files import check_writable, read_text, write_text
from epose.system.plugins import import_source
from epose.system.text import markdown_table, printable, write_csv

# Each column's heading, and the format of its numbers.
_COLUMNS = {
    "folder": ("Run", ""),
    "checkpoint": ("Checkpoint", ""),
    "set": ("Set", ""),
    "decode": ("Decoding", ""),
    "count": ("Count", "d"),
    "mean_length": ("Mean cost", ".4f"),
    "standard_error": ("± SE", ".4f"),
    "gap_percent": ("Gap %", ".2f"),
    "seconds": ("Seconds", ".2f"),
    "against": ("Against", ""),
    "difference_percent": ("Difference %", "+.2f"),
    "wins": ("Wins", "d"),
    "losses": ("Losses", "d"),
    "p": ("p", ".2g"),
}
_EXPLANATION = (
    "Each row is paired with the first on the same instances. "
    "p is that of Wilcoxon's two-sided signed-rank test."
)
_LATEX_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
_LATEX_WORDS |= {"<": "textless", ">": "textgreater", "|": "textbar", "±": "textpm"}


@dataclass
class _Entry:
    row: dict[str, Any]
    costs: np.ndarray


def write_paired_report(
    folders: Sequence[Path], outputs: Sequence[Path], imports: Sequence[str] = ()
) -> str:
    """Write each of `outputs` in the format of its suffix, and return the Markdown."""
    outputs, folders = ([path.expanduser() for path in paths] for paths in (outputs, folders))
    inputs = {(f / name).resolve() for f in folders for name in ("costs.csv", "metrics.csv")}
    for path in outputs:
        require(path.suffix.lower() in (".md", ".tex", ".csv"), f"{path}: use .md, .tex or .csv")
        require(path.resolve() not in inputs, f"{path} belongs to a run; choose another name")
        check_writable(path)
    for source in imports:
        import_source(source)
    rows = _paired([_entry(folder) for folder in folders])
    keys = [key for key in _COLUMNS if any(row.get(key) is not None for row in rows)]
    headings = [_COLUMNS[key][0] for key in keys]
    cells = [
        ["" if row.get(key) is None else format(row[key], _COLUMNS[key][1]) for key in keys]
        for row in rows
    ]
    markdown = markdown_table(headings, cells) + f"\n{_EXPLANATION}\n" * ("p" in keys)
    for path in outputs:
        if path.suffix.lower() == ".csv":
            write_csv(path, list(_COLUMNS), [[row.get(key) for key in _COLUMNS] for row in rows])
        elif path.suffix.lower() == ".tex":
            write_text(path, _latex(headings, cells, [bool(_COLUMNS[key][1]) for key in keys]))
        else:
            write_text(path, markdown)
    return markdown


def _paired(entries: list[_Entry]) -> list[dict[str, Any]]:
    firsts: dict[Any, _Entry] = {}
    for entry in entries:
        row, costs = entry.row, entry.costs
        if len(costs) > 1:
            row["standard_error"] = float(costs.std(ddof=1) / np.sqrt(len(costs)))
        first = firsts.setdefault((row["problem"], row.get("fingerprint") or id(entry)), entry)
        if first is not entry:
            # Equal tours differ in their last digits, depending on where they start.
            changes = (costs - first.costs) * ~np.isclose(costs, first.costs, rtol=1e-6, atol=0)
            row["against"] = first.row["folder"]
            row["difference_percent"] = float(100 * changes.mean() / (abs(first.costs.mean()) or 1))
            row["wins"], row["losses"] = int((changes < 0).sum()), int((changes > 0).sum())
            row["p"] = float(wilcoxon(changes[changes != 0]).pvalue) if changes.any() else 1.0
    return [entry.row for entry in entries]


def _entry(folder: Path) -> _Entry:
    if not (folder / "results.json").exists():
        return _tested_run(folder)
    results, solutions = (read_text(folder / name) for name in ("results.json", "solutions.json"))
    try:
        row, costs = json.loads(results), [solution["cost"] for solution in json.loads(solutions)]
        row.setdefault("set", f"{row['problem']}{row['size']}")
        return _Entry(row | {"folder": str(folder)}, np.array(costs, float))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} holds damaged results ({error})") from None


def _tested_run(folder: Path) -> _Entry:
    """Its best checkpoint, greedily: on the standard test set, or else on its validation files."""
    from epose.datamodules.data_settings import DataSettings, EvaluationData
    from epose.datamodules.run_data import RunData, evaluation_set
    from epose.lit_models.evaluation import measure
    from epose.policy.checkpoints import load_policy, read_checkpoint

    path = folder / "checkpoints" / "best.ckpt"
    require(path.exists(), f"{folder} has neither results.json nor checkpoints/best.ckpt")
    checkpoint = read_checkpoint(path)
    policy, data = load_policy(checkpoint), DataSettings(**checkpoint["config"].get("data", {}))
    if data.train_file or data.val_file:
        instances = RunData(policy.env, data).validation
    else:
        instances = evaluation_set(
            policy.env, EvaluationData(distribution=data.distribution), data.size
        )
    measured = measure(policy, instances, "greedy")
    return _Entry(
        measured.results | {"folder": str(folder), "checkpoint": path.name}, measured.costs
    )


def _latex(headings: list[str], cells: list[list[str]], is_number: list[bool]) -> str:
    def escaped(match: re.Match) -> str:
        return f"\\{_LATEX_WORDS[match[0]]}{{}}" if match[0] in _LATEX_WORDS else f"\\{match[0]}"

    def line(row: list[str]) -> str:
        words = (re.sub(r"[\\~^<>|±&%$#_{}]", escaped, printable(cell)) for cell in row)
        # After a line's end, LaTeX would take a bracket or a star for an option.
        return re.sub(r"^(?=[\[*])", "{}", " & ".join(words)) + " \\\\"

    columns = "".join("r" if number else "l" for number in is_number)
    body = [r"\hline", line(headings), r"\hline", *map(line, cells), r"\hline"]
    return "\n".join([f"\\begin{{tabular}}{{{columns}}}", *body, "\\end{tabular}\n"])
