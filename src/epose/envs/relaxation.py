"""Held and Karp's relaxation of a tour: spanning trees, under tolls that even out the degrees."""

from typing import NamedTuple

import torch
from torch import Tensor

from epose.envs.spanning_trees import spanning_trees, suits_host

_FIRST_STEP, _LAST_STEP = 0.5, 0.04  # by which a toll moves, in node spacings
_MOMENTUM = 0.3


class Relaxation(NamedTuple):
    tolls: Tensor  # (B, N) added to the length of each edge at a node
    edges: Tensor  # (B, rounds, N, 2) the ends of each round's edges

    def usage(self) -> Tensor:
        """The share of the rounds that used each edge, where later ones count more. (B, N, N)"""
        count, rounds, nodes, _ = self.edges.shape
        weights = torch.arange(1.0, rounds + 1, device=self.edges.device)
        weights = (weights / weights.sum()).repeat_interleave(nodes).expand(count, -1)
        table = weights.new_zeros(count, nodes * nodes)
        one, other = self.edges.flatten(1, 2).unbind(-1)
        for cells in (one * nodes + other, other * nodes + one):
            table.scatter_add_(1, cells, weights * (one != other))
        return table.view(count, nodes, nodes)


def relax(lengths: Tensor, spacing: Tensor, rounds: int) -> Relaxation:
    """Each round spans all nodes but 0, and joins that one by its two cheapest edges.

    Tolls then rise where more than two edges meet, and fall at dead ends. (B, N, N), (B, 1)
    """
    if not lengths.is_cpu and suits_host(lengths[:, 0]):  # one copy serves all the rounds
        found = relax(lengths.cpu(), spacing.cpu(), rounds)
        return Relaxation(*(part.to(lengths.device) for part in found))
    count, nodes, _ = lengths.shape
    everyone = torch.arange(nodes, device=lengths.device).expand(count, -1)
    others, ones = (everyone[:, None] > 0).float(), lengths.new_ones(count, 2 * nodes)
    tolls, push, edges = lengths.new_zeros(count, nodes), lengths.new_zeros(count, nodes), []
    for number in range(rounds if nodes > 2 else 0):
        parents = spanning_trees(lengths, tolls, others).parents[:, 0]
        ends = torch.stack([everyone, parents], dim=-1)
        # Node 0 and the root have no parent, which leaves room for the two further edges.
        ends[:, :2, 0] = 0
        ends[:, :2, 1] = 1 + (lengths[:, 0] + tolls)[:, 1:].topk(2, largest=False).indices
        edges.append(ends)
        excess = torch.full_like(tolls, -2).scatter_add_(1, ends.flatten(1), ones)
        push = excess.lerp_(push, _MOMENTUM)
        tolls += _FIRST_STEP * (_LAST_STEP / _FIRST_STEP) ** (number / rounds) * spacing * push
    return Relaxation(tolls, torch.stack(edges or [everyone.new_zeros(count, nodes, 2)], dim=1))
