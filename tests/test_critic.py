"""The figures of what is left, the twin Q that is fitted to them, and the beam that they rank."""

import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from support import needs_gpu, seeds

import epose
from epose.datamodules.standard import standard_set
from epose.envs import ENVS, Batch, spanning_trees
from epose.envs.relaxation import relax
from epose.lit_models.epose import Epose
from epose.policy.beam import beam_walks
from epose.policy.cost_to_go import remaining_figures
from epose.policy.decoding import decode
from epose.policy.geometry import Geometry


def geometry_of(problem, size, seed=0, count=2, distribution="uniform"):
    env = ENVS[problem]
    batch = env.generate(np.random.default_rng(seed), size, count, distribution).batch()
    return Geometry(batch, env)


@pytest.mark.parametrize("way", [spanning_trees.spanning_trees, spanning_trees._side_by_side])
@given(seeds, st.integers(1, 12), st.sampled_from(["uniform", "mixed"]))
def test_trees_cost_what_scipys_do(way, seed, size, distribution):
    lengths = geometry_of("tsp", size, seed, distribution=distribution).lengths
    generator = torch.Generator().manual_seed(seed)
    tolls = torch.rand(2, size, generator=generator) - 0.5
    members = (torch.rand(2, 4, size, generator=generator) < 0.6).float()
    trees, costs = way(lengths, tolls, members), lengths + tolls[:, None] + tolls[..., None]
    for row, state in itertools.product(range(2), range(4)):
        nodes, parents = members[row, state].nonzero()[:, 0], trees.parents[row, state]
        edges = max(0, len(nodes) - 1)
        # SciPy takes a cost of 0 for no edge.
        tree = minimum_spanning_tree((costs[row][nodes][:, nodes] + 5).double().numpy().copy())
        linked = parents != torch.arange(size)
        assert linked.sum() == edges
        for found in (trees.costs[row, state], costs[row, linked, parents[linked]].sum()):
            assert found.item() == pytest.approx(tree.sum() - 5 * edges, abs=1e-4)


@given(seeds, st.integers(1, 5))
def test_the_path_parts_never_exceed_the_best_way_to_finish(seed, visited):
    geometry = geometry_of("tsp", 8, seed, count=1)
    env, batch = geometry.env, geometry.batch
    state = env.states_along(batch, torch.arange(8)[None, None]).select(torch.tensor([[visited]]))
    ways = [(visited, *rest, 0) for rest in itertools.permutations(range(visited + 1, 8))]
    best = batch.legs(torch.tensor(ways)[None]).sum(-1).min()
    assert 0.6 * best < sum(geometry.survey.path_parts(state)) <= best + 1e-5


def test_the_relaxation_finds_the_tour_around_an_ellipse():
    angles = torch.linspace(0, 6, 12)
    coords = torch.stack([0.5 + 0.5 * angles.cos(), 0.5 + 0.2 * angles.sin()], dim=-1)[None]
    survey = Geometry(Batch(coords=coords), ENVS["tsp"]).survey
    (usage,) = relax(survey.lengths, survey.spacing, rounds=64).usage()
    assert usage.sum().item() == pytest.approx(24)
    assert usage[torch.arange(12), torch.arange(12).roll(1)].min() > 0.9


def test_rings_count_the_load_on_board_as_a_customer():
    coords = np.array([[[0, 0], [0.1, 0], [0.3, 0], [0.7, 0]]])
    batch, env = Batch.of((coords, [[0, 6, 6, 3]], [10])), ENVS["cvrp"]
    state = env.reset(batch, torch.tensor([[3]]))
    tree, home, _, load_crossings, vehicle_crossings, *_ = remaining_figures(
        Geometry(batch, env), state
    )[0, 0].tolist()
    assert (tree, home) == pytest.approx((0.7, 0.7))
    assert load_crossings == pytest.approx(0.3 * 0.4 + 0.9 * 0.2 + 1.5 * 0.1)
    assert vehicle_crossings == pytest.approx(0.4 + 0.2 + 2 * 0.1)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("problem", ENVS)
def test_a_fitted_q_explains_the_returns_of_walks_that_it_has_not_seen(problem, device):
    torch.manual_seed(0)
    module = Epose(problem).to(device)
    seen, unseen = (
        module.collect(
            geometry_of(problem, 20, seed, count=16).batch.to(device),
            torch.Generator(device).manual_seed(seed),
        )
        for seed in range(2)
    )
    module.q.judge(module.policy, seen, module.learning)
    figures = remaining_figures(Geometry(unseen.batch, module.env), unseen.states)
    to_go = -module.env.rewards(unseen.batch, unseen.walks).flip(-1).cumsum(-1).flip(-1)
    misses = to_go - module.policy.cost_to_go(figures).view_as(to_go)
    assert misses.var(1).mean() < 0.85 * to_go.var(1).mean()


def test_a_figure_that_all_walks_share_gets_no_weight():
    module = Epose("tsp", q_rollouts=1, rollouts=7)
    fresh = module.collect(geometry_of("tsp", 20).batch, torch.Generator().manual_seed(0))
    module.q.judge(module.policy, fresh, module.learning)
    assert module.q.weights[:, -2:].abs().max() < 1e-6 < module.q.weights[:, 0].min()


@pytest.mark.parametrize("problem", ["cvrp", "sdvrp"])
def test_the_shipped_critic_improves_the_beam(problem):
    policy = epose.load_policy(f"pretrained/{problem}")
    batch = Batch.of(standard_set(problem, 50, 32, "validation"))
    blind, ranked = (
        decode(policy, batch, "beam", beam_width=8, **weight)[1].mean()
        for weight in ({"critic_weight": 0}, {})
    )
    assert ranked < blind


def test_a_late_beam_ends_as_one_whole_walk():
    policy, batch = epose.load_policy("pretrained/tsp"), geometry_of("tsp", 20).batch
    steps = itertools.count()
    walks = beam_walks(policy, batch, 8, critic_weight=4, is_late=lambda: next(steps) > 9)
    assert torch.equal(walks.sort().values, torch.arange(20).expand(2, 1, -1))
