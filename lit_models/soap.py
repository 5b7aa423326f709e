"""SOAP (Vyas et al. 2024): Adam in the eigenbases of each weight matrix's gradients."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed

_MOMENT_DECAY = 0.99
_REFRESH_GROWTH = 1.3  # the bases move fast at first, and slowly later
_LONGEST_REFRESH = 200


class Soap(torch.optim.Adam):
    is_distributed = False  # every rank steps together, on the same gradients

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        # A matrix has no state before its first step, which is therefore Adam's own.
        matrices = [weight for weight in self.state if weight.ndim == 2 and weight.grad is not None]
        device = self.param_groups[0]["params"][0].device
        with torch.no_grad(), torch.autocast(device.type, enabled=False):
            for weight in matrices:
                self._observe(weight)
            states = [self.state[weight] for weight in matrices]
            self._refresh([state for state in states if state["age"] >= state["due"]])
            origins = [self._enter_eigenbases(weight) for weight in matrices]
            super().step()
            for weight, origin in zip(matrices, origins, strict=True):
                left, right = self.state[weight]["bases"]
                torch.addmm(origin, left @ weight, right.T, out=weight)
        return loss

    def _observe(self, weight: Tensor) -> None:
        """Add the gradient to its second moments on either side."""
        state, gradient = self.state[weight], weight.grad
        assert gradient is not None
        if "bases" not in state:
            bases = [torch.eye(size, device=weight.device) for size in weight.shape]
            state.update(bases=bases, moments=[0 * basis for basis in bases], age=0, due=1)
        for moment, side in zip(state["moments"], (gradient, gradient.T), strict=True):
            moment.addmm_(side, side.T, beta=_MOMENT_DECAY)
        state["age"] += 1

    def _refresh(self, states: list[dict[str, Any]]) -> None:
        if not states:
            return
        moments = [moment for state in states for moment in state["moments"]]
        if self.is_distributed:
            bases = _shared_eigenvectors(moments)
        else:
            bases = list(map(_eigenvectors, moments))
        for state, left, right in zip(states, bases[::2], bases[1::2], strict=True):
            _change_bases(state, [left, right])

    def _enter_eigenbases(self, weight: Tensor) -> Tensor:
        """Turn the gradient, and zero the weight so that Adam leaves its step there."""
        left, right = self.state[weight]["bases"]
        torch.mm(left.T @ weight.grad, right, out=weight.grad)
        origin = weight.clone()
        weight.zero_()
        return origin


def _change_bases(state: dict[str, Any], bases: list[Tensor]) -> None:
    """Carry Adam's averages over to new bases."""
    left, right = (new.T @ old for new, old in zip(bases, state["bases"], strict=True))
    state["exp_avg"] = left @ state["exp_avg"] @ right.T
    state["exp_avg_sq"] = left.square() @ state["exp_avg_sq"] @ right.square().T
    age = state["age"]
    state.update(bases=bases, due=min(int(age * _REFRESH_GROWTH) + 3, age + _LONGEST_REFRESH))


def _shared_eigenvectors(moments: list[Tensor]) -> list[Tensor]:
    """Each is found by one rank: they are not unique, so unlike machines could disagree."""
    bases = [torch.zeros_like(moment) for moment in moments]
    by_size = sorted(range(len(moments)), key=lambda index: len(moments[index]))
    for index in by_size[distributed.get_rank() :: distributed.get_world_size()]:
        bases[index] = _eigenvectors(moments[index])
    joined = torch.cat([basis.flatten() for basis in bases])
    distributed.all_reduce(joined)
    parts = joined.split([basis.numel() for basis in bases])
    return [part.view_as(basis).clone() for part, basis in zip(parts, bases, strict=True)]


def _eigenvectors(moment: Tensor) -> Tensor:
    # Scaling and a ridge keep the solver clear of denormals; a diverged run is reported elsewhere.
    scaled = (moment / moment.trace()).nan_to_num(0, 0, 0)
    scaled.diagonal().add_(1e-6)
    return torch.linalg.eigh(scaled).eigenvectors.contiguous()
