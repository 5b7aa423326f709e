"""What is installed, and which way imports point."""

import ast
import json
import os
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT, TINY_TRAINING
from typer.main import get_command

from epose import jit
from epose.cli import app

FOLDERS = ("conf", "datamodules", "lit_models", "carp")
LAYERS = """
    errors system jit tuning problem roads streets formats tasks plots tracking search
    carp envs policy conf datamodules lit_models sweeps solving api cli __init__ __main__
""".split()  # noqa: SIM905
IN_TURN = """
import json, sys
from epose.cli import main

for words in json.loads(sys.argv[1]):
    try:
        main(words)
    except SystemExit as end:
        assert not end.code, words
"""


def sources():
    """Every file of the package, by its path inside the wheel."""
    roots = {"epose": ROOT / "src" / "epose"} | {f"epose/{name}": ROOT / name for name in FOLDERS}
    return {
        f"{prefix}/{path.relative_to(root).as_posix()}": path
        for prefix, root in roots.items()
        for path in root.rglob("*")
        if path.is_file() and path.suffix != ".pyc" and not path.name.startswith(".")
    }


def modules():
    return {name: path for name, path in sources().items() if path.suffix == ".py"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + alias.name).split(".") for alias in node.names)


def test_every_package_imports_only_those_below_it():
    upward = []
    for name, path in modules().items():
        own = LAYERS.index(name.split("/")[1].removesuffix(".py"))
        for top, part, *_ in ([*parts, ""] for parts in imported_by(path)):
            assert top not in FOLDERS, name
            # Anything else is an export of the top level, which stands for the API.
            if top == "epose" and LAYERS.index(part if part in LAYERS else "api") > own:
                upward.append((name, part))
    assert upward == []


def test_no_two_modules_share_a_name():
    names = Counter(path.name for path in modules().values() if path.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import epose.cli", ["numpy", "torch"]),
        (
            f"import epose; i = epose.read({str(EXAMPLES / 'gritting.dat')!r});"
            "epose.solve(i, iterations=9);"
            "epose.compare([i], 'out', runs=1, iterations=2, jobs=1)",
            ["torch", "lightning", "wandb", "osmnx"],
        ),
        ("import epose.lit_models.evaluation", ["lightning", "torchmetrics", "wandb"]),
    ],
    ids=["help", "solving", "testing"],
)
def test_heavy_libraries_stay_unloaded(code, absent):
    check = f"{code}; import sys; print(sorted(set({absent}) & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    clone = tmp_path_factory.mktemp("wheel") / "clone"
    ignored = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, clone, symlinks=True, ignore=ignored)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", clone], check=True)
    return next((clone / "dist").iterdir())


def test_the_wheel_holds_the_whole_package_and_nothing_else(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == set(sources())


def test_the_installed_wheel_runs_every_command_without_writing_beside_itself(wheel):
    """With the policy, since the search would first compile again for its new place."""
    site = Path("site").resolve()
    install = ["pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel]
    subprocess.run([sys.executable, "-m", *install], check=True)
    installed = set(site.rglob("*"))
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}

    def run(*arguments):
        return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)

    assert run("-c", "import epose.carp; print(epose.carp.__file__)").startswith(str(site))
    one_job = ["problem=tsp", "experiment=epose", "seed=0", "trainer.max_steps=1", *TINY_TRAINING]
    sweep = ["sweep", "conf/sweeps/ablation.yaml", *one_job, "trainer.devices=2"]
    assert "val_length" in run(site / "bin" / "epose", *sweep)

    shutil.copy(EXAMPLES / "deliveries.csv", "stops.csv")
    by_policy = "stops.csv --capacity 20 --method policy --iterations 1"
    lines = [
        f"solve {by_policy} --out plan.xlsx --out sheets.html --plot map.html",
        "check stops.csv plan.xlsx --capacity 20",
        f"compare {by_policy} --runs 1 --jobs 1 --out-dir compared",
        f"train problem=cvrptw trainer.max_steps=1 {' '.join(TINY_TRAINING)}",
        "test ckpt=pretrained/tsp data.size=20 data.count=2 out_dir=tested",
        "report tested",
        "paper --methods errl --problems tsp --sizes 20 --instances 2 --batch-size 2 --count 2 "
        "data.validation_count=2 policy.layers=1 trainer.accelerator=cpu",
    ]
    commands = [line.split() for line in lines]
    assert {words[0] for words in (sweep, *commands)} == set(get_command(app).commands)
    output = run("-c", IN_TURN, json.dumps(commands))
    assert all(words in output for words in ("Valid: cost", "% on 2", "Table 6"))
    assert set(site.rglob("*")) == installed


def test_kernels_run_where_no_cache_can_be_written(monkeypatch, capsys):
    Path("file").touch()
    monkeypatch.setattr("numba.config.CACHE_DIR", "file/cache")
    doubled = jit.kernel(lambda number: 2 * number)
    with jit.announcing_compilation():
        assert doubled(4) == 8
    assert doubled.stats.cache_path is None
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", [b"", b"\0" * 64, b"\x80\x05\x95"])
def test_a_damaged_cache_heals_itself(monkeypatch, pattern, damage):
    def tripled(number):
        return 3 * number

    monkeypatch.setattr("numba.config.CACHE_DIR", str(Path("cache").resolve()))
    jit.kernel(tripled)(1)
    (file,) = Path("cache").rglob(pattern)
    file.write_bytes(damage)
    compiled, loaded = jit.kernel(tripled), jit.kernel(tripled)
    assert (compiled(2), loaded(3)) == (6, 9)
    assert [len(kernel.stats.cache_hits) for kernel in (compiled, loaded)] == [0, 1]
