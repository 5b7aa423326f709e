"""Tables of an instance's geometry, computed on first use and shared by the network's parts."""

from functools import cached_property

import torch
from torch import Tensor

from epose.envs import Batch, Env, Survey
from epose.envs.relaxation import Relaxation, relax
from epose.envs.tensors import fading, take_rows

_NEAR_SCALE, _WIDE_SCALE = 0.6, 2.0
_SPACING_NEIGHBOURS = 3
SURROUNDING_RANKS = (1, 2, 3, 6, 12)
_KERNEL_TABLE_UP_TO = 1200  # nodes
_SINGLE_KERNEL_TABLE_UP_TO = 5001  # for one instance on a CPU: 700 MB
_BLOCK_PAIRS = 100_000  # keeps a CPU's work on the table in its cache


class Geometry:
    """Distances here are in units of each instance's node spacing, so they carry across sizes."""

    def __init__(self, batch: Batch, env: Env, relaxation_rounds: int = 0) -> None:
        self.batch, self.env, self.relaxation_rounds = batch, env, relaxation_rounds
        is_single = batch.size == 1 and batch.coords.is_cpu
        most_nodes = _SINGLE_KERNEL_TABLE_UP_TO if is_single else _KERNEL_TABLE_UP_TO
        self.keeps_kernels = batch.nodes <= most_nodes

    @cached_property
    def lengths(self) -> Tensor:
        return self.batch.lengths_from(self._everyone)  # (B, N, N)

    @cached_property
    def _everyone(self) -> Tensor:
        nodes = torch.arange(self.batch.nodes, device=self.batch.coords.device)
        return nodes.expand(self.batch.size, -1)

    @cached_property
    def _nearness(self) -> Tensor:
        return self.env.nearness(self.batch, self.lengths)

    @cached_property
    def choice_order(self) -> Tensor:
        """Nodes from near to far, after the depot if there is one. (B, N, N)"""
        return self._by_length if self._nearness is self.lengths else self._order(self._nearness)

    @cached_property
    def _by_length(self) -> Tensor:
        return self._order(self.lengths)

    def _order(self, keys: Tensor) -> Tensor:
        if self.env.has_depot:
            keys = keys.clone()
            keys[..., 0] = -1
        if keys.is_cpu:  # NumPy's vectorised sort is several times faster than torch's
            return torch.from_numpy(keys.numpy().argsort(-1))
        return keys.argsort(-1)

    @cached_property
    def _nearest(self) -> Tensor:
        """The distances to the neighbours of each of the `SURROUNDING_RANKS`."""
        # Two more make room for the node itself, and for a depot that may be far.
        near = self.lengths.gather(2, self._by_length[..., : SURROUNDING_RANKS[-1] + 2])
        near = near.sort().values if self.env.has_depot else near
        return torch.stack([near[..., min(r, self.batch.nodes - 1)] for r in SURROUNDING_RANKS], -1)

    @cached_property
    def spacing(self) -> Tensor:
        """The mean distance from a node to its few nearest. (B, 1, 1)"""
        return self._nearest[..., :_SPACING_NEIGHBOURS].mean((1, 2), keepdim=True).clamp(min=1e-4)

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.batch, self.lengths, self.spacing[:, 0])

    @cached_property
    def relaxation(self) -> Relaxation:
        return relax(self.lengths, self.spacing[:, 0], self.relaxation_rounds)

    @cached_property
    def usage(self) -> Tensor:
        return self.relaxation.usage()  # (B, N, N)

    @cached_property
    def surroundings(self) -> Tensor:
        """How crowded each node is. (B, N, len(SURROUNDING_RANKS))"""
        return (self._nearest / self.spacing + 0.3).log()

    @cached_property
    def log_distances(self) -> Tensor:
        return (self.lengths / self.spacing).add_(0.3).log_()  # (B, N, N)

    @cached_property
    def log_nearness(self) -> Tensor:
        if self._nearness is self.lengths:
            return self.log_distances
        return (self._nearness / self.spacing).add_(0.3).log_()

    @cached_property
    def points(self) -> Tensor:
        """Rows of (x, y, 1), so that one product with a mask gives a sum and a count. (B, N, 3)"""
        scaled = self.batch.coords / self.spacing
        return torch.cat([scaled, torch.ones_like(scaled[..., :1])], dim=-1)

    @cached_property
    def kernels(self) -> Tensor:
        """What each node adds to C sums around each other node. (B, N, C, N)

        The sums are nearness at two scales, the offset weighted by nearness, and the environment's.
        """
        everyone = self._everyone
        step = max(1, _BLOCK_PAIRS // everyone.numel())
        if step >= self.batch.nodes or not everyone.is_cpu:
            return self._kernels_around(everyone)
        row = self._kernels_around(everyone[:, :1])
        table = row.new_empty(*everyone.shape, *row.shape[2:])
        for block, nodes in zip(table.split(step, 1), everyone.split(step, 1), strict=True):
            block.copy_(self._kernels_around(nodes))
        return table

    def kernel_rows(self, nodes: Tensor) -> Tensor:
        """Some rows of `kernels`, without the table where that is large. (B, M) -> (B, M, C, N)"""
        return take_rows(self.kernels, nodes) if self.keeps_kernels else self._kernels_around(nodes)

    def _kernels_around(self, nodes: Tensor) -> Tensor:
        distances = take_rows(self.lengths, nodes).div_(self.spacing)
        distances.scatter_(2, nodes[..., None], 1e9)  # a node does not count itself
        wide = fading(distances, _WIDE_SCALE)
        kernels = [fading(distances, _NEAR_SCALE), wide]
        for axis in self.points.mT[:, :2].contiguous().unbind(1):
            kernels.append((axis[:, None] - axis.gather(1, nodes)[..., None]).mul_(wide))
        radii = self.lengths[:, 0] / self.spacing[:, 0]
        kernels += self.env.pending_kernels(self.batch, nodes, distances, radii)
        if self.relaxation_rounds:
            kernels.append(take_rows(self.usage, nodes))
        return torch.stack(kernels, dim=2)
