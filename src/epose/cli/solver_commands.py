"""The commands that solve instances, check solutions and compare methods."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from epose.cli.failures import tell
from epose.cli.instance_options import (
    FleetOptions,
    ProblemOptions,
    ReplanOptions,
    SheetOptions,
    TravelOptions,
)
from epose.cli.option_groups import options_under, with_options
from epose.cli.street_options import StreetOptions
from epose.errors import InvalidSolution, NoSolutionFound, require
from epose.plots.tiles import checked_tiles
from epose.solving.methods import METHODS, SAHID_METHODS

_search, _output = options_under("The search"), options_under("Output")
TimeLimit = Annotated[float | None, _search("SECONDS", "From reading the file to the answer.")]
Iterations = Annotated[int | None, _search("N", "A limit that repeats exactly, instead of time.")]
Seed = Annotated[int, _search("N", "Another seed gives another search.")]

_INSTANCE = (ProblemOptions, SheetOptions, FleetOptions, TravelOptions, StreetOptions)


@with_options(options=(*_INSTANCE, ReplanOptions))
def solve(
    file: Annotated[
        Path | None, Argument(help="A table of stops or streets, a map or a benchmark file.")
    ] = None,
    *,
    place: Annotated[
        str | None, Option(metavar="'TOWN, COUNTRY'", help="Download a map in place of a file.")
    ] = None,
    out: Annotated[
        list[Path] | None,
        _output(
            "FILE",
            "Write the plan as .xlsx, .html sheets, .json, .csv, .sol, .tour, .geojson or .gpx. "
            "Repeatable.",
        ),
    ] = None,
    plot: Annotated[
        list[Path] | None, _output("FILE", "Draw it as .png, .svg, .pdf or an .html map.")
    ] = None,
    tiles: Annotated[
        str | None,
        _output(
            "osm|none|URL",
            "The background of an .html map. A URL holds {z}, {x} and {y}.",
            callback=checked_tiles,
        ),
    ] = None,
    options: dict[str, Any],
    method: Annotated[str, _search("NAME", f"{', '.join(METHODS)}.")] = "auto",
    ckpt: Annotated[str | None, _search("FILE", "The weights for policy and hybrid.")] = None,
    time_limit: TimeLimit = None,
    iterations: Iterations = None,
    seed: Seed = 0,
    threads: Annotated[int, _search("N", "How many searches run at once.")] = 1,
) -> None:
    """Find routes. Ctrl-C keeps the best so far."""
    from epose import api
    from epose.cli.summary import result_lines, show
    from epose.formats.reports.solution_files import PLOT_SUFFIXES, SOLUTION_SUFFIXES, check_output
    from epose.solving.result import check_plot
    from epose.tracking import ProgressBar

    require((file is None) != (place is None), "give either a file or --place")
    require(None in (time_limit, iterations), "give --time-limit or --iterations, not both")
    outputs, plots = out or [], plot or []
    for path in outputs:
        check_output(path, SOLUTION_SUFFIXES)
    for path in plots:
        check_output(path, PLOT_SUFFIXES)
        require(
            path.resolve() not in map(Path.resolve, outputs),
            f"--out and --plot would both write {path}; give them different names",
        )
    instance = api.read(file, **options) if file else api.from_place(str(place), **options)
    for path in outputs:
        check_output(path, SOLUTION_SUFFIXES, instance)
    for path in plots:
        check_plot(path, instance)
    tell(*instance.notes)
    shortfall = None
    try:
        result = api.solve(
            instance,
            method=method,
            time_limit=time_limit,
            iterations=iterations,
            seed=seed,
            threads=threads,
            ckpt=ckpt,
            callbacks=[ProgressBar("solving")],
        )
    except NoSolutionFound as error:
        if error.result is None:
            raise
        result, shortfall = error.result, error
    for path in outputs:
        result.save(path)
    for path in plots:
        result.plot(path, tiles=tiles)
    show(result_lines(result, [*outputs, *plots]))
    if shortfall:
        raise shortfall


@with_options(options=_INSTANCE)
def check(
    file: Annotated[Path, Argument(help="The stops, streets or map that the plan is for.")],
    solution: Annotated[
        Path, Argument(help="A plan as .json or .csv. For stops, also .xlsx, .sol or .tour.")
    ],
    against: Annotated[
        Path | None, Option(metavar="PLAN", help="Show the difference from this other plan.")
    ] = None,
    *,
    options: dict[str, Any],
) -> None:
    """Re-cost a plan, and list every rule that it breaks.

    Give the options that it was solved with, unless it is JSON, which records them.
    """
    from epose.cli.summary import difference_lines, plan_lines, show
    from epose.formats.reports.solution_files import read_solution
    from epose.formats.reports.verdicts import judge_files
    from epose.problem.checker import audit

    verdict = judge_files(file, solution, **options)
    instance, checked, faults = verdict
    tell(*instance.notes)
    outcome = "Not valid" if faults else "Valid"
    cost = f"{checked.cost:.10g}" if instance.rules and instance.geographic else checked.cost
    lines = [f"{outcome}: cost {cost}, {len(checked.routes)} route(s)", *checked.notes]
    if instance.rules is not None:
        lines += plan_lines(instance, replace(checked, unserved=[]) if faults else checked)
    if against:
        other = audit(instance, read_solution(instance, against)).solution
        lines += difference_lines(instance, checked, other, against.name)
    show(lines)
    if len(faults) > 1:
        raise InvalidSolution("\n- ".join([f"{len(faults):,} rules are broken:", *faults]))
    verdict.valid_solution()


@with_options(options=(ProblemOptions, SheetOptions))
def compare(
    files: Annotated[list[Path], Argument(help="The instances.")],
    out_dir: Annotated[Path, Option(help="Finished runs in it are kept.")],
    method: Annotated[
        list[str] | None, Option(help="Repeat, or separate by commas. Default: SAHiD's four.")
    ] = None,
    runs: Annotated[int, Option(help="How many seeds to try for each method.")] = 25,
    time_limit: TimeLimit = None,
    iterations: Iterations = None,
    seed: Seed = 0,
    jobs: Annotated[int, Option(help="Runs at a time; -1 uses every core.")] = -1,
    wandb: Annotated[bool, Option("--wandb", help="Log the curves to W&B as well.")] = False,
    *,
    options: dict[str, Any],
) -> None:
    """Compare methods over many seeds: tables, rank-sum tests and convergence curves."""
    from epose import api

    api.compare(
        [api.read(file, **options) for file in files],
        out_dir,
        methods=",".join(method or SAHID_METHODS).replace(" ", "").split(","),
        runs=runs,
        iterations=iterations,
        time_limit=time_limit,
        seed=seed,
        jobs=jobs,
        wandb=wandb,
    )
    print((out_dir / "summary.md").read_text("utf-8"))
    print(f"Tables, curves and every run's solution are in {out_dir}")
