"""The settings of a run that starts afresh, from given weights, or where another stopped."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from epose.envs import ENVS
from epose.errors import require
from epose.lit_models.config import train_settings
from epose.lit_models.settings import TrainSettings
from epose.policy.checkpoints import load_policy, read_checkpoint


def settings_and_first_step(overrides: Sequence[str]) -> tuple[TrainSettings, int]:
    if path := train_settings([o for o in overrides if o.startswith("ckpt=")]).ckpt:
        return _resumed(path, overrides)
    settings = train_settings(overrides)
    return _with_network_of(settings.init, settings) if settings.init else settings, 0


def _with_network_of(path: str, settings: TrainSettings) -> TrainSettings:
    policy = load_policy(read_checkpoint(path))
    require(
        policy.env.has_depot == ENVS[settings.problem].has_depot,
        f"init={path} was trained on {policy.env.name}, and cannot start {settings.problem}",
    )
    require(
        settings.policy in (policy.settings, train_settings().policy),
        f"init={path} brings its own network; leave out the policy settings",
    )
    return replace(settings, policy=policy.settings)


def _resumed(path: str, overrides: Sequence[str]) -> tuple[TrainSettings, int]:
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
    return settings, step
