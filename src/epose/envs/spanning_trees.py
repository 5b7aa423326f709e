"""Minimum spanning trees of some of an instance's nodes, by Prim's algorithm."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from epose.envs.tensors import take_rows
from epose.jit import kernel

# Trees times nodes. With fewer, the host is done before a GPU has launched its steps.
_DEVICE_FROM_CELLS = 80_000


class Trees(NamedTuple):
    parents: Tensor  # (B, S, N); the root, which is the first member, and outsiders are their own
    costs: Tensor  # (B, S)


def spanning_trees(lengths: Tensor, tolls: Tensor, members: Tensor) -> Trees:
    """Of `members` (B, S, N). An edge costs its length (B, N, N) and both ends' tolls (B, N)."""
    if not members.is_cpu and members.numel() >= _DEVICE_FROM_CELLS:
        return _side_by_side(lengths, tolls, members)
    arrays = (part.float().contiguous().cpu().numpy() for part in (lengths, tolls, members))
    return Trees(*(torch.from_numpy(part).to(members.device) for part in _one_by_one(*arrays)))


def _side_by_side(lengths: Tensor, tolls: Tensor, members: Tensor) -> Trees:
    """All trees grow together, which suits a GPU."""
    costs, outside = lengths + tolls[:, None] + tolls[..., None], members > 0
    parents = torch.arange(members.shape[-1], device=members.device).expand(members.shape)
    nearest, latest = torch.full_like(members, torch.inf), members.argmax(-1, keepdim=True)
    for _ in range(members.shape[-1] - 1):
        outside.scatter_(2, latest, False)
        offers = take_rows(costs, latest[..., 0])
        is_nearer = outside & (offers < nearest)
        nearest = torch.where(is_nearer, offers, nearest)
        parents = torch.where(is_nearer, latest, parents)
        latest = torch.where(outside, nearest, torch.inf).argmin(-1, keepdim=True)
    return Trees(parents, nearest.nan_to_num(posinf=0).sum(-1))


@kernel
def _one_by_one(
    lengths: np.ndarray, tolls: np.ndarray, members: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    instances, states, nodes = members.shape
    parents, costs = np.empty(members.shape, np.int64), np.empty((instances, states), np.float32)
    # The nodes outside the tree, each with its toll, and its cheapest link and that link's end.
    outside, partner = np.empty(nodes, np.uint32), np.empty(nodes, np.uint32)
    toll, link = np.empty(nodes, np.float32), np.empty(nodes, np.float32)
    for instance in range(instances):
        for state in range(states):
            count, place, total = 0, 0, 0.0
            for node in range(nodes):
                parents[instance, state, node] = outside[count] = partner[count] = node
                toll[count], link[count] = tolls[instance, node], np.inf
                count += members[instance, state, node] > 0
            for left in range(count - 1, 0, -1):
                latest, latest_toll, least = outside[place], toll[place], np.float32(np.inf)
                outside[place], partner[place] = outside[left], partner[left]
                toll[place], link[place], place = toll[left], link[left], 0
                for other in range(left):
                    offer = lengths[instance, latest, outside[other]] + toll[other] + latest_toll
                    if offer < link[other]:
                        link[other], partner[other] = offer, latest
                    if link[other] < least:
                        least, place = link[other], other
                parents[instance, state, outside[place]] = partner[place]
                total += least
            costs[instance, state] = total
    return parents, costs
