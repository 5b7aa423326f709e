"""Small tensor operations that environments and the network share."""

import torch
from torch import Tensor


def take_rows(table: Tensor, index: Tensor) -> Tensor:
    """`table[b, index[b, s]]`, by whole rows. (B, M, ...), (B, S) -> (B, S, ...)"""
    count, rows = table.shape[:2]
    if count == 1:
        return table.index_select(1, index[0])
    offsets = torch.arange(0, count * rows, rows, device=index.device)
    flat = (index + offsets[:, None]).flatten()
    return table.flatten(0, 1).index_select(0, flat).unflatten(0, index.shape)


def take_columns(table: Tensor, index: Tensor) -> Tensor:
    """`table[..., b, s, index[k, b, s]]`. (..., B, S or 1, N), (K, B, S) -> (..., K, B, S)"""
    leading = table.shape[:-3]
    columns = table.movedim(-1, -3).expand(*leading, -1, *index.shape[1:])
    return columns.gather(-3, index.expand(*leading, *index.shape))


def fading(distances: Tensor, scale: float) -> Tensor:
    """exp(-distance / scale). The floor keeps slow denormal numbers out."""
    return (distances * (-1 / scale)).clamp_(min=-30).exp_()
