"""Each objective against a worked example, and what it may and may not change."""

import math
from dataclasses import asdict

import numpy as np
import pytest
import torch
from support import TINY_TRAINING
from torch import tensor

from epose.datamodules.standard import standard_set
from epose.envs import ENVS, Batch
from epose.lit_models import losses
from epose.lit_models.config import train_settings
from epose.lit_models.epose import Epose
from epose.lit_models.gaps import cost_figures, cost_sums
from epose.lit_models.replay import ReplayBuffer
from epose.lit_models.searched import searched_experience
from epose.lit_models.soap import Soap


def test_soft_value():
    value = losses.soft_value(tensor([0.25, 0.75]).log(), tensor([-4.0, -2.0]), tensor(0.1))
    assert value == pytest.approx(-2.5 + 0.1 * (0.25 * math.log(4) + 0.75 * math.log(4 / 3)))


@pytest.mark.parametrize(
    ("trace", "expected"), [(0.0, [-6, -4.5, -3]), (0.5, [-6.375, -4.75, -3]), (1.0, [-7, -5, -3])]
)
def test_q_targets(trace, expected):
    rewards, values, taken = tensor([-1.0, -2, -3]), tensor([9, -5, -2.5]), tensor([9, -4, -2.5])
    assert losses.q_targets(rewards, values, taken, torch.full((3,), trace)).tolist() == expected


def test_q_loss_sums_the_twins_and_skips_padding():
    twins, targets = tensor([[1.0, 2, 50], [3, 0, 50]]), tensor([1.0, 0, 0])
    assert losses.q_loss(twins, targets, tensor([True, True, False])) == (0 + 2 + 2 + 0) / 2


def test_policy_loss_truncates_ratios_but_keeps_their_gradients():
    log_ratio = tensor([1.0, 9, 9, 0.5]).log().requires_grad_()
    advantage, ones = tensor([2.0, 1, -2, -2]), torch.ones(4)
    loss = losses.policy_loss(log_ratio, advantage, ones, tensor(0.1), ones, max_ratio=4)
    loss.backward()
    assert loss.item() == pytest.approx(-(2 + 4 - 8 - 1 + 0.4))
    assert log_ratio.grad.tolist() == pytest.approx([-2, -4, 8, 1])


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


def gradients(*overrides, change=lambda module, lesson: lesson):
    (module, batch), generator = module_and_batch(*overrides), torch.Generator().manual_seed(0)
    lesson = module.collect(batch, generator)
    module.objectives(change(module, lesson), generator)[0].backward()
    trained = {name: p.grad for name, p in module.named_parameters() if p.requires_grad}
    assert all(gradient is not None for gradient in trained.values())  # or DDP would hang
    return torch.cat([g.flatten() for name, g in trained.items() if name.startswith("policy.")])


def other_q(module, lesson):
    module.q.from_node.weight.data *= 5
    return lesson


@pytest.mark.parametrize("problem", ["tsp", "sdvrp"])
@pytest.mark.parametrize("experiment", ["experiment=epose", "experiment=paper"])
def test_q_and_the_stored_behaviour_shape_the_policys_gradient(experiment, problem):
    def other_behaviour(module, lesson):
        return lesson._replace(log_probs=lesson.log_probs * 1.1)

    usual = gradients(experiment, f"problem={problem}")
    for change in (other_q, other_behaviour):
        assert not torch.allclose(usual, gradients(experiment, f"problem={problem}", change=change))


def test_the_q_loss_itself_never_reaches_the_policy():
    module, batch = module_and_batch()
    lesson = module.collect(batch, torch.Generator())
    states = module.env.states_along(batch, lesson.walks)
    module.q_loss(lesson, module.policy.encode(batch), states, tensor(0.1)).backward()
    reached = {name.split(".")[0] for name, p in module.named_parameters() if p.grad is not None}
    assert reached == {"q"}


def test_with_no_weight_q_is_left_out():
    assert torch.equal(gradients("model.q_weight=0"), gradients("model.q_weight=0", change=other_q))


def test_the_buffer_drops_its_oldest_experience():
    module, batch = module_and_batch()
    parts = module.collect(batch, torch.Generator()).split(4)
    buffer = ReplayBuffer(capacity=2 * parts[0].log_probs.numel())
    for part in parts:
        buffer.add(part)
    assert set(map(id, buffer.sample(30, seed=0))) == set(map(id, parts[2:]))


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
