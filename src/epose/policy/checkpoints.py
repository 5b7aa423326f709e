"""Opening checkpoints. Nothing in them is ever run as code."""

from pathlib import Path
from typing import Any

import torch

from epose.envs import ENVS
from epose.errors import InputError, require
from epose.policy.network import Policy
from epose.policy.settings import PolicySettings
from epose.system.files import check_readable, replacing

FORMAT = 1
_PREFIX = "policy."


def checkpoint_path(name: str | Path) -> Path:
    """`pretrained/tsp` and its like name the weights inside the package."""
    shipped = {f"pretrained/{problem}" for problem in ENVS}
    return Path(__file__).parents[1] / f"{name}.ckpt" if str(name) in shipped else Path(name)


def read_checkpoint(name: str | Path, problem: str | None = None) -> dict[str, Any]:
    path = checkpoint_path(name)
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
        checkpoint["format"] == FORMAT,
        f"{path} has format {checkpoint['format']}, and this epose reads {FORMAT}; upgrade epose",
    )
    trained_on = checkpoint["config"]["problem"]
    require(problem in (None, trained_on), f"{name} was trained on {trained_on}, not {problem}")
    return checkpoint


def load_policy(checkpoint: dict[str, Any]) -> Policy:
    config = checkpoint["config"]
    policy = Policy(ENVS[config["problem"]], PolicySettings(**config["policy"]))
    weights = _policy_weights(checkpoint)
    require(
        all(weight.isfinite().all() for weight in weights.values()),
        "the checkpoint's weights are not finite; its training diverged",
    )
    policy.load_state_dict({name.removeprefix(_PREFIX): w for name, w in weights.items()})
    return policy.eval()


def export_policy(checkpoint: dict[str, Any], path: Path, provenance: dict[str, Any]) -> None:
    """Save the policy alone, in half precision."""
    weights = {
        name: weight.half() if weight.is_floating_point() else weight
        for name, weight in _policy_weights(checkpoint).items()
    }
    config = checkpoint["config"] | {"out_dir": None, "ckpt": None}
    with replacing(path) as scratch, scratch.open("wb") as file:
        torch.save({"format": FORMAT, "config": config, "state_dict": weights, **provenance}, file)


def _policy_weights(checkpoint: dict[str, Any]) -> dict[str, torch.Tensor]:
    return {name: w for name, w in checkpoint["state_dict"].items() if name.startswith(_PREFIX)}
