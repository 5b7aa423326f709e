"""Bringing checkpoints of format 1 up to date."""

from typing import Any

import torch

from epose.envs import ENVS
from epose.errors import require_choice
from epose.policy.cost_to_go import CostToGo

FORMAT = 2
_OLD_Q_PARAMETERS = 4


def upgrade(checkpoint: dict[str, Any]) -> None:
    """In place, as Lightning's hooks need it."""
    if checkpoint["format"] == 1:
        checkpoint["state_dict"] = {_moved(name): w for name, w in checkpoint["state_dict"].items()}
        _replace_twin_q(checkpoint)
        if "optimizer_states" in checkpoint:
            _upgrade_training_state(checkpoint)
        checkpoint["format"] = FORMAT


def _moved(name: str) -> str:
    """The decoder's weights lay directly in the policy."""
    owner, _, rest = name.partition(".")
    is_decoders = owner in ("policy", "champion") and not rest.startswith("encoder.")
    return f"{owner}.decoder.{rest}" if is_decoders else name


def _replace_twin_q(checkpoint: dict[str, Any]) -> None:
    """The old one's weights mean nothing to the new one, which is fitted in its first step."""
    problem = checkpoint["config"]["problem"]
    require_choice("the checkpoint's problem", problem, tuple(ENVS))
    weights, blank = checkpoint["state_dict"], CostToGo(ENVS[problem])
    owners = {name.partition(".")[0] for name in weights}
    for name in [name for name in weights if name.startswith(("q.", "target_q."))]:
        del weights[name]
    for owner in owners & {"policy", "champion"}:
        weights |= blank.state_dict(prefix=f"{owner}.cost_to_go.")
    if "q" in owners:
        twins, count = blank.weights.shape
        weights["q.weights"] = torch.zeros(twins, count)
        weights["q.moments"] = torch.zeros(twins, count, count + 1, dtype=torch.float64)
        for optimizer in checkpoint.get("optimizer_states", ()):
            critics = optimizer["param_groups"][2]["params"]
            for _ in range(_OLD_Q_PARAMETERS):
                optimizer["state"].pop(critics.pop(0), None)


def _upgrade_training_state(checkpoint: dict[str, Any]) -> None:
    config = checkpoint["config"]
    config["model"]["rate_steps"] = None  # its rate followed the budget alone
    names = ["coords"] if config["problem"] == "tsp" else ["coords", "demand", "capacity"]
    for entry in (entry for of_rank in checkpoint.get("replay", ()) for entry in of_rank):
        *fields, entry["walks"], entry["log_probs"] = entry.pop("tensors")
        entry["batch"] = dict(zip(names, fields, strict=False))
        entry["advantages"] = torch.zeros_like(entry["log_probs"])

    callbacks = checkpoint["callbacks"]
    old = callbacks.pop("Supervisor")
    checkpoint["used"] = {"seconds": old["seconds"], "instances": old["instances"]}
    size, count = old["best_on"]
    # Below 20 customers, the standard capacity has changed since.
    is_same_set = config["problem"] == "tsp" or size >= 20
    callbacks["BestCheckpoint"] = {
        "score": torch.tensor(old["best_length"]),
        "validation_set": f"{count} uniform instances of size {size}" if is_same_set else "",
    }
