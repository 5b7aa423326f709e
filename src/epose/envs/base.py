"""What every environment provides.

Shapes throughout: B instances of N nodes, R rollouts of T steps, S states per instance.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor


class Batch(NamedTuple):
    coords: Tensor  # (B, N, 2)
    demand: Tensor  # (B, N) whole units
    capacity: Tensor  # (B,) whole units

    @classmethod
    def of(cls, arrays: Iterable[np.ndarray]) -> "Batch":
        coords, demand, capacity = map(torch.tensor, arrays)
        return cls(coords.float(), demand, capacity)

    @property
    def size(self) -> int:
        return len(self.coords)

    @property
    def nodes(self) -> int:
        return self.coords.shape[1]

    def select(self, rows: slice | Tensor) -> "Batch":
        return Batch(*(tensor[rows] for tensor in self))

    def split(self, parts: int) -> list["Batch"]:
        return [Batch(*part) for part in zip(*(t.chunk(parts) for t in self), strict=True)]

    def to(self, device: torch.device | str) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))

    def mirrored(self, symmetry: Tensor) -> "Batch":
        """Each instance under one of the square's eight symmetries, numbered 0 to 7. (B,)"""
        swap, flip_x, flip_y = ((symmetry[:, None] & bit) > 0 for bit in (1, 2, 4))
        coords = torch.where(swap[..., None], self.coords.flip(-1), self.coords)
        flips = torch.stack([flip_x, flip_y], dim=-1)
        return self._replace(coords=torch.where(flips, 1 - coords, coords))

    def legs(self, walks: Tensor) -> Tensor:
        """Lengths between consecutive nodes. (B, R, T + 1) -> (B, R, T)"""
        points = take_rows(self.coords, walks.flatten(1)).view(*walks.shape, 2)
        offsets = points.diff(dim=2)
        return torch.hypot(offsets[..., 0], offsets[..., 1])


class State(NamedTuple):
    current: Tensor  # (B, S)
    anchor: Tensor  # (B, S) where the walk must end: its first node, or the depot
    pending: Tensor  # (B, S, N) 1.0 where a node still needs a visit
    room: Tensor | None = None  # (B, S) units left on the vehicle
    owed: Tensor | None = None  # (B, S, N) units still to deliver

    @classmethod
    def join(cls, states: Sequence["State"]) -> "State":
        """All of `states`, interleaved along S."""
        return cls._make(
            None if field[0] is None else torch.stack(field, dim=2).flatten(1, 2)
            for field in zip(*states, strict=True)
        )

    def select(self, chosen: Tensor) -> "State":
        """The states with these positions along S. (B, K)"""
        fields: list[Any] = [None if field is None else take_rows(field, chosen) for field in self]
        return State(*fields)


def fit_unit_square(coords: np.ndarray) -> np.ndarray:
    """Shift and scale (..., N, 2) points into the unit square, keeping their aspect ratio."""
    shifted = coords - coords.min(axis=-2, keepdims=True)
    extent = shifted.max(axis=(-2, -1), keepdims=True)
    return shifted / np.where(extent > 0, extent, 1)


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


class Env(ABC):
    """A stateless set of rules. A walk is its first node followed by its actions."""

    name: str
    has_depot: bool
    node_feature_count: int
    choice_feature_count: int  # of `choice_features` and `load_kernels` together
    has_dynamic_feature = False

    @abstractmethod
    def default_first(self, batch: Batch) -> Tensor:
        """Where a single rollout starts. (B,)"""

    @abstractmethod
    def reset(self, batch: Batch, first: Tensor) -> State:
        """The state after visiting `first`. (B, R)"""

    @abstractmethod
    def step(self, batch: Batch, state: State, action: Tensor) -> State: ...

    @abstractmethod
    def mask(self, batch: Batch, state: State) -> Tensor:
        """1.0 for each feasible action. Finished walks keep exactly one. (B, S, N)"""

    @abstractmethod
    def node_features(self, batch: Batch) -> Tensor:
        """(B, N, node_feature_count)"""

    @abstractmethod
    def context_width(self, embedding_width: int) -> int: ...

    @abstractmethod
    def contexts(self, embeddings: Tensor) -> Tensor:
        """All that a query may know besides the current node. (B, N, D) -> (B, M, width)"""

    @abstractmethod
    def context_index(self, batch: Batch, state: State) -> Tensor:
        """Which of the `contexts` holds in each state. (B, S)"""

    def choice_features(self, batch: Batch, state: State, choices: Tensor) -> list[Tensor]:
        """Features of some candidate actions. (K, B, S) -> a list of (F, K or 1, B, S)"""
        return []

    def load_kernels(
        self, batch: Batch, nodes: Tensor, distances: Tensor, radii: Tensor
    ) -> list[Tensor]:
        """What each pending node adds to further features of `nodes` (B, M). Each is (B, M, N).

        `distances` (B, M, N) are from these nodes, and `radii` (B, N) from node 0.
        """
        return []

    def dynamic_feature(self, batch: Batch, state: State) -> Tensor | None:
        """One number per node that changes along the walk. (B, S, N)"""
        return None

    def amounts(self, batch: Batch, walks: Tensor) -> Tensor | None:
        """Units delivered at each node of the walks, where that is not the whole demand."""
        return None

    def start_nodes(self, batch: Batch) -> Tensor:
        """Every node that a walk can be made to start with. (n,)"""
        return torch.arange(int(self.has_depot), batch.nodes, device=batch.coords.device)

    def states_along(self, batch: Batch, walks: Tensor) -> State:
        """The state before each action, rollout by rollout. (B, R, T + 1) -> S = R T"""
        states = [self.reset(batch, walks[..., 0])]
        for action in walks[..., 1:-1].unbind(-1):
            states.append(self.step(batch, states[-1], action))
        return State.join(states)

    def rewards(self, batch: Batch, walks: Tensor) -> Tensor:
        """Minus each action's edge; the last one pays for the closing edge too. (B, R, T)"""
        anchor = self.reset(batch, walks[..., 0]).anchor
        legs = batch.legs(torch.cat([walks, anchor[..., None]], dim=-1))
        legs[..., -2] += legs[..., -1]
        return -legs[..., :-1]

    def lengths(self, batch: Batch, walks: Tensor) -> Tensor:
        """(B, R, T + 1) -> (B, R)"""
        anchor = self.reset(batch, walks[..., 0]).anchor[..., None]
        return batch.legs(torch.cat([anchor, walks, anchor], dim=-1)).sum(-1)
