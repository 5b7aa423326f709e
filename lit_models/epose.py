"""EPOSE: an off-policy, maximum-entropy actor-critic (Sultana et al. 2022)."""

import math
from functools import partial
from typing import Any

import torch
from torch import Generator, Tensor, nn

from epose.envs import Batch
from epose.errors import require
from epose.jit import announcing_compilation
from epose.lit_models import losses
from epose.lit_models.critics import TourCritic, TwinQ
from epose.lit_models.replay import Experience, ReplayBuffer, require_mirror_proof_states
from epose.lit_models.routing_module import RoutingModule
from epose.lit_models.scheduled_module import Figures
from epose.lit_models.searched import SEARCHED_PROBLEMS, searched_experience
from epose.policy.decoder import Encoding

# Lower values would change nothing, and alpha would need long to come back from them.
_LOWEST_LOG_ALPHA = math.log(1e-5)
# Gives imitation gradients of about the size that rewards do.
_SEARCHED_ADVANTAGE = 0.03


class Epose(RoutingModule):
    name = "epose"

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        require(
            not self.learning.searched_share or self.env.name in SEARCHED_PROBLEMS,
            f"model.searched_share is for {', '.join(SEARCHED_PROBLEMS)}, not {self.env.name}",
        )
        if self.learning.replay_updates and self.learning.replay_symmetries:
            require_mirror_proof_states(self.env)
        self.q = TwinQ(self.policy)
        uses_critic = self.learning.baseline == "critic"
        self.critic = TourCritic(self.policy.settings.width) if uses_critic else None
        self.log_alpha = nn.Parameter(torch.tensor(math.log(self.learning.temperature)))
        self.replay = ReplayBuffer(self.learning.replay_capacity)
        self._saved_replays: list = []

    def parameter_groups(self) -> dict[str, tuple[list[nn.Parameter], float]]:
        critics = list(self.critic.parameters()) if self.critic else []
        return super().parameter_groups() | {
            "critics": (critics, self.learning.critic_rate),
            "temperature": ([self.log_alpha], self.learning.temperature_rate),
        }

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if self.learning.searched_share:  # compiling the engine should not use up the budget
            with announcing_compilation("the search", functions=71):
                searched_experience(self.env, self.env.example.batch(), rollouts=1, seed=0)

    def learn(self, batch: Batch) -> Figures:
        """Algorithm 1: act, store, then update from the fresh and from replayed experience."""
        generator = self.step_generator()
        judged = [self.judged(fresh) for fresh in self.act(batch, generator)]
        parts = self.learning.fresh_updates // len(judged)
        lessons = [part for fresh, _ in judged for part in fresh.split(parts)]
        length = torch.stack([self.env.costs(p.batch, p.walks).mean() for p in lessons]).mean()
        if self.learning.replay_updates:
            for part in lessons:
                self.replay.add(part)
        for stored in self.replay.sample(self.learning.replay_updates, generator.initial_seed()):
            lessons.append(
                stored.mirrored(self.env, generator) if self.learning.replay_symmetries else stored
            )

        for number, lesson in enumerate(lessons, 1):
            loss, figures = self.objectives(lesson, generator)
            self.descend(loss, ends_step=number == len(lessons))
            self.log_alpha.data.clamp_(min=_LOWEST_LOG_ALPHA)
        return {"train_length": length, "q_loss": judged[-1][1], **figures}

    def act(self, batch: Batch, generator: Generator) -> list[Experience]:
        """Fresh experience, in one piece or in one per update."""
        parts, seed = self.learning.fresh_updates, generator.initial_seed()
        if self.progress < self.learning.searched_share:
            # Every step of these teaches something, so all are used, from fewer walks.
            walks = math.ceil(
                (self.learning.rollouts or batch.nodes) * self.learning.transition_share
            )
            return [searched_experience(self.env, batch, walks, seed)]
        if self.policy.settings.norm == "batch":  # act on the statistics that learning will see
            return [self.collect(part, generator) for part in batch.split(parts)]
        return [self.collect(batch, generator)]

    def judged(self, fresh: Experience) -> tuple[Experience, Tensor]:
        """Equation 2. Returns `fresh` with each step's advantage, and the loss."""
        if fresh.searched or not self.learning.q_weight:
            return fresh, fresh.log_probs.new_zeros(())
        over_ranks = partial(self.trainer.strategy.reduce, reduce_op="sum")
        advantages, q_loss = self.q.judge(self.policy, fresh, self.learning, over_ranks)
        return fresh._replace(advantages=advantages), q_loss

    def objectives(self, lesson: Experience, generator: Generator) -> tuple[Tensor, Figures]:
        """Equations 3 and 5 and any baseline's loss, summed. Each reaches only its own part."""
        encoding, alpha = self.policy.encode(lesson.batch), self.log_alpha.detach().exp()
        by_tour, critic_loss = self.tour_advantage(lesson, encoding)
        advantage = by_tour[..., None].float().lerp(lesson.advantages, self.learning.q_weight)
        # A step teaches little if it was average or its action near certain.
        priority = advantage.abs() * (1 - lesson.log_probs.exp())
        share = 1.0 if lesson.searched else self.learning.transition_share
        drawn, weights = losses.draw_transitions(priority.flatten(1), share, generator)
        states = lesson.states.select(drawn)
        actions = lesson.walks[..., 1:].flatten(1).gather(1, drawn)[..., None]
        log_probs, feasible = self.log_policy(encoding, states)
        weights = weights * (feasible > 1) / by_tour.numel()  # forced steps are no decisions
        entropy = losses.entropy(log_probs)
        taken = log_probs.gather(2, actions)[..., 0]
        if lesson.searched:  # there is no behaviour policy to correct for: its actions are imitated
            policy_loss = -_SEARCHED_ADVANTAGE * (weights * taken).sum()
        else:
            policy_losses = losses.policy_loss(
                taken - lesson.log_probs.flatten(1).gather(1, drawn),
                -taken - entropy.detach(),
                advantage.flatten(1).gather(1, drawn),
                alpha,
                self.learning.leash * advantage.square().mean().sqrt(),
                self.learning.max_ratio,
            )
            policy_loss = (weights * policy_losses).sum()

        most_entropy = feasible.log()
        target = self.entropy_target * most_entropy
        temperature_loss = losses.temperature_loss(self.log_alpha, entropy, target, weights)
        temperature_loss = temperature_loss * (not lesson.searched)

        figures = {
            "policy_loss": policy_loss,
            "temperature_loss": temperature_loss,
            "alpha": alpha,
            "entropy": (weights * entropy).sum() / (weights * most_entropy).sum().clamp(min=1e-9),
            "entropy_target": alpha.new_full((), self.entropy_target),
        }
        total = policy_loss + critic_loss + temperature_loss
        return total, {name: figure.detach() for name, figure in figures.items()}

    @property
    def entropy_target(self) -> float:
        """As a share of the greatest possible entropy."""
        start, end = self.learning.entropy_start, self.learning.entropy_end
        return start + (end - start) * self.progress

    def tour_advantage(self, lesson: Experience, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """Each walk's return above the baseline (B, R), and the loss of a learned baseline."""
        returns = -self.env.costs(lesson.batch, lesson.walks)
        if self.critic is None:
            return returns - returns.mean(1, keepdim=True), returns.new_zeros(())
        advantage = returns - self.critic(encoding)
        # While the baseline is still far off, its common error would drown every difference.
        offset = advantage.mean() if advantage.numel() > 1 else 0
        return (advantage - offset).detach(), 0.5 * advantage.square().mean()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        if "optimizer_states" not in checkpoint:  # weights alone cannot be resumed anyway
            return
        checkpoint["replay"] = [self.replay.state()] * self.trainer.world_size
        if self.trainer.world_size > 1:
            torch.distributed.all_gather_object(checkpoint["replay"], self.replay.state())

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self._saved_replays = checkpoint.get("replay", [])

    def on_train_start(self) -> None:
        super().on_train_start()
        if self.global_rank < len(self._saved_replays):
            self.replay.restore(self._saved_replays[self.global_rank], self.env, self.device)
        self._saved_replays = []
