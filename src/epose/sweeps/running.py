"""Runs each job of a sweep as its own process."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from epose.sweeps.grid import Job, fingerprint
from epose.sweeps.sweep_report import write_report
from epose.system.cores import cores_each
from epose.system.files import make_folder
from epose.system.text import printable
from epose.tracking import CsvLog, Record

_PATIENCE_SECONDS = 60  # for a stopped job to save its checkpoint
_LEFT_OVERS = ("config.yaml", "metrics.csv", "test.yaml", "solutions.json", "costs.csv")


@dataclass
class _Run:
    program: str  # train or test
    job: Job
    folder: Path

    @property
    def validations(self) -> list[Record]:
        path = self.folder / "metrics.csv"
        return [r for r in CsvLog.read(path) if "val_length" in r] if path.exists() else []

    @property
    def is_finished(self) -> bool:
        if self.program == "test":
            return (self.folder / "results.json").exists()
        records = self.validations
        has_stopped = (self.folder / "stopped-early").exists()
        return bool(records) and (has_stopped or records[-1].get("progress", 0) >= 1)

    def start(self, flags: list[str], environment: dict[str, str]) -> subprocess.Popen:
        last, job = self.folder / "checkpoints" / "last.ckpt", dict(self.job)
        if last.exists():
            job["ckpt"] = str(last)
        else:  # an attempt that saved nothing
            shutil.rmtree(last.parent, ignore_errors=True)
            for name in _LEFT_OVERS:
                (self.folder / name).unlink(missing_ok=True)
        make_folder(self.folder)
        settings = [f"{key}={value}" for key, value in (job | {"out_dir": self.folder}).items()]
        command = [sys.executable, "-m", "epose", self.program, *flags, *settings]
        with (self.folder / "output.log").open("a") as log:
            return subprocess.Popen(command, stdout=log, stderr=log, env=environment)

    @property
    def outcome(self) -> str:
        if self.is_finished:
            return f"done   {self.folder}"
        log = self.folder / "output.log"
        return f"FAILED {log}: " + log.read_text(errors="replace").strip().rpartition("\n")[2]


def run_sweep(program: str, jobs: list[Job], flags: list[str], folder: Path, workers: int) -> int:
    """Run the jobs that `folder` lacks, and report on all. Returns how many failed."""
    make_folder(folder)
    runs = [_Run(program, job, folder / _name(job)) for job in jobs]
    _run_all(deque(run for run in runs if not run.is_finished), flags, workers)
    finished = [run for run in runs if run.is_finished]
    if finished and program == "train":
        write_report([(run.job, run.validations) for run in finished], jobs, folder)
    elif finished:
        from epose.lit_models.paired_report import write_paired_report

        write_paired_report(
            [r.folder for r in finished], [folder / "summary.md", folder / "summary.csv"]
        )
    return len(runs) - len(finished)


def _name(job: Job) -> str:
    return re.sub(r"[^\w.]+", "-", "-".join(job.values()))[:60] + f"-{fingerprint(job)}"


def _run_all(waiting: deque[_Run], flags: list[str], workers: int) -> None:
    threads = {"OMP_NUM_THREADS": str(cores_each(workers))} if workers > 1 else {}
    running: dict[subprocess.Popen, _Run] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                run = waiting.popleft()
                running[run.start(flags, threads | dict(os.environ))] = run
            time.sleep(0.05)
            for process in [process for process in running if process.poll() is not None]:
                print(printable(running.pop(process).outcome), file=sys.stderr)
    finally:  # however the sweep ends, its jobs save and end with it
        for process in running:
            process.terminate()
        try:
            for process in running:
                process.wait(_PATIENCE_SECONDS)
        finally:
            for process in running:
                process.kill()
