"""Composing settings from conf/ and command-line overrides."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from epose.errors import InputError, require
from epose.lit_models.settings import EvaluationSettings, TrainSettings

Settings = TypeVar("Settings")

_PATH_KEYS = ("ckpt", "init", "out_dir", "data.file")


def train_settings(overrides: Sequence[str] = (), saved: dict | None = None) -> TrainSettings:
    """The defaults under `overrides`. The `saved` config of a resumed run replaces the defaults."""
    with _plain_errors():
        config = _compose("train", overrides)
        given = {override.partition("=")[0].lstrip("+") for override in overrides}
        if saved is not None:
            chosen, defaults = _leaves(config), _leaves(_compose("train", ()))
            config = OmegaConf.create(saved | {"out_dir": None})
            for key, value in chosen.items():  # a group such as experiment= counts where it differs
                if key in given or value != defaults.get(key):
                    OmegaConf.update(config, key, value)
        # A step budget on its own is not cut short by the default time budget.
        if saved is None and "trainer.max_time" not in given and config.trainer.max_steps:
            config.trainer.max_time = None
        return typed(TrainSettings, config)


def evaluation_settings(overrides: Sequence[str]) -> EvaluationSettings:
    with _plain_errors():
        return typed(EvaluationSettings, _compose("test", overrides))


def typed(schema: type[Settings], config: Any) -> Settings:
    return cast(
        Settings, OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(schema), config))
    )


def _leaves(config: DictConfig, prefix: str = "") -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for key, value in config.items():
        name = f"{prefix}{key!s}"
        leaves |= _leaves(value, f"{name}.") if isinstance(value, DictConfig) else {name: value}
    return leaves


def _compose(name: str, overrides: Sequence[str]) -> DictConfig:
    # The caller may be a Hydra application itself, and Hydra allows only one at a time.
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_module("epose.conf", version_base="1.3"):
            return compose(name, [_quoted(override) for override in overrides])
    finally:
        GlobalHydra.instance().hydra = callers


def _quoted(override: str) -> str:
    """Paths may hold spaces, commas and '=', which Hydra's grammar would trip over."""
    key, separator, value = override.partition("=")
    require(separator, f"{override!r} is not a setting; write KEY=VALUE, or see --help")
    require(not key.startswith("hydra"), f"{key} has no effect here; use out_dir, or epose sweep")
    if key not in _PATH_KEYS or value == "null" or value[:1] in "'\"":
        return override
    return f"{key}={QuotedString(value, Quote.single).with_quotes()}"


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        key = getattr(cause, "full_key", None)
        if isinstance(cause, KeyError | AttributeError):
            raise InputError(f"there is no setting {key}; --help lists them all") from None
        text = str(cause).split("Config search path")[0].split("    full_key")[0]
        raise InputError((f"{key}: " if key else "") + " ".join(text.split())) from None
