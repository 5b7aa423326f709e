"""The on-policy rules that the paper compares with, on the same policy, data and logging."""

import copy
from typing import Any, ClassVar

import torch
from scipy.stats import ttest_rel
from torch import Tensor

from epose.datamodules.data_module import RoutingDataModule
from epose.envs import Batch
from epose.lit_models.replay import Experience
from epose.lit_models.routing_module import RoutingModule
from epose.lit_models.scheduled_module import Figures
from epose.policy.decoding import decode
from epose.policy.network import Policy


class Reinforce(RoutingModule):
    """REINFORCE on whole walks. Subclasses supply the baseline."""

    def baseline(self, batch: Batch, lengths: Tensor) -> Tensor:
        """(B, 1), given the sampled lengths (B, R)."""
        raise NotImplementedError

    def learn(self, batch: Batch) -> Figures:
        fresh = self.collect(batch, self.step_generator())
        lengths = self.env.costs(batch, fresh.walks)
        advantage = self.baseline(batch, lengths) - lengths
        loss = -(advantage * self.log_likelihood(fresh)).mean()
        self.descend(loss)
        return {"train_length": lengths.mean(), "policy_loss": loss.detach()}

    def log_likelihood(self, fresh: Experience) -> Tensor:
        """(B, R)"""
        log_probs, _ = self.log_policy(self.policy.encode(fresh.batch), fresh.states)
        taken = log_probs.gather(2, fresh.walks[..., 1:].flatten(1)[..., None])
        return taken.view_as(fresh.log_probs).sum(-1)


class Pomo(Reinforce):
    """Kwon et al. 2020: an instance's walks share their mean length as the baseline."""

    name = "pomo"
    defaults: ClassVar = {"rollouts": None, "distinct_starts": True}

    def baseline(self, batch: Batch, lengths: Tensor) -> Tensor:
        return lengths.mean(1, keepdim=True)


class AttentionModel(Reinforce):
    """Kool et al. 2019: the baseline is the greedy length of the best policy so far."""

    name = "attention_model"
    defaults: ClassVar = {"rollouts": 1}
    CHALLENGE_EVERY = 20  # steps
    CHALLENGE_BATCHES = 4

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.champion = copy.deepcopy(self.policy).requires_grad_(False)

    def start_from(self, policy: Policy) -> None:
        super().start_from(policy)
        self.champion.load_state_dict(self.policy.state_dict())

    def baseline(self, batch: Batch, lengths: Tensor) -> Tensor:
        if self.global_step % self.CHALLENGE_EVERY == 0 and self.global_step:
            self._challenge(batch)
        return decode(self.champion.eval(), batch, "greedy")[1].clone()[:, None]

    def _challenge(self, unseen: Batch) -> None:
        """Replace the champion if a paired t-test on fresh instances favours the policy."""
        batches, source = [unseen], getattr(self.trainer, "datamodule", None)
        if isinstance(source, RoutingDataModule):
            numbers = range(self.global_step, self.global_step + self.CHALLENGE_BATCHES)
            batches = [source.data.stream.batch(n, self.seed + 1).to(self.device) for n in numbers]
        new, old = (
            torch.cat([decode(policy.eval(), batch, "greedy")[1] for batch in batches]).cpu()
            for policy in (self.policy, self.champion)
        )
        self.policy.train()
        wins = bool(ttest_rel(new, old, alternative="less").pvalue < 0.05)
        if self.trainer.strategy.broadcast(wins):
            self.champion.load_state_dict(self.policy.state_dict())
