"""Choosing between GPUs and CPU processes."""

import torch

from epose.errors import require


def choose_accelerator(wanted: str, devices: int = 1) -> str:
    """'cuda' or 'cpu'. Asking for more GPUs than there are is an error, not a fallback."""
    gpus = torch.cuda.device_count()
    if wanted == "cpu" or (wanted == "auto" and not gpus):
        return "cpu"
    require(
        devices <= gpus,
        f"{devices} GPU(s) asked for, but {gpus} found; use fewer devices or the cpu accelerator",
    )
    return "cuda"
