"""Hydra's flags and overrides, as `epose train` and `epose test` take them."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from epose.errors import InputError, require


@dataclass
class Command:
    overrides: list[str] = field(default_factory=list)
    config_dirs: list[Path] = field(default_factory=list)
    config_name: str | None = None
    shows_config: bool = False
    multirun: bool = False
    jobs: int = 1

    @property
    def given(self) -> dict[str, str]:
        """The overrides' values, by key."""
        parts = (override.partition("=") for override in self.overrides)
        return {key.lstrip("+"): value for key, _, value in parts}

    @property
    def config_flags(self) -> list[str]:
        names = [f"--config-name={self.config_name}"] if self.config_name else []
        return [*(f"--config-dir={folder}" for folder in self.config_dirs), *names]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see --help")


def parse_command(words: Sequence[str]) -> Command:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    folder_flags = "--config-dir", "-cd", "--config-path", "-cp"
    parser.add_argument(*folder_flags, dest="config_dirs", action="append", default=[])
    parser.add_argument("--config-name", "-cn")
    parser.add_argument("--cfg", "-c", nargs="?", const="job")
    parser.add_argument("--resolve", action="store_true")  # what is shown is always resolved
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--jobs", type=int, default=1)
    found = parser.parse_intermixed_args([str(word) for word in words])
    if "=" in (found.cfg or ""):  # --cfg without its value, before an override
        found.overrides.append(found.cfg)
    else:
        require(found.cfg in (None, "job", "all"), f"--cfg {found.cfg}: use --cfg job")
    for override in found.overrides:
        require("=" in override, f"{override!r} is not a setting; write KEY=VALUE, or see --help")
    require(found.jobs >= 1, "--jobs must be at least 1")
    folders, name = [Path(folder).expanduser() for folder in found.config_dirs], found.config_name
    if name and Path(name).expanduser().is_file() and not folders:
        folders, name = [Path(name).expanduser().parent], Path(name).name
    for folder in folders:
        require(folder.is_dir(), f"--config-dir {folder}: no such folder")
    folders = [folder.resolve() for folder in folders]
    return Command(found.overrides, folders, name, bool(found.cfg), found.multirun, found.jobs)
