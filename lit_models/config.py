"""Composing settings from conf/, a user's own config folders, and command-line overrides."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from hydra import compose, initialize_config_dir, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from epose.errors import InputError, require
from epose.lit_models.command_line import Command, parse_command
from epose.lit_models.run_settings import EvaluationSettings, TrainerSettings, TrainSettings
from epose.system.plugins import import_source

Settings = TypeVar("Settings")
Config = dict[str, Any]

_SETS = ("data.file", "data.train_file", "data.val_file", "imports")
_PATH_KEYS = ("ckpt", "init", "out_dir", "data.references", *_SETS)
_GROUPS = ("data", "policy", "model", "trainer")
_TRAINER_ALIASES = ("accelerator", "devices")


def train_settings(words: Sequence[str] = (), saved: Config | None = None) -> TrainSettings:
    """The defaults under the overrides. The `saved` config of a resumed run replaces them."""
    command = parse_command(words)
    command.overrides = [
        f"trainer.{word}" if word.partition("=")[0] in _TRAINER_ALIASES else word
        for word in command.overrides
    ]
    with _plain_errors():
        config, given = _compose("train", command), command.given
        trainer = config.setdefault("trainer", {})
        has_count = trainer.get("max_steps") or trainer.get("max_epochs")
        if saved is not None:
            config = _resumed(saved, config, command)
        elif has_count and not command.config_name and "trainer.max_time" not in given:
            trainer["max_time"] = None  # a step budget is not cut short by the default time
        if "experiment" in given:
            config["experiment_name"] = given["experiment"]
        known = {field.name for field in fields(TrainerSettings)} - {"extra"}
        extra = {key: config["trainer"].pop(key) for key in config["trainer"].keys() - known}
        config["trainer"]["extra"] = extra
        return _typed(TrainSettings, config)


def evaluation_settings(words: Sequence[str]) -> EvaluationSettings:
    with _plain_errors():
        return _typed(EvaluationSettings, _compose("test", parse_command(words)))


def config_text(program: str, words: Sequence[str]) -> str:
    if program == "train":
        return OmegaConf.to_yaml(train_settings(words).as_config())
    with _plain_errors():
        return OmegaConf.to_yaml(_compose(program, parse_command(words)))


def chosen_config(words: Sequence[str]) -> Config:
    """A training config as the user's own words make it, unchecked."""
    with _plain_errors():
        return _compose("train", parse_command(words))


def _typed(schema: type[Settings], config: Config) -> Settings:
    imports = config.get("imports") or []
    config["imports"] = [imports] if isinstance(imports, str) else imports
    for source in config["imports"]:
        import_source(source)
    for key in ("ckpt", "init", "out_dir"):
        if config.get(key):
            config[key] = str(Path(str(config[key])).expanduser())
    merged = OmegaConf.merge(OmegaConf.structured(schema), config)
    return cast(Settings, OmegaConf.to_object(merged))


def _resumed(saved: Config, chosen: Config, command: Command) -> Config:
    """What was given, or differs from the defaults, or an experiment that is left had set."""
    given, defaults = command.given, _leaves(_compose("train", Command()))
    keys = {key for key, value in _leaves(chosen).items() if value != defaults.get(key)}
    keys |= {key for key in _leaves(chosen) if key in given or key.partition(".")[0] in given}
    if "experiment" in given:
        keys |= _set_by_experiment(saved, defaults, command)
    config = OmegaConf.create({"trainer": {}} | saved | {"out_dir": None})
    for key in keys & _leaves(chosen).keys():
        OmegaConf.update(config, key, _leaves(chosen)[key], merge=False)
    return cast(Config, OmegaConf.to_container(config))


def _set_by_experiment(saved: Config, defaults: Config, command: Command) -> set[str]:
    """Checkpoints of format 1 do not name their experiment, so any that they match counts."""
    is_named, earlier = "experiment_name" in saved, _leaves(saved)
    shipped = (Path(path.name).stem for path in (files("epose.conf") / "experiment").iterdir())
    keys: set[str] = set()
    for name in filter(None, [saved["experiment_name"]] if is_named else shipped):
        alone = replace(command, overrides=[f"experiment={name}"], config_name=None)
        changes = {
            k: v for k, v in _leaves(_compose("train", alone)).items() if v != defaults.get(k)
        }
        learning = {key for key in changes if key.startswith(("model.", "policy."))}
        if is_named or (learning and all(earlier.get(key) == changes[key] for key in learning)):
            keys |= {key for key in changes if key in learning or earlier.get(key) == changes[key]}
    return keys


def _leaves(config: Config, prefix: str = "") -> Config:
    leaves: Config = {}
    for key, value in config.items():
        is_group = not prefix and key in _GROUPS
        leaves |= _leaves(value, f"{key}.") if is_group else {prefix + key: value}
    return leaves


def _compose(default_name: str, command: Command) -> Config:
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
    listed |= {"experiment", *_GROUPS} if "train" in listed else set()
    groups = {path.parent.name for folder in folders for path in folder.glob("*/*.yaml")}
    groups |= {"experiment", *_GROUPS} if default_name == "train" else set()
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
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (HydraException, OmegaConfBaseException, ValueError, yaml.YAMLError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        key = getattr(cause, "full_key", None)
        if isinstance(cause, KeyError | AttributeError):
            raise InputError(f"there is no setting {key}; --help lists them all") from None
        text = str(cause).split("Config search path")[0].split("    full_key")[0]
        raise InputError((f"{key}: " if key else "") + " ".join(text.split())) from None
