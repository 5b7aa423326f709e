"""The settings of a run that starts afresh, from given weights, or where another stopped."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

from epose.envs import ENVS
from epose.errors import require
from epose.lit_models.config import train_settings
from epose.lit_models.settings import TrainSettings
from epose.policy.checkpoints import load_policy, read_checkpoint
from epose.policy.network import Policy


class Start(NamedTuple):
    settings: TrainSettings
    step: int = 0
    policy: Policy | None = None  # whose weights to take over


def start_of(overrides: Sequence[str]) -> Start:
    resuming = [override for override in overrides if override.startswith("ckpt=")]
    if resuming and (path := train_settings(resuming).ckpt):
        return _resumed(path, overrides)
    settings = train_settings(overrides)
    return _from_weights(settings.init, settings) if settings.init else Start(settings)


def _from_weights(path: str, settings: TrainSettings) -> Start:
    policy = load_policy(read_checkpoint(path))
    require(
        policy.env.has_depot == ENVS[settings.problem].has_depot,
        f"init={path} was trained on {policy.env.name}, and cannot start {settings.problem}",
    )
    require(
        settings.policy in (policy.settings, train_settings().policy),
        f"init={path} brings its own network; leave out the policy settings",
    )
    return Start(replace(settings, policy=policy.settings), policy=policy)


def _resumed(path: str, overrides: Sequence[str]) -> Start:
    checkpoint = read_checkpoint(path)
    require(
        "optimizer_states" in checkpoint,
        f"{path} holds weights only; resume from a last.ckpt, or use init=",
    )
    saved, step = checkpoint["config"], checkpoint["global_step"]
    settings = train_settings(overrides, saved)
    require(
        settings.problem == saved["problem"],
        f"{path} was trained on {saved['problem']}, not {settings.problem}",
    )
    require(
        asdict(settings.policy) == saved["policy"]
        and all(
            getattr(settings.model, key) == saved["model"][key]
            for key in ("rule", "optimizer", "baseline", "temperature")
        ),
        f"{path} cannot change its policy or model.rule, optimizer, baseline or temperature"
        " on resuming",
    )
    limits, seconds = settings.trainer, checkpoint["callbacks"]["Supervisor"]["seconds"]
    require(
        step < (limits.max_steps or step + 1) and seconds < (limits.max_seconds or seconds + 1),
        f"{path} has used up its budget after {step} steps and {seconds:.0f} s; "
        "raise trainer.max_steps or trainer.max_time, which count from the start of the run",
    )
    return Start(settings, step)
