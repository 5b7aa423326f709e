"""`epose paper`: trains and tests what the paper's tables and figures need."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from epose.envs.vrp import SET_SIZE
from epose.errors import InputError, require, require_choice
from epose.lit_models.config import train_settings
from epose.lit_models.devices import choose_devices, device_count
from epose.sweeps.grid import Job, jobs_of
from epose.sweeps.paper_plan import METHODS, PROBLEMS, Trial, decodings, paper_sizes
from epose.sweeps.paper_report import Outcome, write_paper_report
from epose.sweeps.running import Run, finish
from epose.system.files import make_folder, read_text, write_text

_CURVE_POINTS = 12
_OWN_KEYS = {"experiment", "problem", "data.size", "seed", "out_dir", "ckpt"}
_OWN_KEYS |= {"trainer.max_steps", "trainer.max_time"}


@dataclass
class PaperSettings:
    """The options of `epose paper`, which explains them. An empty list means the paper's."""

    instances: int | None
    seconds: float | None
    methods: Sequence[str]
    problems: Sequence[str]
    sizes: Sequence[int]
    seeds: int
    batch_size: int | None
    learning_rate: float | None
    count: int
    sampling_count: int
    samples: int
    overrides: list[str]

    def __post_init__(self) -> None:
        require(
            bool(self.instances) != bool(self.seconds),
            "give each run one budget, such as --instances 10000 or --time 10min",
        )
        require(
            max(self.count, self.sampling_count) <= SET_SIZE,
            f"a test set has at most {SET_SIZE:,} instances",
        )
        for method in self.methods:
            require_choice("--methods", method, tuple(METHODS))
        for problem in self.problems:
            require_choice("--problems", problem, PROBLEMS)

    def trials(self) -> Iterator[Trial]:
        for problem, method in product(self.problems or PROBLEMS, self.methods or METHODS):
            if decodings(method, problem):
                sizes = self.sizes or paper_sizes(method, problem)
                for size, seed in product(sizes, range(self.seeds)):
                    yield Trial(method, problem, size, seed)


def reproduce(settings: PaperSettings, folder: Path, workers: int) -> int:
    """Run what `folder` lacks, and report on all that it holds. Returns how many jobs failed."""
    trainings = {
        trial: Run.under(folder / "runs", "train", _training_job(trial, settings))
        for trial in settings.trials()
    }
    require(trainings, "the paper tries none of these methods on these problems")
    tests = {trial: _tests(trial, run, settings) for trial, run in trainings.items()}
    make_folder(folder)
    outcomes = _earlier_outcomes(folder)
    finish(trainings.values(), workers)
    trained = [trial for trial, run in trainings.items() if run.is_finished]
    finish((test for trial in trained for test in tests[trial]), workers)

    outcomes |= _earlier_outcomes(folder)  # another command may have added rows meanwhile
    for trial in trained:
        found = {test.job["decode"]: test.folder for test in tests[trial] if test.is_finished}
        outcomes[trial] = Outcome(trainings[trial].folder, found)
    _store_outcomes(outcomes, folder)
    write_paper_report(outcomes, folder, has_paper_sizes=not settings.sizes)
    failed_tests = sum(not test.is_finished for trial in trained for test in tests[trial])
    return len(trainings) - len(trained) + failed_tests


def _training_job(trial: Trial, settings: PaperSettings) -> Job:
    given, *others = jobs_of({}, settings.overrides)
    require(not others, "give each KEY=VALUE one value")
    for key in {key.lstrip("+") for key in given} & _OWN_KEYS:
        raise InputError(f"{key} is set by the options of epose paper; see --help")
    job = {
        "problem": trial.problem,
        "data.size": str(trial.size),
        "experiment": METHODS[trial.method].experiment,
        "seed": str(trial.seed),
    }
    if trial.method != "default":
        # The paper halves its batch for vehicles at 100 nodes.
        is_halved = trial.problem != "tsp" and trial.size >= 100 and trial.method != "pomo"
        if batch_size := settings.batch_size or 256 * is_halved:
            job["data.batch_size"] = str(batch_size)
        if settings.learning_rate:
            job["model.learning_rate"] = str(settings.learning_rate)
    return job | _budget(job | given, settings) | given


def _budget(job: Job, settings: PaperSettings) -> Job:
    # This also refuses a bad setting before anything is trained.
    run = train_settings([f"{key}={value}" for key, value in job.items()])
    if settings.instances:
        devices = choose_devices(run.trainer.accelerator, run.trainer.devices)[1]
        steps = math.ceil(settings.instances / (run.data.batch_size * device_count(devices)))
        interval = math.ceil(steps / _CURVE_POINTS)
        return {"trainer.max_steps": str(steps), "trainer.val_check_interval": str(interval)}
    seconds = math.ceil(settings.seconds or 0)
    return {
        "trainer.max_time": f"{seconds}s",
        "trainer.max_steps": "null",
        "trainer.val_check_interval": str(max(5, seconds // 5)),  # a step takes about 0.3 s
    }


def _tests(trial: Trial, training: Run, settings: PaperSettings) -> list[Run]:
    shared = {
        "ckpt": str(training.last_checkpoint),
        "accelerator": training.job.get("trainer.accelerator", "auto"),
    }
    amounts = {
        "greedy": {"data.count": str(settings.count)},
        "sampling": {"data.count": str(settings.sampling_count), "samples": str(settings.samples)},
    }
    jobs = ({"decode": name} | amounts[name] for name in decodings(trial.method, trial.problem))
    return [Run("test", job | shared, training.folder / "-".join(job.values())) for job in jobs]


def _store_outcomes(outcomes: dict[Trial, Outcome], folder: Path) -> None:
    entries = [
        trial._asdict()
        | {"run": outcome.run.name, "tests": {k: path.name for k, path in outcome.tests.items()}}
        for trial, outcome in outcomes.items()
    ]
    write_text(folder / "rows.json", json.dumps(entries, indent=1) + "\n")


def _earlier_outcomes(folder: Path) -> dict[Trial, Outcome]:
    """Deleting a run's folder removes its rows."""
    path, outcomes = folder / "rows.json", {}
    text = read_text(path) if path.exists() else "[]"
    try:
        for entry in json.loads(text):
            run, names = folder / "runs" / entry.pop("run"), entry.pop("tests")
            tests = {decode: run / name for decode, name in names.items() if (run / name).is_dir()}
            if run.is_dir():
                outcomes[Trial(**entry)] = Outcome(run, tests)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged; delete it, and repeat your commands") from None
    return outcomes
