"""Each of `Geometry.kernels`, summed over the pending nodes around each choice.

Shapes: pending (B, S, N) and choices (K, B, S) give sums (C, K, B, S).
"""

import numpy as np
import torch
from torch import Tensor

from epose.envs.tensors import take_columns
from epose.jit import announcing_compilation, summing_kernel
from epose.policy.geometry import Geometry


def pending_sums(geometry: Geometry, pending: Tensor, choices: Tensor) -> Tensor:
    if geometry.keeps_kernels and pending.is_cpu:
        return _from_the_table(geometry, pending, choices)
    if geometry.keeps_kernels and pending.shape[1] * len(choices) >= pending.shape[2]:
        return _around_every_node(geometry, pending, choices)
    return _from_copied_rows(geometry, pending, choices)


def warm_up() -> None:
    """Compile or load the kernel now, so that no budget or timing pays for that."""
    ones = np.ones((1, 1, 1), np.float32)
    with announcing_compilation("the policy's sums"):
        _chosen_row_products(ones[None], ones, np.zeros((1, 1, 1), np.int64))


def _from_the_table(geometry: Geometry, pending: Tensor, choices: Tensor) -> Tensor:
    """Torch has no product of chosen rows that leaves them where they are.

    A multistart at 300 nodes is 1.8 times as fast as with torch's own operations.
    """
    arrays = (tensor.contiguous().numpy() for tensor in (geometry.kernels, pending, choices))
    return torch.from_numpy(_chosen_row_products(*arrays))


def _around_every_node(geometry: Geometry, pending: Tensor, choices: Tensor) -> Tensor:
    """For many states on a GPU, where copied rows would take K times the memory."""
    sums = pending @ geometry.kernels.flatten(1, 2).mT
    return take_columns(sums.view(*pending.shape, -1).permute(3, 0, 1, 2), choices)


def _from_copied_rows(geometry: Geometry, pending: Tensor, choices: Tensor) -> Tensor:
    """The plain way, which needs no table."""
    count, states, nodes = pending.shape
    rows = geometry.kernel_rows(choices.permute(1, 2, 0).flatten(1))
    sums = pending[:, :, None] @ rows.view(count, states, -1, nodes).mT
    return sums.view(count, states, len(choices), -1).permute(3, 2, 0, 1).contiguous()


@summing_kernel
def _chosen_row_products(
    kernels: np.ndarray, pending: np.ndarray, choices: np.ndarray
) -> np.ndarray:
    sums = np.empty((kernels.shape[2], *choices.shape), pending.dtype)
    for instance in range(pending.shape[0]):
        for state in range(pending.shape[1]):
            for choice in range(len(choices)):
                around = choices[choice, instance, state]
                for channel in range(len(sums)):
                    total = pending.dtype.type(0)
                    for node in range(pending.shape[2]):
                        weight = kernels[instance, around, channel, node]
                        total += weight * pending[instance, state, node]
                    sums[channel, choice, instance, state] = total
    return sums
