"""EPOSE's three objectives and their ingredients, as functions of plain tensors."""

import torch
from torch import Generator, Tensor

# Added to each transition's priority, as a share of the mean, so that every one can be drawn.
PRIORITY_FLOOR = 0.25


def entropy(log_probs: Tensor) -> Tensor:
    """(..., N) -> (...)"""
    return -(log_probs.exp() * log_probs).sum(-1)


def soft_value(log_probs: Tensor, q: Tensor, alpha: Tensor) -> Tensor:
    """V(s), the sum over actions of p (Q - alpha log p). (..., N) -> (...)"""
    return (log_probs.exp() * (q - alpha * log_probs)).sum(-1)


def q_targets(rewards: Tensor, values: Tensor, taken_q: Tensor, traces: Tensor) -> Tensor:
    """q_t = r_t + V(s_t+1) + c_t+1 (q_t+1 - Q(s_t+1, a_t+1)), undiscounted. All are (..., T).

    With c = 0 this is the one-step target of equation 2. With truncated importance ratios for c
    it is Retrace (Munos et al. 2016).
    """
    onward = (values - traces * taken_q).unbind(-1)
    reward, trace = rewards.unbind(-1), traces.unbind(-1)
    targets = [reward[-1]]
    for step in range(len(reward) - 1, 0, -1):
        targets.append(torch.addcmul(reward[step - 1] + onward[step], trace[step], targets[-1]))
    return torch.stack(targets[::-1], dim=-1)


def q_loss(taken_q: Tensor, targets: Tensor, live: Tensor) -> Tensor:
    """Equation 2, summed over the twins. (2, ...), (...), (...)"""
    return (0.5 * (taken_q - targets).square() * live).sum() / live.sum().clamp(min=1)


def policy_loss(
    log_ratio: Tensor,
    advantage: Tensor,
    entropies: Tensor,
    alpha: Tensor,
    weights: Tensor,
    max_ratio: float,
) -> Tensor:
    """Minus equation 3, with importance ratios truncated at `max_ratio`.

    PPO's clipping would tie the policy to the older ones in the buffer, so that replay did harm.
    """
    ratio = log_ratio.exp()
    truncated = ratio * (max_ratio / ratio.detach()).clamp(max=1)  # keeps its gradient
    return -(weights * (truncated * advantage + alpha * entropies)).sum()


def temperature_loss(
    log_alpha: Tensor, entropies: Tensor, target: Tensor, weights: Tensor
) -> Tensor:
    """Equation 5 in log alpha: alpha rises while the entropy is below its target."""
    excess = (weights * (entropies - target)).sum() / weights.sum().clamp(min=1e-9)
    return log_alpha * excess.detach()


def draw_transitions(priority: Tensor, share: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """A share of each row's positions, with weights that keep sums over the row unbiased.

    (B, S) -> (B, K), (B, K). The draw is systematic: evenly spaced along the cumulative priority.
    """
    rows, total = priority.shape
    if share >= 1:
        everything = torch.arange(total, device=priority.device).expand(rows, -1)
        return everything, torch.ones_like(priority)
    count = max(1, round(share * total))
    chance = priority + (PRIORITY_FLOOR * priority.mean(1, keepdim=True) + 1e-12)
    chance = chance / chance.sum(1, keepdim=True)
    offset = torch.rand(rows, 1, generator=generator, device=priority.device)
    marks = (torch.arange(count, device=priority.device) + offset) / count
    drawn = torch.searchsorted(chance.cumsum(1), marks).clamp_(max=total - 1)
    return drawn, 1 / (count * chance.gather(1, drawn))
