"""Experience, and the buffer that replays it."""

import random
from collections import deque
from typing import Any, NamedTuple

import torch
from torch import Generator, Tensor

from epose.envs import Batch, Env, State
from epose.errors import require

_MOST_STATE_BYTES = 2**31  # a state grows with its nodes, which the capacity does not count
_SAVED = ("walks", "log_probs", "advantages")


class Experience(NamedTuple):
    """Each instance once, with its walks."""

    batch: Batch
    walks: Tensor  # (B, R, T + 1)
    log_probs: Tensor  # (B, R, T) under the policy that chose the actions
    states: State  # before each action, walk by walk: S = R T
    advantages: Tensor  # (B, R, T) by the twin Q, or 0 where it has not judged them
    searched: bool = False  # the walks come from the search engine, not from the policy

    def split(self, parts: int) -> list["Experience"]:
        step = -(-self.batch.size // parts)
        return [self._rows(slice(start, start + step)) for start in range(0, self.batch.size, step)]

    def _rows(self, rows: slice) -> "Experience":
        return Experience(
            self.batch.select(rows),
            self.walks[rows],
            self.log_probs[rows],
            self.states.map(lambda field: field[rows]),
            self.advantages[rows],
            self.searched,
        )

    def mirrored(self, env: Env, generator: Generator) -> "Experience":
        """The same walks on a random symmetric image of each instance."""
        symmetry = torch.randint(
            env.symmetries, (self.batch.size,), generator=generator, device=generator.device
        )
        return self._replace(batch=env.mirrored(self.batch, symmetry))


class ReplayBuffer:
    """The latest experience, up to `capacity` transitions or 2 GB, on the device that made it."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.stored: deque[Experience] = deque()
        self.transitions = 0

    def add(self, experience: Experience) -> None:
        self.stored.append(experience)
        self.transitions += experience.log_probs.numel()
        state_bytes = sum(field[0, 0].nbytes for field in experience.states)
        most = min(self.capacity, _MOST_STATE_BYTES // state_bytes)
        while self.transitions > most and len(self.stored) > 1:
            self.transitions -= self.stored.popleft().log_probs.numel()

    def sample(self, count: int, seed: int) -> list[Experience]:
        return random.Random(seed).choices(self.stored, k=count)

    def state(self) -> list[dict[str, Any]]:
        """Plain containers of tensors, as `weights_only` loading wants. The states are left out."""
        return [
            {"batch": vars(part.batch.map(_stored)), "searched": part.searched}
            | {name: _stored(getattr(part, name)) for name in _SAVED}
            for part in self.stored
        ]

    def restore(self, state: list[dict[str, Any]], env: Env, device: torch.device) -> None:
        self.stored.clear()
        self.transitions = 0
        for entry in state:
            walks, log_probs, advantages = (entry[name].to(device) for name in _SAVED)
            batch = Batch(**entry["batch"]).to(device)
            states = env.states_along(batch, walks)
            self.add(Experience(batch, walks, log_probs, states, advantages, entry["searched"]))


def require_mirror_proof_states(env: Env) -> None:
    """Stored states are replayed on an instance's images, so they must not depend on the image."""
    symmetries = torch.arange(env.symmetries)
    batch = env.example.batch()
    images = env.mirrored(batch.select(0 * symmetries), symmetries)
    start = env.reset(images, env.default_first(batch).expand(images.size, 1))
    state = env.step(images, start, env.mask(images, start)[:1].argmax(-1).expand(images.size, 1))
    for name, field in vars(state.map(Tensor.double)).items():
        require(
            field.allclose(field[:1], atol=1e-4),
            f"the state's {name} changes when an instance is mirrored; "
            "set model.replay_symmetries=false",
        )


def _stored(tensor: Tensor) -> Tensor:
    """A view would take all of its base into the file."""
    return tensor.cpu().clone()
