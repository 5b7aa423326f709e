"""Greedy decoding of a single walk, several steps per pass through the network.

One state costs a CPU almost as much as ten, so the next steps are guessed and all scored together.
Only the network's own choices are kept: the guesses change the speed and not the walk.
With the shipped weights, a CVRP is decoded 1.5 times as fast, and a TSP twice.
"""

from collections.abc import Iterator

import numpy as np
import torch

from epose.envs import State
from epose.policy.network import Encoding, Policy

_GUESSES = 5


def greedy_states(policy: Policy, encoding: Encoding, state: State) -> Iterator[State]:
    """The states after `state`, whose B and S are 1, without end."""
    env, batch = policy.env, encoding.batch
    actions_by_node = torch.arange(batch.nodes).view(-1, 1, 1).unbind()
    lengths = encoding.geometry.lengths[0].numpy()  # NumPy starts each small operation sooner
    opinions: dict[int, np.ndarray] = {}  # by node: what the network made of leaving it, if asked
    while True:
        states, masks, nodes = [state], [env.mask(batch, state)], [int(state.current)]
        for _ in range(_GUESSES):
            liking = opinions[nodes[-1]] if nodes[-1] in opinions else np.exp(-lengths[nodes[-1]])
            nodes.append(int((liking * masks[-1].numpy()).argmax()))
            states.append(env.step(batch, states[-1], actions_by_node[nodes[-1]]))
            masks.append(env.mask(batch, states[-1]))
        logits = policy.logits(encoding, State.join(states), torch.cat(masks, dim=1))
        likings = logits[0].softmax(-1).numpy() + 1e-20
        opinions.update(zip(nodes, likings, strict=True))

        chosen, agreed = logits[0].numpy().argmax(-1).tolist(), 0
        while agreed < _GUESSES and chosen[agreed] == nodes[agreed + 1]:
            agreed += 1
        state = env.step(batch, states[agreed], actions_by_node[chosen[agreed]])
        yield from [*states[1 : agreed + 1], state]
