"""Minimum spanning trees of some of an instance's nodes, by Prim's algorithm."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from epose.envs.tensors import take_rows
from epose.jit import kernel, signed

# Trees times nodes. With fewer, the host should be done before a GPU has launched its steps.
_DEVICE_FROM_CELLS = 300_000
_NO_LINK = np.int32(2**31 - 1)


class Trees(NamedTuple):
    parents: Tensor  # (B, S, N); the root, which is the first member, and outsiders are their own
    costs: Tensor  # (B, S)


def suits_host(members: Tensor) -> bool:
    return members.is_cpu or members.numel() < _DEVICE_FROM_CELLS


def spanning_trees(lengths: Tensor, tolls: Tensor, members: Tensor) -> Trees:
    """Of `members` (B, S, N). An edge costs its length (B, N, N) and both ends' tolls (B, N)."""
    if not suits_host(members):
        return _side_by_side(lengths, tolls, members)
    arrays = (part.float().contiguous().cpu().numpy() for part in (lengths, tolls, members))
    return Trees(*(torch.from_numpy(part).to(members.device) for part in _one_by_one(*arrays)))


def _side_by_side(lengths: Tensor, tolls: Tensor, members: Tensor) -> Trees:
    """All trees grow together, which suits a GPU."""
    costs, outside = lengths + tolls[:, None] + tolls[..., None], members > 0
    # Small integers, since the time goes into moving these tensors through memory.
    parents = torch.arange(members.shape[-1], device=members.device).short().expand(members.shape)
    nearest, latest = torch.full_like(members, torch.inf), members.argmax(-1, keepdim=True)
    for _ in range(members.shape[-1] - 1):
        outside.scatter_(2, latest, False)
        offers = take_rows(costs, latest[..., 0])
        is_nearer = outside & (offers < nearest)
        nearest = torch.where(is_nearer, offers, nearest)
        parents = torch.where(is_nearer, latest.short(), parents)
        latest = torch.where(outside, nearest, torch.inf).argmin(-1, keepdim=True)
    return Trees(parents.long(), nearest.nan_to_num(posinf=0).sum(-1))


@kernel
def _one_by_one(
    lengths: np.ndarray, tolls: np.ndarray, members: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A link is one integer: its cost in the high bits, and a node in the low ones.

    A step is then one pass of vector instructions, which makes a beam 1.5 times as fast.
    """
    instances, states, nodes = members.shape
    parents, costs = np.empty(members.shape, np.int64), np.empty((instances, states), np.float32)
    low_bits = np.int32(2 ** int(np.log2(nodes) + 1) - 1)
    high_bits, numbers = np.int32(~low_bits), np.arange(nodes).astype(np.int32)
    # Each node's cheapest link into the tree, and `_NO_LINK` for those that may not join it.
    links, barred = np.empty(nodes, np.int32), np.empty(nodes, np.int32)
    for instance in range(instances):
        toll = tolls[instance] - tolls[instance].min()  # the same trees, with no cost below 0
        # No edge is longer than the way through node 0.
        scale = np.float32(2**30 / (2 * lengths[instance, 0].max() + 2 * toll.max() + 1e-9))
        for state in range(states):
            count, latest, total = 0, 0, 0.0
            for node in range(nodes - 1, -1, -1):
                is_member = members[instance, state, node] > 0
                parents[instance, state, node] = node
                links[node], barred[node] = _NO_LINK, 0 if is_member else _NO_LINK
                count, latest = count + is_member, node if is_member else latest
            for _ in range(count - 1):
                barred[latest] = _NO_LINK
                row, own_toll, least = lengths[instance, latest], toll[latest], _NO_LINK
                own_number = numbers[latest]
                for node in range(nodes):
                    cost = np.int32((row[node] + toll[node] + own_toll) * scale)
                    offer = np.int32(cost & high_bits | own_number)
                    links[node] = link = np.int32(min(links[node], offer) | barred[node])
                    least = min(least, np.int32(link & high_bits | numbers[node]))
                latest = signed(least & low_bits)
                parent = min(links[latest] & low_bits, nodes - 1)  # in range even with NaN lengths
                parents[instance, state, latest] = parent
                both_tolls = tolls[instance, parent] + tolls[instance, latest]
                total += lengths[instance, parent, latest] + both_tolls
            costs[instance, state] = total
    return parents, costs
