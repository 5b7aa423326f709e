"""What is installed, and which way imports point."""

import ast
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT

FOLDERS = ("conf", "datamodules", "lit_models", "carp")
TOP_LAYER = {"__init__.py", "__main__.py", "api.py", "solving.py", "cli"}


def sources():
    """Every file of the package, by its path inside the wheel."""
    roots = {"epose": ROOT / "src" / "epose"} | {f"epose/{name}": ROOT / name for name in FOLDERS}
    return {
        f"{prefix}/{path.relative_to(root).as_posix()}": path
        for prefix, root in roots.items()
        for path in root.rglob("*")
        if path.is_file() and path.suffix in (".py", ".yaml", ".txt", ".ckpt", ".typed")
    }


def test_imports_point_one_way():
    for name, path in sources().items():
        part = name.split("/")[1]
        if path.suffix != ".py" or part in TOP_LAYER:
            continue
        allowed = {"lit_models": {"lit_models", "datamodules"}}.get(part, {part})
        forbidden = {*FOLDERS, "api", "solving", "cli"} - allowed
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                modules = [(prefix + alias.name).split(".") for alias in node.names]
                assert not {m[1] for m in modules if m[0] == "epose"} & forbidden, name
                assert not {m[0] for m in modules} & set(FOLDERS), name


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
    ],
    ids=["help", "solving"],
)
def test_heavy_libraries_stay_unloaded(code, absent):
    check = f"{code}; import sys; print(sorted(set({absent}) & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"


def test_the_wheel_holds_the_whole_package_and_nothing_else():
    ignored = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, "clone", symlinks=True, ignore=ignored)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "clone"], check=True
    )
    (wheel,) = Path("clone/dist").iterdir()
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == set(sources())
