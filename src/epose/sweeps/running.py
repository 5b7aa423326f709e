"""Runs each job of a sweep as its own process."""

import multiprocessing
import os
import re
import runpy
import shutil
import sys
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from epose.sweeps.grid import Job, fingerprint
from epose.system.cores import cores_each
from epose.system.files import make_folder
from epose.system.text import printable
from epose.tracking import CsvLog, Record

_PATIENCE_SECONDS = 60  # for a stopped job to save its checkpoint
_LEFT_OVERS = ("config.yaml", "metrics.csv", "test.yaml", "solutions.json", "costs.csv")
_LIBRARIES = {
    "train": ["epose.lit_models.training", "epose.lit_models.evaluation", "torch._dynamo"],
    "test": ["epose.lit_models.evaluation"],
}


@dataclass
class Run:
    program: str  # train or test
    job: Job
    folder: Path

    @classmethod
    def under(cls, parent: Path, program: str, job: Job) -> "Run":
        """The same job always gets the same folder, which is how a sweep resumes."""
        name = re.sub(r"[^\w.]+", "-", "-".join(job.values()))[:60]
        return cls(program, job, parent / f"{name}-{fingerprint(job)}")

    @property
    def last_checkpoint(self) -> Path:
        return self.folder / "checkpoints" / "last.ckpt"

    @property
    def validations(self) -> list[Record]:
        return validations_in(self.folder)

    @property
    def is_finished(self) -> bool:
        if self.program == "test":
            return (self.folder / "results.json").exists()
        records = self.validations
        has_stopped = (self.folder / "stopped-early").exists()
        return bool(records) and (has_stopped or records[-1].get("progress", 0) >= 1)

    def start(self, flags: Iterable[str], workers: int) -> BaseProcess:
        job = self.job | {"out_dir": str(self.folder)}
        if self.last_checkpoint.exists():
            job["ckpt"] = str(self.last_checkpoint)
        else:  # an attempt that saved nothing
            shutil.rmtree(self.last_checkpoint.parent, ignore_errors=True)
            for name in _LEFT_OVERS:
                (self.folder / name).unlink(missing_ok=True)
        make_folder(self.folder)
        (log := self.folder / "output.log").touch()
        words = [self.program, *flags, *(f"{key}={value}" for key, value in job.items())]
        process = _processes(self.program).Process(
            target=_run_command, args=(words, log, dict(os.environ), workers)
        )
        process.start()
        return process

    @property
    def outcome(self) -> str:
        if self.is_finished:
            return f"done   {self.folder}"
        log = self.folder / "output.log"
        return f"FAILED {log}: " + log.read_text(errors="replace").strip().rpartition("\n")[2]


def validations_in(folder: Path) -> list[Record]:
    path = folder / "metrics.csv"
    return [r for r in CsvLog.read(path) if "val_length" in r] if path.exists() else []


def finish(runs: Iterable[Run], workers: int, flags: Iterable[str] = ()) -> None:
    """Start or resume those that are not finished, `workers` at a time."""
    waiting = deque(run for run in runs if not run.is_finished)
    running: dict[BaseProcess, Run] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                run = waiting.popleft()
                running[run.start(flags, workers)] = run
            wait([process.sentinel for process in running])
            for process in [process for process in running if not process.is_alive()]:
                print(printable(running.pop(process).outcome), file=sys.stderr)
    finally:  # however the sweep ends, its jobs save and end with it
        for process in running:
            process.terminate()
        try:
            for process in running:
                process.join(_PATIENCE_SECONDS)
        finally:
            for process in running:
                process.kill()


def _processes(program: str) -> Any:
    """On Linux, jobs are forked from a process that has spent the seconds to load the libraries."""
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    multiprocessing.set_forkserver_preload(_LIBRARIES[program])
    return multiprocessing.get_context("forkserver")


def _run_command(words: list[str], log: Path, environment: dict[str, str], workers: int) -> None:
    import torch

    from epose.lit_models.devices import JOBS_VARIABLE

    with log.open("a") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    os.environ.clear()
    os.environ.update(environment | {JOBS_VARIABLE: str(workers)})
    if "OMP_NUM_THREADS" not in environment:
        torch.set_num_threads(cores_each(workers))
    # Lightning starts further ranks with the main module and its arguments.
    sys.argv[1:] = words
    runpy.run_module("epose", run_name="__main__", alter_sys=True)
