"""The commands that train and test policies."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

Overrides = Annotated[list[str] | None, typer.Argument(metavar="KEY=VALUE...")]
Help = Annotated[bool, typer.Option("--help", "-h")]


def add_commands(app: typer.Typer) -> None:
    app.command()(sweep)
    app.command("train", add_help_option=False)(train)
    app.command("test", add_help_option=False)(evaluate)


def train(overrides: Overrides = None, show_help: Help = False) -> None:
    """Train a policy. Takes Hydra overrides, such as problem=cvrp."""
    if show_help:
        return _show_settings("train")
    from epose.lit_models import training
    from epose.tracking import CsvLog

    if folder := training.train(overrides or []):
        last = CsvLog.read(folder / "metrics.csv")[-1]
        gap = f" (gap {last['val_gap_percent']:.2f}%)" if "val_gap_percent" in last else ""
        print(
            f"{last['step']:.0f} steps on {last['instances']:.0f} instances in "
            f"{last['seconds']:.0f} s; greedy validation length {last['val_length']:.4f}{gap}\n"
            f"Checkpoints, metrics.csv and convergence.png are in {folder}"
        )
    return None


def evaluate(overrides: Overrides = None, show_help: Help = False) -> None:
    """Measure a policy on a test set. Takes Hydra overrides, such as ckpt=FILE."""
    if show_help:
        return _show_settings("test")
    from rich.console import Console
    from rich.table import Table

    from epose.lit_models.evaluation import evaluate

    results, folder = evaluate(overrides or [])
    gap = results["gap_percent"]
    cells = {
        "problem": f"{results['problem']}{results['size']}",
        "decode": results["decode"],
        "count": str(results["count"]),
        "mean length": f"{results['mean_length']:.4f}",
        "gap": "no reference" if gap is None else f"{gap:.2f}% on {results['reference_count']}",
        "seconds": f"{results['seconds']:.2f}",
    }
    table = Table(*cells)
    table.add_row(*cells.values())
    Console().print(table)
    print(f"results.json, solutions.json and routes.png are in {folder}")
    return None


def sweep(
    file: Annotated[
        Path, typer.Argument(help="A W&B sweep file, such as conf/sweeps/ablation.yaml.")
    ],
    overrides: Overrides = None,
    out_dir: Annotated[Path | None, typer.Option(help="Default: runs/sweep-NAME.")] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Training runs at a time.")] = 1,
) -> None:
    """Run a W&B sweep file locally, with no account. Run it again to resume."""
    from epose.sweeps.running import run_sweep

    folder = out_dir or Path("runs", f"sweep-{file.stem}")
    failed = run_sweep(file, overrides or [], folder, jobs)
    if (folder / "summary.md").exists():
        print((folder / "summary.md").read_text("utf-8"))
    print(f"Tables, curves and logs are in {folder}")
    raise typer.Exit(1 if failed else 0)


def _show_settings(command: str) -> None:
    from importlib.resources import files

    folder = files("epose.conf")
    print(f"Usage: epose {command} [KEY=VALUE]...\n\nThe settings, with their defaults:\n")
    print((folder / f"{command}.yaml").read_text("utf-8").split("experiment: null\n")[-1].strip())
    if command == "train":
        names = sorted(
            path.name.removesuffix(".yaml") for path in (folder / "experiment").iterdir()
        )
        print(f"experiment: null  # {', '.join(names)}")
        for group in ("data", "policy", "model", "trainer"):
            text = (folder / group / "default.yaml").read_text("utf-8")
            print(f"\n{group}:\n{textwrap.indent(text, '  ')}", end="")
