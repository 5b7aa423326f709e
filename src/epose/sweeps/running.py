"""Runs each job of a sweep as its own process."""

import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from epose.sweeps.grid import Job, read_jobs
from epose.sweeps.report import write_report
from epose.system.cores import cores_each
from epose.system.files import make_folder
from epose.system.text import printable
from epose.tracking import CsvLog, Record


def run_sweep(path: Path, overrides: list[str], folder: Path, workers: int) -> int:
    """Run the jobs that `folder` lacks, and report on all. Returns how many failed."""
    jobs = read_jobs(path, overrides)
    make_folder(folder)
    threads = {"OMP_NUM_THREADS": str(cores_each(workers))} if workers > 1 else {}
    pool = ThreadPoolExecutor(workers)
    try:
        logs = list(pool.map(lambda job: _run(job, folder / _name(job), threads), jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    finished = [(job, log) for job, log in zip(jobs, logs, strict=True) if log]
    if finished:
        write_report(finished, jobs, folder)
    return len(jobs) - len(finished)


def _name(job: Job) -> str:
    digest = hashlib.sha256(repr(sorted(job.items())).encode()).hexdigest()[:8]
    return re.sub(r"[^\w.]+", "-", "-".join(job.values()))[:60] + f"-{digest}"


def _run(job: Job, folder: Path, environment: dict[str, str]) -> list[Record]:
    """The job's records; none if it failed or was interrupted."""
    if records := _finished_records(folder):
        return records
    last = folder / "checkpoints" / "last.ckpt"
    settings = [f"ckpt={last}"] if last.exists() else [f"{k}={v}" for k, v in job.items()]
    if not last.exists():  # an attempt that saved nothing
        for left_over in (
            folder / "config.yaml",
            folder / "metrics.csv",
            *folder.glob("checkpoints/*"),
        ):
            left_over.unlink(missing_ok=True)
        if last.parent.exists():
            last.parent.rmdir()
    make_folder(folder)
    command = [sys.executable, "-m", "epose", "train", *settings, f"out_dir={folder}"]
    with (folder / "output.log").open("a") as log:
        subprocess.run(
            command, stdout=log, stderr=log, env=environment | dict(os.environ), check=False
        )
    records = _finished_records(folder)
    outcome = f"done   {folder}" if records else f"FAILED {log.name}: {_last_line(log.name)}"
    print(printable(outcome), file=sys.stderr)
    return records


def _last_line(path: str) -> str:
    return Path(path).read_text(errors="replace").strip().rpartition("\n")[2]


def _finished_records(folder: Path) -> list[Record]:
    path = folder / "metrics.csv"
    records = CsvLog.read(path) if path.exists() else []
    return (
        records if records and records[-1]["progress"] >= 1 and "val_length" in records[-1] else []
    )
