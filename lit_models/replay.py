"""Experience, and the buffer that replays it."""

import random
from collections import deque
from typing import Any, NamedTuple

import torch
from torch import Generator, Tensor

from epose.envs import Batch, Env


class Experience(NamedTuple):
    """Each instance once, with its walks. States are rebuilt from the actions when needed."""

    batch: Batch
    walks: Tensor  # (B, R, T + 1)
    log_probs: Tensor  # (B, R, T) under the policy that chose the actions
    searched: bool = False  # the walks come from the search engine, not from the policy

    def split(self, parts: int) -> list["Experience"]:
        pieces = self.batch.split(parts), self.walks.chunk(parts), self.log_probs.chunk(parts)
        return [Experience(b, w, p, self.searched) for b, w, p in zip(*pieces, strict=True)]

    def mirrored(self, env: Env, generator: Generator) -> "Experience":
        """The same walks on a random symmetric image of each instance."""
        symmetry = torch.randint(
            env.symmetries, (self.batch.size,), generator=generator, device=generator.device
        )
        return self._replace(batch=env.mirrored(self.batch, symmetry))


class ReplayBuffer:
    """The latest experience, up to `capacity` transitions, on the device where it was made."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.stored: deque[Experience] = deque()
        self.transitions = 0

    def add(self, experience: Experience) -> None:
        self.stored.append(experience)
        self.transitions += experience.log_probs.numel()
        while self.transitions > self.capacity and len(self.stored) > 1:
            self.transitions -= self.stored.popleft().log_probs.numel()

    def sample(self, count: int, seed: int) -> list[Experience]:
        return random.Random(seed).choices(self.stored, k=count)

    def state(self) -> list[dict[str, Any]]:
        """Plain containers of tensors, which `weights_only` loading accepts."""
        return [
            {
                "batch": vars(batch.map(_stored)),
                "walks": _stored(walks),
                "log_probs": _stored(log_probs),
                "searched": searched,
            }
            for batch, walks, log_probs, searched in self.stored
        ]

    def restore(self, state: list[dict[str, Any]], device: torch.device) -> None:
        self.stored.clear()
        self.transitions = 0
        for entry in state:
            walks, log_probs = entry["walks"].to(device), entry["log_probs"].to(device)
            batch = Batch(**entry["batch"]).to(device)
            self.add(Experience(batch, walks, log_probs, entry["searched"]))


def _stored(tensor: Tensor) -> Tensor:
    """A view would take all of its base into the file."""
    return tensor.cpu().clone()
