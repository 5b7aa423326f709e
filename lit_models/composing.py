"""Hydra's composition of conf/, a user's own config folders, and command-line overrides."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import compose, initialize_config_dir, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from epose.errors import InputError, require
from epose.lit_models.command_line import Command

Config = dict[str, Any]

GROUPS = ("data", "policy", "model", "trainer")
_CHOICES = {*GROUPS, "tuned_for", "experiment"}  # the folders of conf/ that train.yaml lists
_SETS = ("data.file", "data.train_file", "data.val_file", "imports")
_PATH_KEYS = ("ckpt", "init", "out_dir", "data.references", *_SETS)


def composed(default_name: str, command: Command) -> Config:
    name, folders = command.config_name or default_name, command.config_dirs
    file_name = name if name.endswith(".yaml") else f"{name}.yaml"
    home = next((f for f in folders if command.config_name and (f / file_name).is_file()), None)
    primary = (
        OmegaConf.load(home / file_name) if home else {"defaults": [name.removesuffix(".yaml")]}
    )
    # Hydra wants a plus before exactly those groups that the defaults lists do not have.
    listed = {
        str(group).removeprefix("override ").lstrip("/")
        for entry in cast(Any, primary).get("defaults", [])
        for group in ([entry] if isinstance(entry, str) else entry)
    }
    listed |= _CHOICES if "train" in listed else set()
    groups = {path.parent.name for folder in folders for path in folder.glob("*/*.yaml")}
    groups |= _CHOICES if default_name == "train" else set()
    overrides = [_for_hydra(override, groups, listed) for override in command.overrides]
    if folders:
        search_path = [*(f"file://{folder}" for folder in folders), "pkg://epose.conf"]
        overrides.append(f"hydra.searchpath=[{','.join(map(_quoted, search_path))}]")
    # The caller may be a Hydra application itself, and Hydra allows only one at a time.
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with (
            initialize_config_dir(str(home), version_base="1.3")
            if home
            else initialize_config_module("epose.conf", version_base="1.3")
        ):
            config = cast(Config, OmegaConf.to_container(compose(name, overrides), resolve=True))
    finally:
        GlobalHydra.instance().hydra = callers
    require("experiment" not in config, "an experiment's file must start with # @package _global_")
    for key in filter(config.get, ("ckpt", "init")):
        require(
            not Path(str(config[key]), "checkpoints").expanduser().is_dir(),
            f"{key}={config[key]} is a run's folder; add /checkpoints/best.ckpt or last.ckpt",
        )
    if home and file_name in ("config.yaml", "test.yaml") and _holds_results(home):
        # A run's own config starts a new run: it neither resumes nor overwrites the old one.
        stale = {"out_dir", "ckpt"} if default_name == "train" else {"out_dir"}
        config |= dict.fromkeys(stale - command.given.keys())
    return config


def _holds_results(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("metrics.csv", "results.json"))


def _for_hydra(override: str, groups: set[str], listed: set[str]) -> str:
    """The schema says which keys exist, so none needs a plus."""
    marked_key, _, value = override.partition("=")
    key = marked_key.lstrip("+")
    require(not key.startswith("hydra"), f"{key} has no effect here; use out_dir, or --multirun")
    if key in groups:
        return f"{'' if key in listed else '+'}{key}={value}"
    # Paths may hold spaces, commas and '=', which Hydra's grammar would trip over.
    is_list = key in _SETS and value.startswith("[") and value.endswith("]")
    if key in _PATH_KEYS and not (value == "null" or value[:1] in "'\"" or is_list):
        value = _quoted(value)
    return override if key.startswith("~") else f"++{key}={value}"


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


@contextmanager
def plain_errors(known: Sequence[str] = ()) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (HydraException, OmegaConfBaseException, ValueError, yaml.YAMLError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        key = getattr(cause, "full_key", None)
        if isinstance(cause, KeyError | AttributeError):
            raise InputError(f"there is no setting {key}; {_hint(str(key), known)}") from None
        text = str(cause).split("Config search path")[0].split("    full_key")[0]
        raise InputError((f"{key}: " if key else "") + " ".join(text.split())) from None


def _hint(key: str, known: Sequence[str]) -> str:
    elsewhere = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
    likely = elsewhere or get_close_matches(key, known, 1, 0.8)
    return f"did you mean {likely[0]}?" if likely else "--help lists them all"
