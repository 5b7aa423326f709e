"""Beam search: the most promising walks go on side by side, and those that meet are merged."""

from collections.abc import Callable

import torch
from torch import Tensor

from epose.envs import Batch
from epose.envs.tensors import take_rows
from epose.policy.cost_to_go import remaining_figures
from epose.policy.merging import state_keys
from epose.policy.network import Policy
from epose.policy.rollout import require_ending, spread_starts

_CANDIDATES_PER_WALK = 3  # merging and the critic thin them out before the beam is filled
_CRITIC_UP_TO = 1001  # nodes; the time for its trees grows with their cube


@torch.inference_mode()
def beam_walks(
    policy: Policy,
    batch: Batch,
    width: int,
    critic_weight: float,
    is_late: Callable[[], bool] = bool,
) -> Tensor:
    """The last beam of each instance. (B, W, T + 1)

    Walks are ranked by their log-probability less `critic_weight` times their expected cost, which
    is measured in the critic's own typical error. Once `is_late`, only each start's best goes on.
    """
    env, encoding = policy.env, policy.encode(batch)
    geometry, critic = encoding.geometry, policy.cost_to_go
    price = critic_weight * float(critic.precision) if batch.nodes <= _CRITIC_UP_TO else 0
    # Tours that begin alike tend to strand the same nodes, so several starts share the width.
    first = spread_starts(env, batch, round(width**0.5 / 2))
    starts = first.shape[1]
    width //= starts
    state, scores = env.reset(batch, first), batch.coords.new_zeros(first.shape)
    tours = torch.stack([state.anchor, first], dim=-1)
    while count := env.fewest_steps_left(batch, state):
        require_ending(env, batch, tours.shape[-1] - 1)
        for _ in range(count):
            width = 1 if is_late() else width
            mask = env.mask(batch, state)
            log_probs = policy.logits(encoding, state, mask).log_softmax(-1)
            successors = (scores[..., None] + log_probs).masked_fill_(mask == 0, -torch.inf)
            scores, chosen = _best(successors.flatten(1), starts, _CANDIDATES_PER_WALK * width)
            parents, actions = chosen // batch.nodes, chosen % batch.nodes
            state = env.step(batch, state.select(parents), actions)
            tours = torch.cat([take_rows(tours, parents), actions[..., None]], dim=-1)

            costs = env.leg_costs(batch, tours).sum(-1).masked_fill_(scores.isinf(), torch.inf)
            ranks = scores = _merged(state_keys(state), costs, scores)
            if price and width > 1:
                expected = costs + critic(remaining_figures(geometry, state))
                ranks = scores - price * expected / geometry.survey.spacing
            ranks, kept = _best(ranks, starts, width)
            scores = scores.gather(1, kept).masked_fill_(ranks.isinf(), -torch.inf)
            state, tours = state.select(kept), take_rows(tours, kept)
    return tours[..., 1:]


def _best(scores: Tensor, groups: int, count: int) -> tuple[Tensor, Tensor]:
    """The highest scores (B, S) of each of some equal groups, and their positions along S.

    An empty place repeats its group's first.
    """
    size = scores.shape[1] // groups
    best, positions = scores.unflatten(1, (groups, size)).topk(min(count, size))
    positions = torch.where(best.isinf(), positions[..., :1], positions)
    positions += size * torch.arange(groups, device=scores.device)[:, None]
    return best.flatten(1), positions.flatten(1)


def _merged(keys: Tensor, costs: Tensor, scores: Tensor) -> Tensor:
    """Of the walks in one state, the cheapest takes the best score and the rest drop out. (B, S)"""
    order = costs.argsort(dim=1, stable=True)
    sorted_keys, by_key = keys.gather(1, order).sort(dim=1, stable=True)
    order = order.gather(1, by_key)
    is_first = sorted_keys.diff(dim=1, prepend=sorted_keys[:, :1] - 1) != 0
    groups = is_first.cumsum(1) - 1
    nothing = torch.full_like(scores, -torch.inf)
    best = nothing.scatter_reduce(1, groups, scores.gather(1, order), "amax").gather(1, groups)
    return nothing.scatter(1, order, torch.where(is_first, best, nothing))
