"""The settings of a run that starts afresh, from given weights, or where another stopped."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from epose.envs import env_named
from epose.errors import require
from epose.lit_models.config import chosen_config, train_settings
from epose.lit_models.run_settings import TrainSettings
from epose.policy.checkpoints import load_policy, read_checkpoint
from epose.policy.network import Policy
from epose.policy.policy_settings import PolicySettings
from epose.system.plugins import bare_name

_LIGHTNINGS_OWN = re.compile(
    r"lightning\.pytorch\.(callbacks|loggers|profilers|strategies)\.[A-Z]\w+"
)
_FIXED_ON_RESUMING = ("optimizer", "baseline", "temperature")


class Start(NamedTuple):
    settings: TrainSettings
    step: int = 0
    policy: Policy | None = None  # whose weights to take over


def start_of(overrides: Sequence[str], is_command: bool = False) -> Start:
    if path := chosen_config(overrides).get("ckpt"):
        return _resumed(str(path), overrides, is_command)
    settings = train_settings(overrides, None, is_command)
    return _from_weights(settings.init, settings) if settings.init else Start(settings)


def _from_weights(path: str, settings: TrainSettings) -> Start:
    policy, env = load_policy(path), env_named(settings.problem)
    default = train_settings([f"tuned_for={settings.tuned_for}"]).policy
    require(
        _bare(settings.policy) in (policy.settings, default, PolicySettings()),
        f"init={path} brings its own network; leave out the policy settings",
    )
    given, needed = policy.network_weights(), Policy(env, policy.settings).state_dict()
    require(
        policy.env.has_depot == env.has_depot
        and all(given[name].shape == needed[name].shape for name in given.keys() & needed.keys()),
        f"init={path} was trained on {policy.env.name}, and cannot start {env.name}",
    )
    return Start(replace(settings, policy=policy.settings), policy=policy)


def _resumed(path: str, overrides: Sequence[str], is_command: bool) -> Start:
    from epose.lit_models.learning_rules import rule_named  # --cfg job seldom needs Lightning

    checkpoint = read_checkpoint(path)
    require(
        "optimizer_states" in checkpoint,
        f"{path} holds weights only; resume from a last.ckpt, or use init=",
    )
    saved, step = checkpoint["config"], checkpoint["global_step"]
    settings = train_settings(overrides, saved, is_command)
    problem = env_named(settings.problem).name
    require(problem == saved["problem"], f"{path} was trained on {saved['problem']}, not {problem}")
    require(
        _bare(settings.policy) == PolicySettings(**saved["policy"])
        and rule_named(settings.model.rule).name == saved["model"]["rule"]
        and all(getattr(settings.model, key) == saved["model"][key] for key in _FIXED_ON_RESUMING),
        f"{path} cannot change its policy or model.rule, optimizer, baseline or temperature"
        " on resuming; start from its weights with init=",
    )
    _require_no_stored_code(path, settings, overrides)
    limits, seconds = settings.trainer, checkpoint["used"]["seconds"]
    require(
        step < (limits.max_steps or step + 1) and seconds < (limits.max_seconds or seconds + 1),
        f"{path} has used up its budget after {step} steps and {seconds:.0f} s; "
        f"trainer.max_steps={limits.max_steps or 'null'} and trainer.max_time="
        f"{limits.max_time or 'null'} count from the start of the run, so raise them",
    )
    return Start(settings, step)


def _bare(policy: PolicySettings) -> PolicySettings:
    """As a checkpoint's are read."""
    return replace(policy, encoder=bare_name(policy.encoder), decoder=bare_name(policy.decoder))


def _require_no_stored_code(path: str, settings: TrainSettings, overrides: Sequence[str]) -> None:
    """A `_target_` is called, so only the user may name one that is not Lightning's."""
    given = set(_targets(chosen_config(overrides).get("trainer")))
    for target in set(_targets(settings.trainer.extra)) - given:
        require(
            _LIGHTNINGS_OWN.fullmatch(target),
            f"{path} would call {target}, and checkpoints run no code; give that setting again",
        )


def _targets(config: Any) -> Iterator[str]:
    if isinstance(config, dict):
        yield from [str(config["_target_"])] if "_target_" in config else []
        config = list(config.values())
    for part in config if isinstance(config, list) else ():
        yield from _targets(part)
