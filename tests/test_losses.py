"""Each objective against a worked example, and what it may and may not change."""

import math
from dataclasses import asdict

import numpy as np
import pytest
import torch
from support import TINY_TRAINING
from torch import tensor

from epose.datamodules.standard import standard_set
from epose.envs import ENVS, Batch, TspEnv
from epose.errors import InputError
from epose.lit_models import losses
from epose.lit_models.config import train_settings
from epose.lit_models.epose import Epose
from epose.lit_models.gaps import cost_figures, cost_sums
from epose.lit_models.replay import ReplayBuffer
from epose.lit_models.searched import searched_experience
from epose.lit_models.soap import Soap


@pytest.mark.parametrize(
    ("trace", "expected"), [(0.0, [-6, -4.5, -3]), (0.5, [-5.875, -4.75, -3]), (1.0, [-6, -5, -3])]
)
def test_targets_reach_from_one_step_to_the_whole_return(trace, expected):
    rewards, values = tensor([-1.0, -2, -3]), tensor([9, -5, -2.5])
    assert (values + losses.traced_errors(rewards, values, trace)).tolist() == expected


def test_q_loss_sums_the_twins():
    assert losses.q_loss(tensor([[1.0, 3], [2, 0]]), tensor([1.0, 0])) == (0 + 2 + 2 + 0) / 2


def regression(logits, acted, advantage, alpha, leash):
    """The policy's loss in one state, over all the actions of the policy that acted."""
    log_probs = logits.log_softmax(0)
    surprise = -log_probs - losses.entropy(log_probs).detach()
    each = losses.policy_loss(log_probs - acted.log(), surprise, advantage, alpha, leash, 4)
    return (acted * each).sum()


def test_on_fresh_actions_the_policy_loss_has_the_gradient_of_equation_3():
    logits, advantage = tensor([1.0, 0, -2], requires_grad=True), tensor([0.1, -0.3, 0.2])
    probs = logits.softmax(0)
    objective = (probs * advantage).sum() + 0.05 * losses.entropy(probs.log())
    loss = regression(logits, probs.detach(), advantage, tensor(0.05), tensor(0.2))
    torch.testing.assert_close(*(torch.autograd.grad(x, logits)[0] for x in (loss, -objective)))


def test_endless_replay_of_an_advantage_moves_the_policy_as_far_as_the_leash_allows():
    logits, acted = torch.zeros(2, requires_grad=True), tensor([0.5, 0.5])
    optimizer = torch.optim.SGD([logits], lr=2)
    for _ in range(200):
        optimizer.zero_grad()
        regression(logits, acted, tensor([0.1, -0.1]), tensor(0.05), tensor(0.15)).backward()
        optimizer.step()
    assert (logits[0] - logits[1]).item() == pytest.approx(0.2 / (0.05 + 0.15), abs=1e-3)


def test_temperature_rises_while_entropy_is_short():
    log_alpha = tensor(-3.0, requires_grad=True)
    entropies, target, weights = tensor([0.2, 0.6, 9]), tensor([1.0, 1, 0]), tensor([3.0, 1, 0])
    losses.temperature_loss(log_alpha, entropies, target, weights).backward()
    assert log_alpha.grad == pytest.approx(-0.7)


def test_drawn_transitions_are_unbiased_even_where_the_priority_is_zero():
    priority, values = tensor([0.0, 0, 1, 5, 0.1] * 4).expand(20_000, -1), torch.arange(20.0)
    drawn, weights = losses.draw_transitions(priority, 0.2, torch.Generator().manual_seed(0))
    assert (weights * values[drawn]).sum(1).mean().item() == pytest.approx(190, rel=0.03)


def module_and_batch(*overrides):
    settings = train_settings([*overrides[:1], *TINY_TRAINING, "policy.heads=4", *overrides[1:]])
    torch.manual_seed(0)
    module = Epose(settings.problem, settings.policy, **asdict(settings.model))
    return module, module.env.generate(np.random.default_rng(0), 8, 4, "uniform").batch()


def gradients(*overrides, change=lambda lesson: lesson):
    (module, batch), generator = module_and_batch(*overrides), torch.Generator().manual_seed(0)
    lesson = module.collect(batch, generator)
    lesson = lesson._replace(advantages=module.q.judge(module.policy, lesson, module.learning)[0])
    module.objectives(change(lesson), generator)[0].backward()
    trained = {name: p.grad for name, p in module.named_parameters() if p.requires_grad}
    assert all(gradient is not None for gradient in trained.values())  # or DDP would hang
    return torch.cat([g.flatten() for name, g in trained.items() if name.startswith("policy.")])


def other_q(lesson):
    return lesson._replace(advantages=lesson.advantages.flip(-1))


@pytest.mark.parametrize("problem", ["tsp", "sdvrp"])
@pytest.mark.parametrize("experiment", ["experiment=epose", "experiment=paper"])
def test_q_and_the_stored_behaviour_shape_the_policys_gradient(experiment, problem):
    def other_behaviour(lesson):
        return lesson._replace(log_probs=lesson.log_probs * 1.1)

    usual = gradients(experiment, f"problem={problem}")
    for change in (other_q, other_behaviour):
        assert not torch.allclose(usual, gradients(experiment, f"problem={problem}", change=change))


def test_with_no_weight_q_is_left_out():
    assert torch.equal(gradients("model.q_weight=0"), gradients("model.q_weight=0", change=other_q))


@pytest.mark.parametrize("problem", ENVS)
def test_the_states_of_a_rollout_are_those_that_a_restored_buffer_rebuilds(problem):
    module, batch = module_and_batch(f"problem={problem}")
    fresh = module.collect(batch, torch.Generator())
    for part in fresh._replace(advantages=torch.rand_like(fresh.advantages)).split(2):
        module.replay.add(part)
    restored = ReplayBuffer(module.replay.capacity)
    restored.restore(module.replay.state(), module.env, torch.device("cpu"))
    for one, other in zip(module.replay.stored, restored.stored, strict=True):
        torch.testing.assert_close(vars(one.states), vars(other.states))
        assert torch.equal(one.advantages, other.advantages)


def test_states_that_change_with_the_image_are_not_replayed_under_symmetries():
    class Placed(TspEnv):
        def start(self, batch, anchor):
            return super().start(batch, anchor).replace(x=batch.coords[..., 0].gather(1, anchor))

    with pytest.raises(InputError, match="state's x changes"):
        Epose(Placed())
    assert Epose(Placed(), replay_symmetries=False).learning.replay_updates


def test_the_buffer_drops_its_oldest_experience():
    module, batch = module_and_batch()
    parts = module.collect(batch, torch.Generator()).split(4)
    buffer = ReplayBuffer(capacity=2 * parts[0].log_probs.numel())
    for part in parts:
        buffer.add(part)
    assert set(map(id, buffer.sample(30, seed=0))) == set(map(id, parts[2:]))


def test_the_buffer_keeps_fewer_transitions_where_states_are_large(monkeypatch):
    module, batch = module_and_batch()
    parts = module.collect(batch, torch.Generator()).split(4)
    part_bytes = sum(field.nbytes for field in parts[0].states)
    monkeypatch.setattr("epose.lit_models.replay._MOST_STATE_BYTES", 3 * part_bytes)
    for part in parts:
        module.replay.add(part)
    assert len(module.replay.stored) == 3


def test_the_gap_counts_only_instances_with_a_reference():
    sums = cost_sums(np.array([11.0, 100]), np.array([10, math.nan]))
    sums += cost_sums(np.array([6.0]), np.array([5.0]))
    expected = {"count": 3, "mean_length": 39, "gap_percent": 15, "reference_count": 2}
    assert cost_figures(sums) == pytest.approx(expected)


def test_soap_steps_equally_far_along_steep_and_shallow_directions():
    torch.manual_seed(0)
    left, right = (torch.linalg.qr(torch.randn(size, 3))[0] for size in (5, 4))
    weight = torch.randn(5, 4, requires_grad=True)
    optimizer = Soap([weight], lr=0.1, betas=(0.5, 0.5))
    for _ in range(60):
        before = weight.detach().clone()
        weight.grad = (left * torch.tensor([1, 0.3, 0.05])) @ right.T
        optimizer.step()
    along = (left.T @ (before - weight.detach()) @ right).diagonal()
    torch.testing.assert_close(along, torch.full((3,), 0.1), atol=0.005, rtol=0)


@pytest.mark.parametrize("size", [30, 250])  # the search renumbers large instances
@pytest.mark.parametrize("problem", ["tsp", "cvrp"])
def test_searched_walks_are_feasible_and_short(problem, size):
    env, batch = ENVS[problem], Batch.of(standard_set(problem, size, 1, "test"))
    walks = searched_experience(env, batch, rollouts=3, seed=0).walks
    mask = env.mask(batch, env.states_along(batch, walks))
    assert mask.gather(2, walks[..., 1:].flatten(1)[..., None]).all()
    assert env.costs(batch, walks).max() < (1 if problem == "tsp" else 2.2) * size**0.5
