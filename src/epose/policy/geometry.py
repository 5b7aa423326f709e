"""Tables of an instance's geometry, computed on first use and shared by the network's parts."""

from functools import cached_property

import torch
from torch import Tensor

from epose.envs import Batch

DENSITY_SCALES = (0.6, 2.0)
_SPACING_NEIGHBOURS = 3


class Geometry:
    """Distances here are in units of each instance's node spacing, so they carry across sizes."""

    def __init__(self, batch: Batch, has_depot: bool) -> None:
        self.batch, self.has_depot = batch, has_depot

    @cached_property
    def lengths(self) -> Tensor:
        # torch.cdist's fast mode is neither symmetric nor zero on the diagonal.
        x, y = (axis.contiguous() for axis in self.batch.coords.unbind(-1))
        dx, dy = x[:, :, None] - x[:, None], y[:, :, None] - y[:, None]
        return dx.mul_(dx).addcmul_(dy, dy).sqrt_()  # (B, N, N)

    @cached_property
    def _by_distance(self) -> Tensor:
        """Each node's order of nearness to all nodes, itself included. (B, N, N)"""
        if self.lengths.is_cpu:  # NumPy's vectorised sort is several times faster than torch's
            return torch.from_numpy(self.lengths.numpy().argsort(-1))
        return self.lengths.argsort(-1)

    @cached_property
    def _nearest(self) -> Tensor:
        ranks = torch.arange(1, _SPACING_NEIGHBOURS + 1).clamp(max=self.batch.nodes - 1)
        return self.lengths.gather(2, self._by_distance[..., ranks])

    @cached_property
    def spacing(self) -> Tensor:
        """The mean distance from a node to its few nearest. (B, 1, 1)"""
        return self._nearest.mean((1, 2), keepdim=True).clamp(min=1e-4)

    @cached_property
    def distances(self) -> Tensor:
        return self.lengths / self.spacing  # (B, N, N)

    @cached_property
    def log_distances(self) -> Tensor:
        return (self.distances + 0.3).log_()  # (B, N, N)

    @cached_property
    def points(self) -> Tensor:
        """Rows of (x, y, 1), so that one product with a mask gives a sum and a count. (B, N, 3)"""
        scaled = self.batch.coords / self.spacing
        return torch.cat([scaled, torch.ones_like(scaled[..., :1])], dim=-1)

    @cached_property
    def choice_order(self) -> Tensor:
        """Nodes from near to far, after the depot if there is one. (B, N, N)"""
        order = self._by_distance
        if not self.has_depot:
            return order
        ranks = torch.arange(self.batch.nodes, device=order.device)
        up_to_depot = ranks <= order.argmin(-1, keepdim=True)
        moved = torch.where(up_to_depot, order.roll(1, -1), order)
        moved[..., 0] = 0
        return moved

    @cached_property
    def closeness(self) -> Tensor:
        """Kernels that weigh each other node by its nearness, at each scale. (B, N, scales, N)"""
        kernels = torch.stack([self.distances * (-1 / scale) for scale in DENSITY_SCALES], dim=2)
        kernels.clamp_(min=-30).exp_()  # the clamp keeps slow denormal numbers out
        kernels.diagonal(dim1=1, dim2=3).zero_()
        return kernels

    @cached_property
    def surroundings(self) -> Tensor:
        """How crowded each node is. (B, N, surrounding_count())"""
        crowding = self.closeness.sum(-1).add(0.05).log()
        return torch.cat([(self._nearest / self.spacing + 0.3).log(), crowding], dim=-1)

    @staticmethod
    def surrounding_count() -> int:
        return _SPACING_NEIGHBOURS + len(DENSITY_SCALES)
