"""Opening checkpoints. Nothing in them is ever run as code."""

from pathlib import Path
from typing import Any

import torch

from epose.envs import ENVS, Env, env_named
from epose.errors import InputError, require
from epose.policy.migration import FORMAT, upgrade
from epose.policy.network import Policy
from epose.policy.policy_settings import PolicySettings
from epose.system.files import check_readable, replacing
from epose.system.plugins import bare_name

_PREFIX = "policy."
_CLASS_NAMES = ("", "problem"), ("model", "rule"), ("policy", "encoder"), ("policy", "decoder")


def checkpoint_path(name: str | Path) -> Path:
    """`pretrained/tsp` and its like name the weights inside the package."""
    shipped = {f"pretrained/{problem}" for problem in ENVS}
    if str(name) in shipped:
        return Path(__file__).parents[1] / f"{name}.ckpt"
    return Path(name).expanduser()


def read_checkpoint(name: str | Path, problem: str | Env | None = None) -> dict[str, Any]:
    """Its content, in the current format. It must be for `problem`, if that is given."""
    path = checkpoint_path(name)
    is_unshipped = str(name).removeprefix("pretrained/") in ENVS and path.is_absolute()
    require(path.exists() or not is_unshipped, f"epose has no weights {name}; train your own")
    check_readable(path)
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # damaged archives and pickles fail in too many ways to list
        raise InputError(f"{path} is truncated, damaged or not an epose checkpoint") from None
    require(
        isinstance(checkpoint, dict)
        and {"format", "config", "state_dict"} <= checkpoint.keys()
        and "problem" in checkpoint["config"],
        f"{path} is not an epose checkpoint",
    )
    require(
        checkpoint["format"] in range(1, FORMAT + 1),
        f"{path} has format {checkpoint['format']}, and this epose reads {FORMAT}; upgrade epose",
    )
    upgrade(checkpoint)
    config = checkpoint["config"]
    # Only a user's own settings may say what to import.
    for part, key in _CLASS_NAMES:
        settings = config.get(part, {}) if part else config
        if key in settings:
            settings[key] = bare_name(settings[key])
    config.pop("imports", None)
    if problem is not None:
        trained_on, wanted = config["problem"], env_named(problem)
        is_same = trained_on in (wanted.name, type(wanted).__name__)
        require(is_same, f"{name} was trained on {trained_on}, not {wanted.name}")
    return checkpoint


def load_policy(
    checkpoint: str | Path | dict[str, Any], problem: str | Env | None = None
) -> Policy:
    """The policy in a checkpoint. `problem` is needed only for an environment of your own."""
    if not isinstance(checkpoint, dict):
        checkpoint = read_checkpoint(checkpoint, problem)
    config = checkpoint["config"]
    policy = Policy(env_named(problem or config["problem"]), PolicySettings(**config["policy"]))
    weights = _policy_weights(checkpoint)
    require(
        all(weight.isfinite().all() for weight in weights.values()),
        "the checkpoint's weights are not finite; its training diverged",
    )
    try:
        policy.load_state_dict({name.removeprefix(_PREFIX): w for name, w in weights.items()})
    except RuntimeError as error:
        raise InputError(f"the checkpoint does not fit its network any more: {error}") from None
    return policy.eval()


def export_policy(checkpoint: dict[str, Any], path: Path, provenance: dict[str, Any]) -> None:
    """Save the policy alone, with its network in half precision."""
    weights = {
        name: weight.half() if weight.is_floating_point() and "cost_to_go" not in name else weight
        for name, weight in _policy_weights(checkpoint).items()
    }
    config = checkpoint["config"] | {"out_dir": None, "ckpt": None}
    with replacing(path) as scratch, scratch.open("wb") as file:
        torch.save({"format": FORMAT, "config": config, "state_dict": weights, **provenance}, file)


def _policy_weights(checkpoint: dict[str, Any]) -> dict[str, torch.Tensor]:
    return {name: w for name, w in checkpoint["state_dict"].items() if name.startswith(_PREFIX)}
