"""Choosing between GPUs and CPU processes."""

from typing import Any

import torch

from epose.errors import require

ACCELERATORS = ("auto", "cpu", "cuda", "gpu")
JOBS_VARIABLE = "EPOSE_JOBS"  # in a sweep's job: how many share the machine


def uses_gpu(accelerator: str) -> bool:
    return bool(torch.cuda.device_count()) if accelerator == "auto" else accelerator != "cpu"


def choose_devices(wanted: str, devices: Any = 1) -> tuple[str, int | list[int]]:
    """'cuda' or 'cpu', and its devices. Asking for a missing GPU is an error, not a fallback."""
    gpus = torch.cuda.device_count()
    if not uses_gpu(wanted):
        return "cpu", 1 if devices in ("auto", -1) else device_count(devices)
    devices = max(1, gpus) if devices in ("auto", -1) else devices
    needed = devices if isinstance(devices, int) else max(devices) + 1
    require(
        needed <= gpus,
        f"{needed} GPU(s) asked for, but {gpus} found; use fewer devices or the cpu accelerator",
    )
    return "cuda", devices


def device_count(devices: int | list[int]) -> int:
    return devices if isinstance(devices, int) else len(devices)
