"""What all learning rules share: the policy, rollouts, the optimiser and validation."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from torch import Generator, Tensor, nn

from epose.datamodules.routing import ValidationShard
from epose.envs import ENVS, Batch, State
from epose.errors import EposeError
from epose.lit_models.metrics import RoutingMetrics
from epose.lit_models.replay import Experience
from epose.lit_models.settings import TrainSettings
from epose.lit_models.soap import Soap
from epose.policy.checkpoints import FORMAT
from epose.policy.decoding import decode
from epose.policy.network import Encoding, Policy
from epose.policy.rollout import roll_out
from epose.tracking import Record

Figures = dict[str, Tensor]


class RoutingModule(LightningModule):
    """One step is one batch of fresh instances, however many updates it leads to."""

    def __init__(self, settings: TrainSettings) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.settings, self.learning = settings, settings.model
        self.env = ENVS[settings.problem]
        self.policy = Policy(self.env, settings.policy)
        self.metrics = RoutingMetrics()
        self.progress = 0.0  # through the budget; the same on every rank
        self.validation: Record = {}

    def start_from(self, policy: Policy) -> None:
        """Take over its weights. Only split deliveries have some that the other problems lack."""
        self.policy.load_state_dict(policy.state_dict(), strict=False)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        parameters, self.peak_rates = zip(*self.parameter_groups(), strict=True)
        groups = [{"params": group} for group in parameters]  # `descend` sets the rates
        kind = Soap if self.learning.optimizer == "soap" else torch.optim.Adam
        optimizer = kind(groups, betas=(0.9, 0.99), fused=True)
        if isinstance(optimizer, Soap):
            optimizer.is_distributed = self.trainer.world_size > 1
        return optimizer

    def parameter_groups(self) -> list[tuple[list[nn.Parameter], float]]:
        quick: list[nn.Parameter] = []
        steady: list[nn.Parameter] = []
        for name, parameter in self.policy.named_parameters():
            (quick if name.startswith(("local.", "logit_slope")) else steady).append(parameter)
        rate = self.learning.learning_rate
        return [(steady, rate), (quick, rate * self.learning.local_rate_factor)]

    def step_generator(self) -> Generator:
        """Noise that depends on (seed, rank, step) alone, so it needs no saving."""
        key = np.random.SeedSequence([self.settings.seed, self.global_rank, self.global_step])
        return Generator(self.device).manual_seed(int(key.generate_state(1)[0]))

    def collect(self, batch: Batch, generator: Generator) -> Experience:
        """Sample `rollouts` walks on each instance."""
        if self.learning.distinct_starts:
            starts = self.env.start_nodes(batch)
            turns = torch.arange(self.learning.rollouts, device=self.device) % len(starts)
            first = starts[turns].expand(batch.size, -1)
        else:
            first = self.env.default_first(batch)[:, None].expand(-1, self.learning.rollouts)
        return Experience(batch, *roll_out(self.policy, batch, first, generator))

    def log_policy(self, encoding: Encoding, states: State) -> tuple[Tensor, Tensor]:
        """Log-probabilities (B, S, N) and the number of feasible actions (B, S)."""
        mask = self.env.mask(encoding.batch, states)
        log_probs = self.policy.logits(encoding, states, mask).log_softmax(-1)
        # A probability of e^-40 counts for nothing, and exp is slow on far smaller ones.
        return log_probs.clamp(min=-40), mask.sum(-1)

    def descend(self, loss: Tensor, ends_step: bool = True) -> None:
        """One update. Under DDP, `loss` must reach every trainable parameter."""
        wrapped: Any = self.optimizers()
        optimizer = wrapped.optimizer
        warm_up = min(1.0, (self.global_step + 1) / 5)
        decay = 1 - (1 - self.learning.final_rate_factor) * self.progress
        for group, peak_rate in zip(optimizer.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak_rate * warm_up * decay
        optimizer.zero_grad()
        self.manual_backward(loss)
        limit = self.learning.max_grad_norm
        norm = nn.utils.clip_grad_norm_(self.policy.parameters(), limit, foreach=True)
        if ends_step and not norm.isfinite():  # asking makes a GPU wait, and NaN lasts until then
            raise EposeError(
                f"training diverged at step {self.global_step}; lower model.learning_rate"
            )
        # Lightning counts the steps of its wrapper, so only a batch's last update goes through it.
        (wrapped if ends_step else optimizer).step()

    def on_validation_start(self) -> None:
        if self.trainer.world_size > 1:  # batch norm's statistics are each rank's own
            for buffer in self.policy.buffers():
                torch.distributed.broadcast(buffer, src=0)

    def validation_step(self, shard: ValidationShard) -> None:
        lengths = shard.references  # empty if there are more ranks than instances
        if shard.batch.size:
            lengths = decode(self.policy, shard.batch, "greedy")[1]
        self.metrics.update(lengths, shard.references)

    def on_validation_epoch_end(self) -> None:
        figures = self.metrics.compute()
        self.metrics.reset()
        self.validation = {"val_length": float(figures["mean_length"])}
        if figures["reference_count"]:
            self.validation["val_gap_percent"] = float(figures["gap_percent"])

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["format"] = FORMAT
        checkpoint["config"] = asdict(self.settings)
