"""EPOSE's three objectives and their ingredients, as functions of plain tensors."""

import torch
from torch import Generator, Tensor

# Added to each transition's priority, as a share of the mean, so that every one can be drawn.
PRIORITY_FLOOR = 0.25


def entropy(log_probs: Tensor) -> Tensor:
    """(..., N) -> (...)"""
    return -(log_probs.exp() * log_probs).sum(-1)


def traced_errors(rewards: Tensor, values: Tensor, trace: float) -> Tensor:
    """For each step, its error r + V(s') - V(s) and the later ones, each `trace` times the last.

    All are (..., T). With V(s) added, this is equation 2's target for a trace of 0, and the whole
    return for a trace of 1. In between it is the advantage of Schulman et al. (2016).
    """
    errors = rewards + values.diff(append=torch.zeros_like(values[..., :1]))
    # One product instead of a loop over the steps, in float64 because autocast leaves that alone.
    steps = torch.arange(errors.shape[-1], device=errors.device, dtype=torch.float64)
    shares = (trace ** (steps[:, None] - steps).clamp(min=0)).tril()
    return (errors.double() @ shares).float()


def q_loss(twin_values: Tensor, targets: Tensor) -> Tensor:
    """Equation 2, summed over the twins. (..., 2), (...)"""
    return 0.5 * (twin_values - targets[..., None]).square().sum(-1).mean()


def policy_loss(
    log_ratio: Tensor,
    surprise: Tensor,
    advantage: Tensor,
    alpha: Tensor,
    leash: Tensor,
    max_ratio: float,
) -> Tensor:
    """Equation 3 as a regression, for each action. On fresh ones, the two have the same gradient.

    `surprise` is minus the action's log-probability, less the entropy. The loss is least where the
    advantage is spent on it, at the price `alpha`, and on the `log_ratio` to the policy that acted,
    at the price `leash`. Without that second price, replaying a noisy advantage never stops paying.
    """
    importance = log_ratio.detach().exp().clamp(1 / max_ratio, max_ratio)
    unspent = advantage + alpha * surprise - leash * log_ratio
    return importance * unspent.square() / (2 * (alpha + leash))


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
