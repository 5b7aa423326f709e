"""The commands that train and test policies."""

import sys
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from epose.errors import require
from epose.system.text import printable
from epose.system.units import seconds_of

Overrides = Annotated[list[str] | None, typer.Argument(metavar="KEY=VALUE...")]
Help = Annotated[bool, typer.Option("--help")]
_ANY_OPTION = {"ignore_unknown_options": True}
_FLAGS = """
Options:
  --config-dir DIR    Also look for configs and groups, such as experiment/, in this folder.
  --config-name NAME  Start from this config, such as a run's config.yaml.
  --cfg job           Print the config, and do not run.
  --multirun          Run every combination of values such as seed=0,1,2. Run it again to resume.
  --jobs N            With --multirun: runs at a time.

The settings, with their defaults:
"""


def add_commands(app: typer.Typer) -> None:
    app.command()(sweep)
    app.command()(paper)
    app.command()(report)
    for name, command in (("train", train), ("test", evaluate)):  # Hydra's flags are parsed later
        app.command(name, add_help_option=False, context_settings=_ANY_OPTION)(command)


def train(overrides: Overrides = None, show_help: Help = False) -> None:
    """Train a policy. Takes Hydra overrides, such as problem=cvrp."""
    if _is_handled("train", overrides or [], show_help):
        return
    from epose.lit_models import training
    from epose.tracking import CsvLog

    if folder := training.train(overrides or [], is_command=_is_whole_program(overrides or [])):
        log = folder / "metrics.csv"
        records = CsvLog.read(log) if log.exists() else []
        for last in [record for record in records if "val_length" in record][-1:]:
            gap = f" (gap {last['val_gap_percent']:.2f}%)" if "val_gap_percent" in last else ""
            print(
                f"{last['step']:.0f} steps on {last.get('instances', 0):.0f} instances in "
                f"{last.get('seconds', 0):.0f} s; "
                f"greedy validation length {last['val_length']:.4f}{gap}"
            )
        print(f"Checkpoints, metrics.csv and convergence.png are in {folder}")


def _is_whole_program(words: list[str]) -> bool:
    """And not a call from a script, a notebook, a debugger or a profiler."""
    is_hosted = hasattr(sys, "ps1") or sys.gettrace() or sys.getprofile()
    return sys.argv[1:] in (words, ["train", *words]) and not is_hosted


def evaluate(overrides: Overrides = None, show_help: Help = False) -> None:
    """Measure a policy on a test set. Takes Hydra overrides, such as ckpt=FILE."""
    if _is_handled("test", overrides or [], show_help):
        return
    from rich.console import Console
    from rich.table import Table

    from epose.lit_models.evaluation import evaluate

    results, folder = evaluate(overrides or [])
    gap = results["gap_percent"]
    cells = {
        "problem": f"{results['problem']}{results['size'] or ''}",
        "decode": results["decode"],
        "count": str(results["count"]),
        "mean length": f"{results['mean_length']:.4f}",
        "gap": "no reference" if gap is None else f"{gap:.2f}% on {results['reference_count']}",
        "seconds": f"{results['seconds']:.2f}",
    }
    table = Table(*cells)
    table.add_row(*cells.values())
    Console(markup=False).print(table)
    for note in [*results["notes"], *[f"References: {results['references']}"] * (gap is not None)]:
        print(printable(note))
    print(f"results.json, costs.csv, solutions.json and routes.png are in {folder}")


def report(
    folders: Annotated[list[Path], typer.Argument(help="Of `epose train` or `epose test`.")],
    out: Annotated[list[Path] | None, typer.Option(help="A .md, .tex or .csv file.")] = None,
    imports: Annotated[
        list[str] | None, typer.Option("--import", help="A file with an environment of your own.")
    ] = None,
) -> None:
    """One table of several runs or tests, with paired tests on the instances that they share."""
    from epose.lit_models.paired_report import write_paired_report

    print(write_paired_report(folders, out or [], imports or []), end="")


def sweep(
    file: Annotated[
        Path, typer.Argument(help="A W&B sweep file, such as conf/sweeps/ablation.yaml.")
    ],
    overrides: Overrides = None,
    out_dir: Annotated[Path | None, typer.Option(help="Default: runs/sweep-NAME.")] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Training runs at a time.")] = 1,
    config_dir: Annotated[
        list[Path] | None, typer.Option(help="A folder with experiments of your own.")
    ] = None,
) -> None:
    """Run a W&B sweep file locally, with no account. Run it again to resume."""
    from epose.lit_models.command_line import parse_command
    from epose.sweeps.grid import read_jobs

    folder = out_dir or Path("runs", f"sweep-{file.stem}")
    flags = parse_command([f"--config-dir={path}" for path in config_dir or ()]).config_flags
    _run_jobs("train", read_jobs(file, overrides or []), flags, folder, jobs)


def paper(
    overrides: Overrides = None,
    instances: Annotated[
        int | None, typer.Option(min=1, help="The budget of each run, in instances.")
    ] = None,
    time: Annotated[str | None, typer.Option(help="Or in time, such as 10min.")] = None,
    methods: Annotated[
        str,
        typer.Option(
            help="Such as errl,epose. The others: attention_model, pomo, fixed_entropy, default."
        ),
    ] = "",
    problems: Annotated[str, typer.Option(help="Some of tsp,cvrp,sdvrp.")] = "",
    sizes: Annotated[str, typer.Option(help="Such as 20,50. Default: the paper's.")] = "",
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each method.")] = 1,
    batch_size: Annotated[int | None, typer.Option(min=1, help="For the paper's network.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="For the paper's network.")] = None,
    count: Annotated[int, typer.Option(min=1, help="Test instances, decoded greedily.")] = 1000,
    sampling_count: Annotated[
        int | None, typer.Option(min=1, help="Test instances for sampling. Default: --count.")
    ] = None,
    samples: Annotated[int, typer.Option(min=1, max=100_000, help="Tours per instance.")] = 1280,
    out_dir: Path = Path("runs/paper"),
    jobs: Annotated[int, typer.Option(min=1, help="Runs at a time.")] = 1,
) -> None:
    """Rerun the EPOSE paper's Tables 3 to 6 and Figures 2 and 3. Run it again to resume.

    KEY=VALUE settings, such as trainer.devices=4, go to every training run.
    """
    from epose.sweeps.paper_runs import PaperSettings, reproduce

    require(all(map(str.isdecimal, _listed(sizes))), f"--sizes {sizes}: write them as 20,50")
    settings = PaperSettings(
        instances=instances,
        seconds=seconds_of(time, "--time") if time else None,
        methods=_listed(methods),
        problems=_listed(problems),
        sizes=list(map(int, _listed(sizes))),
        seeds=seeds,
        batch_size=batch_size,
        learning_rate=learning_rate,
        count=count,
        sampling_count=sampling_count or count,
        samples=samples,
        overrides=overrides or [],
    )
    _show_summary(out_dir, reproduce(settings, out_dir.expanduser(), jobs))


def _listed(words: str) -> list[str]:
    return words.lower().replace(",", " ").split()


def _run_jobs(program: str, jobs: list, flags: list[str], folder: Path, workers: int) -> None:
    from epose.sweeps.sweep_report import run_sweep

    _show_summary(folder, run_sweep(program, jobs, flags, folder.expanduser(), workers))


def _show_summary(folder: Path, failed: int) -> None:
    if (summary := folder.expanduser() / "summary.md").exists():
        print(summary.read_text("utf-8"))
    print(f"The results and logs are in {folder}")
    raise typer.Exit(1 if failed else 0)


def _is_handled(program: str, words: list[str], show_help: bool) -> bool:
    """Does what the flags ask for, if that is not a single run."""
    from epose.lit_models.command_line import parse_command

    if show_help or "-h" in words:
        _show_settings(program)
        return True
    command = parse_command(words)
    if command.shows_config:
        _show_config(program, words)
    elif command.multirun:
        from epose.sweeps.grid import fingerprint, jobs_of

        jobs = jobs_of({}, [word for word in command.overrides if not word.startswith("out_dir=")])
        default = f"runs/multirun-{fingerprint([program, jobs, command.config_flags])}"
        folder = Path(command.given.get("out_dir", default).strip("'\""))
        _run_jobs(program, jobs, command.config_flags, folder, command.jobs)
    return command.shows_config


def _show_config(program: str, words: list[str]) -> None:
    from omegaconf import OmegaConf

    from epose.lit_models.config import chosen_config
    from epose.lit_models.starting import start_of

    if program == "train":
        config = start_of(words, is_command=True).settings.as_config()
    else:
        config = chosen_config(words, program)
    print(OmegaConf.to_yaml(config), end="")


def _show_settings(command: str) -> None:
    from importlib.resources import files

    folder = files("epose.conf")
    print(f"Usage: epose {command} [OPTIONS] [KEY=VALUE]...\n{_FLAGS}")
    print((folder / f"{command}.yaml").read_text("utf-8").split("experiment: null\n")[-1].strip())
    if command == "train":
        names = sorted(
            path.name.removesuffix(".yaml") for path in (folder / "experiment").iterdir()
        )
        first, rest = "experiment: null  # ", " " * 18 + "# "
        print(textwrap.fill(", ".join(names), 100, initial_indent=first, subsequent_indent=rest))
        print("tuned_for: auto   # cpu or gpu, which changes some defaults; --cfg job shows them")
        for group in ("data", "policy", "model", "trainer"):
            text = (folder / group / "default.yaml").read_text("utf-8")
            print(f"\n{group}:\n{textwrap.indent(text, '  ')}", end="")
