"""Instances and states, as named fields of any dtype.

Shapes throughout: B instances of N nodes, R rollouts of T steps, S states per instance.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from epose.envs.tensors import take_rows
from epose.envs.whole_loads import whole_loads


class Fields(SimpleNamespace):
    def __iter__(self) -> Iterator[Any]:
        return iter(vars(self).values())

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed or added."""
        return type(self)(**vars(self) | changes)

    def map(self, function: Callable[[Any], Any]) -> Self:
        return type(self)(**{name: function(field) for name, field in vars(self).items()})


class _Instances(Fields):
    """Every field's first axis is B. Where there is a depot, it is node 0."""

    coords: Any  # (B, N, 2)

    @property
    def size(self) -> int:
        return len(self.coords)

    @property
    def nodes(self) -> int:
        return self.coords.shape[-2]

    def select(self, rows: Any) -> Self:
        return self.map(lambda field: field[rows])


class Arrays(_Instances):
    """Instances in NumPy, with all their digits and in any units."""

    coords: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Arrays"]) -> "Arrays":
        names = vars(parts[0])
        return cls(**{name: np.concatenate([vars(p)[name] for p in parts]) for name in names})

    def batch(self, dtype: torch.dtype = torch.float32) -> "Batch":
        tensors = Batch(**vars(self)).map(lambda array: torch.tensor(np.ascontiguousarray(array)))
        return tensors.map(lambda field: field.to(dtype) if field.is_floating_point() else field)


class Batch(_Instances):
    """Instances as tensors. The network expects them in the unit square."""

    coords: Tensor

    @classmethod
    def of(cls, arrays: Arrays | Iterable[np.ndarray]) -> "Batch":
        """From `Arrays` or from (coords, demand, capacity), with loads made whole units."""
        if not isinstance(arrays, Arrays):
            coords, demand, capacity = map(np.asarray, arrays)
            arrays = Arrays(coords=coords.astype(float), demand=demand, capacity=capacity)
        if {"demand", "capacity"} <= vars(arrays).keys():
            demand, capacity, _ = whole_loads(arrays.demand, arrays.capacity)
            arrays = arrays.replace(demand=demand, capacity=capacity)
        return arrays.batch()

    def arrays(self) -> Arrays:
        return Arrays(**vars(self)).map(lambda field: field.cpu().numpy())

    def split(self, parts: int) -> list["Batch"]:
        step = -(-self.size // parts)
        return [self.select(slice(start, start + step)) for start in range(0, self.size, step)]

    def to(self, device: torch.device | str) -> "Batch":
        return self.map(lambda field: field.to(device))

    def mirrored(self, symmetry: Tensor) -> "Batch":
        """Each instance under one of the square's eight symmetries, numbered 0 to 7. (B,)"""
        swap, flip_x, flip_y = ((symmetry[:, None] & bit) > 0 for bit in (1, 2, 4))
        coords = torch.where(swap[..., None], self.coords.flip(-1), self.coords)
        flips = torch.stack([flip_x, flip_y], dim=-1)
        return self.replace(coords=torch.where(flips, 1 - coords, coords))

    def legs(self, walks: Tensor) -> Tensor:
        """Lengths between consecutive nodes. (B, R, T + 1) -> (B, R, T)"""
        points = take_rows(self.coords, walks.flatten(1)).view(*walks.shape, 2)
        offsets = points.diff(dim=2)
        return torch.hypot(offsets[..., 0], offsets[..., 1])

    def lengths_from(self, nodes: Tensor) -> Tensor:
        """The distance from each of `nodes` to every node. (B, S) -> (B, S, N)"""
        x, y = (axis.contiguous() for axis in self.coords.unbind(-1))
        dx, dy = (axis.gather(1, nodes)[..., None] - axis[:, None] for axis in (x, y))
        # torch.cdist's fast mode is neither symmetric nor zero on the diagonal.
        return dx.mul_(dx).addcmul_(dy, dy).sqrt_()


class State(Fields):
    """Where walks stand. Every field's first two axes are (B, S)."""

    current: Tensor  # (B, S)
    anchor: Tensor  # (B, S) where the walk must end: its first node, or the depot
    pending: Tensor  # (B, S, N) 1.0 where a node may still need a visit

    @classmethod
    def join(cls, states: Sequence["State"]) -> "State":
        """All of `states`, interleaved along S."""
        columns = {name: [vars(state)[name] for state in states] for name in vars(states[0])}
        return cls(**columns).map(lambda column: torch.stack(column, dim=2).flatten(1, 2))

    def select(self, chosen: Tensor) -> "State":
        """The states with these positions along S. (B, K)"""
        return self.map(lambda field: take_rows(field, chosen))

    def visit(self, action: Tensor, **changes: Tensor) -> "State":
        """The state at `action` (B, S), which is no longer pending."""
        pending = self.pending.scatter(2, action[..., None], 0.0)
        return self.replace(current=action, pending=pending, **changes)
