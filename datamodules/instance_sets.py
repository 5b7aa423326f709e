"""A fixed set of instances of any sizes, with their names and reference costs."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from epose.datamodules.standard import shipped_references, standard_set
from epose.envs import Arrays, Batch, Env
from epose.errors import require_choice
from epose.policy.decoding import decode
from epose.policy.network import Policy
from epose.problem.instance import NodeInstance
from epose.problem.options import MAX_POLICY_NODES, require_within


@dataclass
class Group:
    """Instances of one size, in their own units."""

    arrays: Arrays
    names: list[str]
    references: np.ndarray  # (B,) NaN where there is none
    source: NodeInstance | None = None  # the file's only instance, which has ids and a metric

    @classmethod
    def of(cls, arrays: Arrays, label: str, references: Any = np.nan, first: int = 0) -> "Group":
        names = [f"{label}#{first + row}" for row in range(arrays.size)]
        return cls(arrays, names, np.full(arrays.size, references, float))

    def select(self, rows: np.ndarray) -> "Group":
        names = [self.names[row] for row in rows]
        return Group(self.arrays.select(rows), names, self.references[rows], self.source)

    def walks(self, policy: Policy, strategy: str, **settings: Any) -> Tensor:
        """The policy's best, on the CPU. (B, T + 1)"""
        batch = policy.env.in_unit_square(self.arrays).batch().to(policy.device)
        return decode(policy, batch, strategy, **settings)[0].cpu()

    def costs(self, env: Env, walks: Tensor) -> np.ndarray:
        """In full precision, and with the distances that the file defines. (B,)"""
        batch = self.arrays.batch(torch.float64)
        if self.source is not None:
            batch = _measured_as(self.source)(**vars(batch))
        return env.costs(batch, walks[:, None])[:, 0].numpy()


def depot_first(instance: NodeInstance) -> np.ndarray:
    """The position in the file of each of the environment's nodes."""
    return np.append(instance.depot, np.delete(np.arange(instance.size), instance.depot))


def _measured_as(instance: NodeInstance) -> type[Batch]:
    class MeasuredBatch(Batch):
        def legs(self, walks: Tensor) -> Tensor:
            nodes = depot_first(instance)[walks.numpy()]
            return torch.tensor(instance.distances(nodes[..., :-1], nodes[..., 1:])).double()

    return MeasuredBatch


@dataclass
class InstanceSet:
    label: str
    groups: list[Group]
    reference_source: str = ""
    notes: list[str] = field(default_factory=list)  # what was understood, and what was left out

    @classmethod
    def standard(
        cls, env: Env, size: int, count: int, split: str, distribution: str | None = None
    ) -> "InstanceSet":
        require_within(size, MAX_POLICY_NODES, "nodes")
        usual = env.distributions[0]
        require_choice("data.distribution", distribution or usual, env.distributions)
        references, solver = shipped_references(env.name, size, count, split)
        if distribution not in (None, usual):
            references[:], solver = np.nan, ""
        label = f"{env.name}{size} {distribution or usual} {split}"
        group = Group.of(standard_set(env, size, count, split, distribution), split, references)
        return cls(label, [group], solver)

    @property
    def count(self) -> int:
        return sum(group.arrays.size for group in self.groups)

    @property
    def references(self) -> np.ndarray:
        return np.concatenate([np.empty(0), *(group.references for group in self.groups)])

    @property
    def fingerprint(self) -> str:
        """Equal for sets whose costs can be compared instance by instance."""
        digest = hashlib.sha256()
        for group in self.groups:
            digest.update((group.source.convention if group.source else "").encode())
            for name, array in sorted(vars(group.arrays).items()):
                if name != "load_scale":
                    digest.update(array.astype(np.float32).tobytes())
        return digest.hexdigest()[:16]

    def to(self, *_: Any, **__: Any) -> "InstanceSet":
        """Keeps Lightning from searching it for tensors: `walks` moves what it needs."""
        return self

    def select(self, rows: slice | np.ndarray) -> "InstanceSet":
        """Some of the instances, in their old order."""
        is_chosen = np.zeros(self.count, bool)
        is_chosen[rows] = True
        parts = np.split(is_chosen, np.cumsum([group.arrays.size for group in self.groups]))
        pairs = zip(self.groups, parts, strict=False)
        return replace(self, groups=[g.select(np.flatnonzero(p)) for g, p in pairs if p.any()])
