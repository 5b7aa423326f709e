"""From the words of a command, and the config of any run that it resumes, to typed settings."""

from collections.abc import Sequence
from dataclasses import fields, replace
from importlib.resources import files
from pathlib import Path
from typing import TypeVar, cast

from omegaconf import OmegaConf

from epose.lit_models.command_line import Command, parse_command
from epose.lit_models.composing import GROUPS, Config, composed, plain_errors
from epose.lit_models.device_defaults import OPEN_KEYS, fitted_to_device
from epose.lit_models.devices import uses_gpu
from epose.lit_models.run_settings import EvaluationSettings, TrainerSettings, TrainSettings
from epose.system.plugins import import_source

Settings = TypeVar("Settings")

_TRAINER_ALIASES = ("accelerator", "devices")


def train_settings(
    words: Sequence[str] = (), saved: Config | None = None, is_command: bool = False
) -> TrainSettings:
    """The defaults under the overrides. The `saved` config of a resumed run replaces them."""
    command = parse_command(words)
    command.overrides = [
        f"trainer.{word}" if word.partition("=")[0] in _TRAINER_ALIASES else word
        for word in command.overrides
    ]
    with plain_errors():
        config, given = composed("train", command), command.given
        if saved is None and config.get("tuned_for") == "auto":
            config = _tuned(config, command)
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
        if "trainer.devices" in given:
            config["ranks_were_chosen"] = False
        left_open = [(g, name) for g, name in OPEN_KEYS if config.get(g, {}).get(name, 0) is None]
        for group, name in left_open:
            del config[group][name]
        settings = _typed(TrainSettings, config)
        return fitted_to_device(settings, [name for _, name in left_open], is_command)


def evaluation_settings(words: Sequence[str]) -> EvaluationSettings:
    with plain_errors():
        return _typed(EvaluationSettings, composed("test", parse_command(words)))


def chosen_config(words: Sequence[str], program: str = "train") -> Config:
    """As the user's own words make it, unchecked."""
    with plain_errors():
        return composed(program, parse_command(words))


def _tuned(config: Config, command: Command) -> Config:
    if not uses_gpu(config["trainer"].get("accelerator", "auto")):
        return config | {"tuned_for": "cpu"}
    return composed("train", replace(command, overrides=[*command.overrides, "tuned_for=gpu"]))


def _typed(schema: type[Settings], config: Config) -> Settings:
    imports = config.get("imports") or []
    config["imports"] = [imports] if isinstance(imports, str) else imports
    for source in config["imports"]:
        import_source(source)
    for key in ("ckpt", "init", "out_dir"):
        if config.get(key):
            config[key] = str(Path(str(config[key])).expanduser())
    typed = OmegaConf.structured(schema)
    with plain_errors(list(_leaves(cast(Config, OmegaConf.to_container(typed))))):
        return cast(Settings, OmegaConf.to_object(OmegaConf.merge(typed, config)))


def _resumed(saved: Config, chosen: Config, command: Command) -> Config:
    """What was given, or differs from the defaults, or an experiment that is left had set."""
    given, defaults = command.given, _leaves(composed("train", Command()))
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
            k: v for k, v in _leaves(composed("train", alone)).items() if v != defaults.get(k)
        }
        learning = {key for key in changes if key.startswith(("model.", "policy."))}
        if is_named or (learning and all(earlier.get(key) == changes[key] for key in learning)):
            keys |= {key for key in changes if key in learning or earlier.get(key) == changes[key]}
    return keys


def _leaves(config: Config, prefix: str = "") -> Config:
    leaves: Config = {}
    for key, value in config.items():
        is_group = not prefix and key in GROUPS
        leaves |= _leaves(value, f"{key}.") if is_group else {prefix + key: value}
    return leaves
