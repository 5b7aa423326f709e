"""EPOSE: an off-policy, maximum-entropy actor-critic (Sultana et al. 2022)."""

import copy
import math
from typing import Any

import torch
from torch import Generator, Tensor, nn

from epose.envs import Batch, State
from epose.errors import require
from epose.jit import announcing_compilation
from epose.lit_models import losses
from epose.lit_models.critics import TourCritic, TwinQ
from epose.lit_models.replay import Experience, ReplayBuffer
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
        width = self.policy.settings.width
        self.q = TwinQ(self.env, width).requires_grad_(self.learning.q_weight > 0)
        self.target_q = copy.deepcopy(self.q).requires_grad_(False)
        uses_critic = self.learning.baseline == "critic"
        self.critic = TourCritic(width) if uses_critic else None
        self.log_alpha = nn.Parameter(torch.tensor(math.log(self.learning.temperature)))
        self.replay = ReplayBuffer(self.learning.replay_capacity)
        self._saved_replays: list = []

    def parameter_groups(self) -> dict[str, tuple[list[nn.Parameter], float]]:
        critics = [*self.q.parameters(), *(self.critic.parameters() if self.critic else ())]
        return super().parameter_groups() | {
            "critics": (critics, self.learning.critic_rate),
            "temperature": ([self.log_alpha], self.learning.temperature_rate),
        }

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if self.learning.searched_share:  # compiling the engine should not use up the budget
            with announcing_compilation():
                searched_experience(self.env, self.env.example.batch(), rollouts=1, seed=0)

    def learn(self, batch: Batch) -> Figures:
        """Algorithm 1: act, store, then update from the fresh and from replayed experience."""
        generator = self.step_generator()
        lessons = self.act(batch, generator)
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
            self.target_q.follow(self.q, self.learning.polyak)
            self.log_alpha.data.clamp_(min=_LOWEST_LOG_ALPHA)
        return {"train_length": length, **figures}

    def act(self, batch: Batch, generator: Generator) -> list[Experience]:
        """Fresh experience, in one part per update."""
        parts, seed = self.learning.fresh_updates, generator.initial_seed()
        if self.progress < self.learning.searched_share:
            # Every step of these teaches something, so all are used, from fewer walks.
            walks = math.ceil(
                (self.learning.rollouts or batch.nodes) * self.learning.transition_share
            )
            return searched_experience(self.env, batch, walks, seed).split(parts)
        if self.policy.settings.norm == "batch":  # act on the statistics that learning will see
            return [self.collect(part, generator) for part in batch.split(parts)]
        return self.collect(batch, generator).split(parts)

    def objectives(self, lesson: Experience, generator: Generator) -> tuple[Tensor, Figures]:
        """Equations 2, 3 and 5 and any critic's loss, summed. Each reaches only its own part."""
        encoding = self.policy.encode(lesson.batch)
        states = self.env.states_along(lesson.batch, lesson.walks)
        alpha = self.log_alpha.detach().exp()

        uses_q = self.learning.q_weight > 0
        q_loss = self.q_loss(lesson, encoding, states, alpha) if uses_q else alpha.new_zeros(())

        advantage, critic_loss = self.tour_advantage(lesson, encoding)
        # A step teaches little if its tour was average or its action near certain.
        priority = advantage.abs()[..., None] * (1 - lesson.log_probs.exp())
        share = 1.0 if lesson.searched else self.learning.transition_share
        drawn, weights = losses.draw_transitions(priority.flatten(1), share, generator)
        states = states.select(drawn)
        actions = lesson.walks[..., 1:].flatten(1).gather(1, drawn)[..., None]
        log_probs, feasible = self.log_policy(encoding, states)
        weights = weights * (feasible > 1) / advantage.numel()  # forced steps are no decisions
        entropy = losses.entropy(log_probs)
        taken = log_probs.gather(2, actions)[..., 0]
        if lesson.searched:  # there is no behaviour policy to correct for: its actions are imitated
            policy_loss = -_SEARCHED_ADVANTAGE * (weights * taken).sum()
        else:
            advantage = advantage.gather(1, drawn // lesson.log_probs.shape[-1])
            if uses_q:
                by_q = self.step_advantage(encoding, states, log_probs.detach(), actions)
                advantage = advantage.lerp(by_q, self.learning.q_weight)
            log_ratio = taken - lesson.log_probs.flatten(1).gather(1, drawn)
            policy_loss = losses.policy_loss(
                log_ratio, advantage, entropy, alpha, weights, self.learning.max_ratio
            )

        most_entropy = feasible.log()
        target = self.entropy_target * most_entropy
        temperature_loss = losses.temperature_loss(self.log_alpha, entropy, target, weights)
        temperature_loss = temperature_loss * (not lesson.searched)

        figures = {
            "q_loss": q_loss,
            "policy_loss": policy_loss,
            "temperature_loss": temperature_loss,
            "alpha": alpha,
            "entropy": (weights * entropy).sum() / (weights * most_entropy).sum().clamp(min=1e-9),
            "entropy_target": alpha.new_full((), self.entropy_target),
        }
        total = q_loss + policy_loss + critic_loss + temperature_loss
        return total, {name: figure.detach() for name, figure in figures.items()}

    @property
    def entropy_target(self) -> float:
        """As a share of the greatest possible entropy."""
        start, end = self.learning.entropy_start, self.learning.entropy_end
        return start + (end - start) * self.progress

    def q_loss(
        self, lesson: Experience, encoding: Encoding, states: State, alpha: Tensor
    ) -> Tensor:
        """Equation 2 on the first few whole walks of each instance."""
        walks = lesson.walks[:, : self.learning.q_rollouts]
        behaviour = lesson.log_probs[:, : self.learning.q_rollouts]  # (B, R, T)
        leading = torch.arange(behaviour[0].numel(), device=self.device)
        states = states.select(leading.expand(len(walks), -1))
        actions = walks[..., 1:].flatten(1)[..., None]

        def taken(per_action: Tensor) -> Tensor:  # (..., B, S, N) -> (..., B, R, T)
            index = actions.expand(*per_action.shape[:-1], 1)
            return per_action.gather(-1, index)[..., 0].unflatten(-1, behaviour.shape[1:])

        with torch.no_grad():
            padding = self.env.done(lesson.batch, states) & (states.current == states.anchor)
            live = ~padding.view_as(behaviour)
            log_probs, _ = self.log_policy(encoding, states)
            least_q = self.target_q(encoding, states, log_probs).amin(0)
            targets = losses.q_targets(
                self.env.rewards(lesson.batch, walks),
                losses.soft_value(log_probs, least_q, alpha).view_as(behaviour) * live,
                taken(least_q) * live,
                self.learning.q_trace * (taken(log_probs) - behaviour).clamp(max=0).exp(),
            )
        return losses.q_loss(taken(self.q(encoding, states, log_probs)), targets, live)

    def tour_advantage(self, lesson: Experience, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """Each walk's return above the baseline (B, R), and the loss of a learned baseline."""
        returns = -self.env.costs(lesson.batch, lesson.walks)
        if self.critic is None:
            return returns - returns.mean(1, keepdim=True), returns.new_zeros(())
        advantage = returns - self.critic(encoding)
        return advantage.detach(), 0.5 * advantage.square().mean()

    @torch.no_grad()
    def step_advantage(
        self, encoding: Encoding, states: State, log_probs: Tensor, actions: Tensor
    ) -> Tensor:
        """min Q of the action taken, above its mean under the policy. (B, S)"""
        least_q = self.q(encoding, states, log_probs).amin(0)
        return least_q.gather(2, actions)[..., 0] - (log_probs.exp() * least_q).sum(-1)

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
            self.replay.restore(self._saved_replays[self.global_rank], self.device)
        self._saved_replays = []
