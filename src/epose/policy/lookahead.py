"""Greedy decoding of a single walk, several steps per pass through the network.

One state costs a CPU almost as much as ten, so the next steps are guessed and all scored together.
Only the network's own choices are kept: the guesses change the speed and not the walk.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from epose.envs import State
from epose.policy.network import Encoding, Policy

_GUESSES = 6


def greedy_states(policy: Policy, encoding: Encoding, state: State) -> Iterator[State]:
    """The states after `state`, whose B and S are 1, without end."""
    env, batch = policy.env, encoding.batch
    opinions: dict[int, Tensor] = {}  # by node: what the network made of leaving it, if asked
    while True:
        states, masks, nodes = [state], [env.mask(batch, state)], [int(state.current)]
        for _ in range(_GUESSES):
            liking = opinions.get(nodes[-1])
            if liking is None:
                liking = encoding.geometry.lengths[0, nodes[-1]].neg().exp_()
            guess = (liking * masks[-1]).argmax(-1)
            states.append(env.step(batch, states[-1], guess))
            masks.append(env.mask(batch, states[-1]))
            nodes.append(int(guess))
        logits = policy.logits(encoding, State.join(states), torch.cat(masks, dim=1))
        actions = logits.argmax(-1)
        opinions.update(zip(nodes, logits[0].softmax(-1).add_(1e-20), strict=True))

        chosen, agreed = actions[0].tolist(), 0
        while agreed < _GUESSES and chosen[agreed] == nodes[agreed + 1]:
            agreed += 1
        state = env.step(batch, states[agreed], actions[:, agreed, None])
        yield from [*states[1 : agreed + 1], state]
