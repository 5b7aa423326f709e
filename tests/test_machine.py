"""Commands on a machine that fails them or stops them."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support import EXAMPLES

import epose
from epose.tracking import Callback

COMMAND = [sys.executable, "-m", "epose"]
SHOPS = EXAMPLES / "shops.vrp"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and signals")


def start(*arguments, **streams):
    """As a job in the background, which ignores SIGINT."""
    return psutil.Popen(
        [*COMMAND, *map(str, arguments)],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
        text=True,
        **({"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams),
    )


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("cause", ["closed", "No space left"])
def test_files_are_written_though_the_summary_cannot_be(cause):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe, open("/dev/full", "w") as full:
        stdout = pipe if cause == "closed" else full
        process = start("solve", SHOPS, "--iterations", 9, "--out", "x.json", stdout=stdout)
    errors = [line for line in process.communicate()[1].splitlines() if "ompil" not in line]
    assert (process.returncode, len(errors), cause in errors[0]) == (2, 1, True)
    assert json.loads(Path("x.json").read_text())["routes"]


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")]
)
def test_a_lack_of_memory_gets_one_message(error, cli, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("epose.api.solve", fail)
    status, _, errors = cli("solve", SHOPS)
    assert (status, errors.count("\n"), "not enough memory" in errors) == (2, 1, True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_the_best_so_far(number, cli, monkeypatch):
    class Stopper(Callback):
        def __init__(self, _):
            pass

        def on_record(self, _):
            os.kill(os.getpid(), number)

    monkeypatch.setattr("epose.tracking.ProgressBar", Stopper)
    # This process lives on, and later tests need the server from which a sweep forks its jobs.
    monkeypatch.setattr("epose.system.signals._ask_children_to_end", list)
    status, summary, _ = cli("solve", SHOPS, "--time-limit", 20, "--out", "x.json")
    assert (status, "stopped early" in summary, Path("x.json").exists()) == (0, True, True)
    assert signal.getsignal(number) == signal.SIG_DFL


def test_no_worker_outlives_a_terminated_comparison():
    limits = ["--method", "search", "--time-limit", 90, "--runs", 4, "--jobs", 2]
    process = start("compare", SHOPS, "--out-dir", "out", *limits)

    def workers():
        return [child for child in process.children() if "LokyProcess" in str(child.cmdline())]

    wait_until(lambda: len(workers()) == 2)
    children = process.children(recursive=True)
    process.terminate()
    errors = process.communicate(timeout=60)[1]
    wait_until(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
    assert (process.returncode, "Traceback" in errors) == (130, False)


def test_a_tilde_is_the_home_folder(cli, monkeypatch, tmp_path):
    home = tmp_path / "home"
    shutil.copytree(EXAMPLES, home)
    monkeypatch.setenv("HOME", str(home))
    assert cli("solve", "~/shops.vrp", "--iterations", 9, "--out=~/x.json")[0] == 0
    assert cli("check", "~/shops.vrp", "~/x.json")[0] == 0
    result = epose.solve(epose.read("~/shops.vrp"), iterations=9)
    result.save("~/y.csv")
    assert (home / "y.csv").exists()
    assert epose.read("~/day/orders.xlsx", map="~/village.osm").other_sources == (
        home / "village.osm",
    )


def test_no_input_is_overwritten():
    ring = [[8.99, 46.99], [9.01, 46.99], [9.01, 47.01], [8.99, 47.01], [8.99, 46.99]]
    area = json.dumps({"type": "Polygon", "coordinates": [ring]})
    Path("area.geojson").write_text(area)
    result = epose.solve(epose.read(EXAMPLES / "village.osm", area="area.geojson"), iterations=9)
    with pytest.raises(epose.InputError, match="it is the input"):
        result.save("area.geojson")
    assert Path("area.geojson").read_text() == area
