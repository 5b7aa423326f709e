"""Bringing checkpoints of format 1 up to date."""

from typing import Any

import torch

FORMAT = 2


def upgrade(checkpoint: dict[str, Any]) -> None:
    """In place, as Lightning's hooks need it."""
    if checkpoint["format"] == 1:
        checkpoint["state_dict"] = {_moved(name): w for name, w in checkpoint["state_dict"].items()}
        if "optimizer_states" in checkpoint:
            _upgrade_training_state(checkpoint)
        checkpoint["format"] = FORMAT


def _moved(name: str) -> str:
    """The decoder's weights lay directly in the policy."""
    owner, _, rest = name.partition(".")
    is_decoders = owner in ("policy", "champion") and not rest.startswith("encoder.")
    return f"{owner}.decoder.{rest}" if is_decoders else name


def _upgrade_training_state(checkpoint: dict[str, Any]) -> None:
    config = checkpoint["config"]
    names = ["coords"] if config["problem"] == "tsp" else ["coords", "demand", "capacity"]
    for entry in (entry for of_rank in checkpoint.get("replay", ()) for entry in of_rank):
        *fields, entry["walks"], entry["log_probs"] = entry.pop("tensors")
        entry["batch"] = dict(zip(names, fields, strict=False))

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
