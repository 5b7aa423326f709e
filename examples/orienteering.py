"""Orienteering: collect the most prizes on one round trip of limited length.

python src/train.py problem=examples/orienteering.py:Orienteering data.size=20 out_dir=runs/op
python src/test.py problem=examples/orienteering.py:Orienteering ckpt=runs/op/checkpoints/best.ckpt

Shapes: B instances of N nodes, with S states or R walks each, and K candidate nodes per state.
"""

import numpy as np
import torch

from epose import InvalidSolution
from epose.envs import Arrays, Env
from epose.envs.tensors import fading, take_columns


class Orienteering(Env):
    distributions = ("uniform",)
    length_fields = ("max_length",)  # rescaled with the coordinates of a user's instances

    def generate(self, random, size, count, distribution):
        """Node 0 is the depot. Each field's first axis is the instance."""
        prize = random.uniform(0.01, 1, (count, size + 1))
        prize[:, 0] = 0
        return Arrays(
            coords=random.random((count, size + 1, 2)),
            prize=prize,
            max_length=np.full(count, np.interp(size, [20, 50, 100], [2, 3, 4])),
        )

    def start(self, batch, anchor):
        """Every state has `current`, `anchor` and `pending`. This adds the length that is left."""
        left = batch.max_length[:, None].expand(anchor.shape)
        return super().start(batch, anchor).replace(left=left)

    def step(self, batch, state, action):
        driven = batch.legs(torch.stack([state.current, action], dim=-1))[..., 0]
        state = state.visit(action, left=state.left - driven)
        # A walk is done when nothing is pending, so coming home gives up all other nodes.
        return state.replace(pending=state.pending * (action != 0)[..., None])

    def mask(self, batch, state):
        """A node is allowed if the way there and home still fits. So is going home. (B, S, N)"""
        there_and_home = batch.lengths_from(state.current) + batch.lengths_from(state.anchor)
        fits = there_and_home < state.left[..., None] - 1e-5  # a margin for float32
        mask = state.pending * fits
        mask[..., 0] = mask.amax(-1) == 0  # going home any sooner can only lose prizes
        return mask

    def leg_costs(self, batch, tours):
        """The objective is minimised, so a move costs minus the prize that it reaches."""
        reached = tours[..., 1:]
        return -batch.prize.gather(1, reached.flatten(1)).view_as(reached)

    def check(self, one, walk):
        """`epose test` calls this for each solution. It shares nothing with `step` and `mask`."""
        visited = walk[walk != 0]
        if len(set(visited)) < len(visited):
            raise InvalidSolution("a node is visited twice")
        tour = one.coords[[0, *walk, 0]]
        length = np.linalg.norm(np.diff(tour, axis=0), axis=1).sum()
        if length > one.max_length:
            raise InvalidSolution(f"the trip is {length:g} long, above {one.max_length:g}")

    # The rest is optional: it tells the network what matters.

    def node_features(self, batch):
        """For the encoder. (B, N, F)"""
        return torch.cat([4 * batch.coords - 2, 4 * batch.prize[..., None] - 2], dim=-1)

    def state_features(self, batch, state):
        """For the decoder. (B, S, F)"""
        return state.left[..., None] - 1

    def choice_features(self, batch, state, choices):
        """For the local network, which compares the K nearest allowed nodes. (F, K, B, S)"""
        prize = take_columns(batch.prize[:, None], choices)
        there_and_home = batch.lengths_from(state.current) + batch.lengths_from(state.anchor)
        spare = state.left - take_columns(there_and_home, choices)
        return [torch.stack([4 * prize - 2, spare - 1])]

    def pending_kernels(self, batch, nodes, distances, radii):
        """Summed over the pending nodes, this is the prize that lies around each choice."""
        return [fading(distances, 2.0) * batch.prize[:, None]]
