"""Estimates of what is left of a walk, from which environments make the critic's figures."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from epose.envs.fields import Batch, State
from epose.envs.relaxation import relax
from epose.envs.spanning_trees import spanning_trees
from epose.envs.tensors import take_rows

# Tolls that are fitted more closely to the whole tour suit its remainders less well.
_TOLL_ROUNDS = 10


@dataclass
class Survey:
    """Some instances, with the tables that all their states share. Estimates are (B, S)."""

    batch: Batch
    lengths: Tensor  # (B, N, N)
    spacing: Tensor  # (B, 1) the mean distance from a node to its few nearest

    def way_home(self, state: State) -> Tensor:
        return self.lengths.flatten(1).gather(1, state.current * self.batch.nodes + state.anchor)

    def tree(self, state: State) -> Tensor:
        """The shortest network that links the current node, the pending ones and the anchor."""
        members = state.pending.scatter(2, torch.stack([state.current, state.anchor], -1), 1.0)
        return spanning_trees(self.lengths, torch.zeros_like(self.lengths[:, 0]), members).costs

    def path_parts(self, state: State) -> list[Tensor]:
        """They add up to a lower bound on a path through the pending nodes to the anchor.

        The parts are a tree of those nodes and a link to it from either end, net of the tolls.
        """
        tolls, pending = self._tolls[:, None], state.pending
        tree = spanning_trees(self.lengths, self._tolls, pending).costs
        barred = torch.where(pending > 0, tolls, torch.inf)
        links = (take_rows(self.lengths, end).add_(barred) for end in (state.current, state.anchor))
        parts = [link.amin(-1).nan_to_num_(posinf=0) for link in links]
        return [tree - 2 * (pending * tolls).sum(-1), *parts]

    def rings(self, loads: Tensor) -> tuple[Tensor, Tensor]:
        """For `loads` (B, S, N) in vehicles: the load beyond each node's distance from node 0.

        With it comes the width (B, 1, N) of the ring that this load must cross, outermost first.
        """
        radii, order = self.lengths[:, None, 0].sort(descending=True)
        widths = -radii.diff(append=radii[..., -1:])
        return loads.gather(2, order.expand_as(loads)).cumsum_(-1), widths

    @cached_property
    def _tolls(self) -> Tensor:
        return relax(self.lengths, self.spacing, _TOLL_ROUNDS).tolls
