"""The ways of compiling: tuples by reference, shared helpers, progress and array bounds."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest
from rich.console import Console

from epose import jit


class Inner(NamedTuple):
    table: np.ndarray
    is_doubled: bool


@jit.by_reference
class Outer(NamedTuple):
    record: Any
    absent: None
    inner: Inner
    offset: float


@jit.helper
def add_row(outer, row):
    for value in outer.inner.table[row, 1:]:
        outer.record.total += value * (1 + outer.inner.is_doubled) + outer.offset


@jit.inline
def add_two_rows(outer, row):
    add_row(outer, 0)
    add_row(outer, row)


def summed(outer):
    add_two_rows(outer, outer.inner.table.shape[0] - 1)
    outer.inner.table[0, 0] = outer.inner.table.size


@pytest.fixture(autouse=True)
def _empty_cache(monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(Path("cache").resolve()))


def test_a_tuple_by_reference_reads_and_writes_as_in_python():
    kernel = jit.kernel(summed)
    for table in (np.arange(12.0).reshape(3, 4), np.arange(24).reshape(3, 8)[:, ::2]):
        outer = Outer(np.zeros(1, [("total", float)])[0], None, Inner(table, True), 0.5)
        owners = sys.getrefcount(table), sys.getrefcount(outer.record)
        kernel(outer)
        assert (sys.getrefcount(table), sys.getrefcount(outer.record)) == owners
        assert (outer.record["total"], table[0, 0]) == (2 * table[::2, 1:].sum() + 3, 12)
    # One version for each type of table: none for the constant, and none forced into its caller.
    assert [version.fndesc.inline for version in add_row.overloads.values()] == [False, False]


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_while_compiling_and_not_on_loading(is_terminal, monkeypatch, capsys):
    def halved(number):
        return number / 2

    halved.__module__ = jit.__name__
    console = Console(stderr=True, force_terminal=is_terminal, force_interactive=is_terminal)
    monkeypatch.setattr("epose.system.console.error_console", lambda: console)
    with jit.announcing_compilation("the halves", functions=4):
        jit.kernel(halved)(3)
    output, errors = capsys.readouterr()
    assert (output, errors.splitlines()[0]) == ("", "Compiling the halves. This happens only once.")
    assert ("1 of about 4 functions" in errors) == ("\x1b" in errors) == is_terminal
    with jit.announcing_compilation("the halves", functions=4):
        jit.kernel(halved)(3)
    assert capsys.readouterr().err == ""


def test_no_kernel_reads_beyond_an_array():
    code = """
import numpy as np, epose, pytest
from brute_force import FEATURES, random_problem
from epose.tasks.costs import total_cost
from epose.tasks.definition import tasks_of

random = np.random.default_rng(0)
points, demands = random.random((200, 2)), np.append(0, random.integers(1, 30, 199))
for options in ({"capacity": 20, "problem": "sdvrp"}, {"capacity": 90, "max_length": 3}):
    instance = epose.from_coordinates(points, demands, **options)
    epose.solve(instance, iterations=5000)
with pytest.raises(IndexError):
    total_cost(tasks_of(instance), np.array([400]))
for seed in range(200):
    features = {feature for feature in FEATURES if random.random() < 0.4}
    instance = random_problem(seed, features, seed % 2, jobs=12).instance
    if getattr(instance, "rules", None):
        try:
            epose.solve(instance, iterations=1000)
        except epose.NoSolutionFound:
            pass
"""
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": "cache", "PYTHONPATH": path}
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | checked, text=True, stderr=subprocess.PIPE
    )
    assert done.returncode == 0, done.stderr
    # A log gets a few lines, whose totals the counts have not overtaken.
    counts = re.findall(r"Compiled (\d+) of about (\d+) functions", done.stderr)
    assert 3 <= len(counts) <= 6
    assert all(int(count) + 1 < int(total) for count, total in counts)
