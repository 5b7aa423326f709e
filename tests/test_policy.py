"""Environments, the decoder and the decoding strategies."""

import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import needs_gpu, seeds

import epose
from epose.envs import ENVS, State
from epose.lit_models.config import train_settings
from epose.policy import decoding, pending_sums
from epose.policy.decoding import STRATEGIES, decode
from epose.policy.geometry import SURROUNDING_RANKS, Geometry
from epose.policy.merging import state_keys
from epose.policy.network import Policy
from epose.policy.rollout import roll_out
from epose.policy.walk_plans import walk_to_plan
from epose.tasks.plans import plan_to_solution

SETTINGS = {name: train_settings([f"policy={name}"]).policy for name in ("plain", "default")}
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


def policy_and_batch(problem, network, size=12, seed=0, sharpness=1.0):
    torch.manual_seed(seed)
    policy = Policy(ENVS[problem], SETTINGS[network]).eval().requires_grad_(False)
    policy.decoder.node_query.weight *= sharpness
    policy.decoder.context_query.weight *= sharpness
    policy.decoder.logit_key.weight *= 20
    return policy, policy.env.generate(np.random.default_rng(seed), size, 3, "mixed").batch()


def sample(policy, batch, rollouts=8):
    first = policy.env.default_first(batch)[:, None].expand(-1, rollouts)
    return roll_out(policy, batch, first, torch.Generator(first.device).manual_seed(0))


@given(
    seeds, *map(st.sampled_from, (list(ENVS), list(SETTINGS), list(STRATEGIES))), st.integers(1, 14)
)
def test_rollouts_are_always_feasible(seed, problem, network, strategy, size):
    policy, batch = policy_and_batch(problem, network, size, seed)
    if problem != "tsp":
        batch.demand[0, 1] = 0
        batch.demand[1, 1] = batch.capacity[1] * (3 if problem == "sdvrp" else 1)
    walks, lengths = decode(policy, batch, strategy, seed, samples=8, beam_width=3)
    for row, (walk, length) in enumerate(zip(walks.numpy(), lengths, strict=True)):
        one = batch.select(row).arrays()
        assert policy.env.check(one, walk).cost == pytest.approx(float(length), abs=1e-4)
        instance = policy.env.instance(one)
        if problem != "cvrptw":
            planned = plan_to_solution(instance, walk_to_plan(policy.env, one, walk))
            assert epose.check(instance, planned).cost == pytest.approx(float(length), abs=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("sharpness", [1, 30, 1000])
@pytest.mark.parametrize("network", SETTINGS)
@pytest.mark.parametrize("problem", ENVS)
def test_replayed_log_probabilities_equal_the_rollouts(problem, network, sharpness, device):
    policy, batch = policy_and_batch(problem, network, sharpness=sharpness)
    policy, batch = policy.to(device), batch.to(device)
    walks, log_probs = sample(policy, batch)
    states = policy.env.states_along(batch, walks)
    logits = policy.logits(policy.encode(batch), states, policy.env.mask(batch, states))
    replayed = logits.log_softmax(-1).gather(2, walks[..., 1:].flatten(1)[..., None])
    torch.testing.assert_close(replayed.view_as(log_probs), log_probs, atol=2e-3, rtol=0)


@pytest.mark.parametrize("sharpness", [1, 30, 1000])
@pytest.mark.parametrize("problem", ENVS)
def test_the_fast_decoder_equals_textbook_attention(problem, sharpness):
    policy, batch = policy_and_batch(problem, "plain", sharpness=sharpness)
    env, encoding = policy.env, policy.encode(batch)
    states = env.states_along(batch, sample(policy, batch, 2).walks)
    mask, nodes, rows = env.mask(batch, states), encoding.embeddings, torch.arange(3)[:, None]

    context = env.contexts(nodes)[rows, env.context_index(batch, states)]
    query = policy.decoder.graph_query(nodes.mean(1, keepdim=True)) + policy.decoder.context_query(
        context
    )
    query = query + policy.decoder.node_query(nodes[rows, states.current])  # (B, S, D)
    if problem == "cvrptw":
        query = query + policy.decoder.state_query(env.state_features(batch, states))
    per_node = (
        policy.decoder.logit_key(nodes),
        *policy.decoder.glimpse_key_value(nodes).chunk(2, -1),
    )
    per_state = [part[:, None].expand(*mask.shape, -1) for part in per_node]  # (B, S, N, D)
    if problem == "sdvrp":
        owed = env.dynamic_feature(batch, states)[..., None]
        per_state = [
            p + owed * s for p, s in zip(per_state, policy.decoder.dynamic_shifts, strict=True)
        ]
    logit_keys, keys, values = per_state
    heads = [part.unflatten(-1, (8, 16)) for part in (query, keys, values)]
    scores = torch.einsum("bshd,bsnhd->bshn", *heads[:2]) / 4
    weights = scores.masked_fill(mask[:, :, None] == 0, -torch.inf).softmax(-1)
    glimpse = torch.einsum("bshn,bsnhd->bshd", weights, heads[2]).flatten(2)
    logits = 10 * torch.tanh(torch.einsum("bsd,bsnd->bsn", glimpse, logit_keys) / 128**0.5)
    expected = logits.masked_fill(mask == 0, -torch.inf).softmax(-1)

    policy.decoder.tabulate(encoding)
    found = policy.logits(encoding, states, mask).softmax(-1)
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("problem", ENVS)
def test_guessing_ahead_gives_the_walk_of_single_steps(problem):
    policy, batch = policy_and_batch(problem, "default", size=40)
    together = decode(policy, batch, "greedy")[0]
    for row, expected in enumerate(together):
        (alone,) = decode(policy, batch.select(slice(row, row + 1)), "greedy")[0]
        assert alone.tolist() + [0] * (len(expected) - len(alone)) == expected.tolist()


@pytest.mark.parametrize("problem", ENVS)
@pytest.mark.parametrize("way", ["pending_sums", "_around_every_node", "_from_copied_rows"])
@pytest.mark.parametrize("has_table", [True, False])
def test_kernels_are_summed_alike_in_every_way(problem, way, has_table, monkeypatch):
    policy, batch = policy_and_batch(problem, "default", size=30)
    pending = policy.env.states_along(batch, sample(policy, batch, 1).walks).pending
    choices = torch.randint(batch.nodes, (4, *pending.shape[:2]))
    rows = Geometry(batch, policy.env).kernels[torch.arange(3)[:, None], choices]
    monkeypatch.setattr("epose.policy.geometry._BLOCK_PAIRS", 700)
    geometry = Geometry(batch, policy.env)
    geometry.keeps_kernels = has_table
    found = getattr(pending_sums, way)(geometry, pending, choices)
    torch.testing.assert_close(found, torch.einsum("kbscn,bsn->ckbs", rows, pending))


@given(seeds, st.sampled_from(list(ENVS)), st.integers(1, 30))
def test_crowding_is_measured_to_the_true_nearest_nodes(seed, problem, size):
    policy, batch = policy_and_batch(problem, "default", size, seed)
    geometry = Geometry(batch, policy.env)
    ranks = torch.tensor(SURROUNDING_RANKS).clamp(max=batch.nodes - 1)
    torch.testing.assert_close(geometry._nearest, geometry.lengths.sort().values[..., ranks])


@pytest.mark.parametrize("problem", ["tsp", "cvrp", "sdvrp"])  # time does not scale with them
def test_local_features_ignore_turning_mirroring_and_scaling(problem):
    policy, batch = policy_and_batch(problem, "default")
    batch = batch.replace(coords=torch.rand_like(batch.coords))  # a grid has ties
    states = policy.env.states_along(batch, sample(policy, batch, 1).walks[..., :8])
    mask = policy.env.mask(batch, states)
    moved = batch.replace(coords=batch.coords @ torch.tensor([[0.3, 0.4], [0.4, -0.3]]) + 0.2)
    one, other = (
        policy.decoder.local(Geometry(image, policy.env), states, mask, 0 * mask)
        for image in (batch, moved)
    )
    assert one.std() > 0.01
    torch.testing.assert_close(one, other, atol=1e-3, rtol=0)


@needs_gpu
@pytest.mark.parametrize("network", SETTINGS)
@pytest.mark.parametrize("problem", ENVS)
def test_cuda_graphs_decode_as_the_cpu_does(problem, network):
    for size in (12, 30, 7):  # each graph takes over the memory of the one before
        policy, batch = policy_and_batch(problem, network, size)
        batch = batch.replace(coords=torch.rand_like(batch.coords))
        expected = decode(policy, batch, "multistart")[1]
        found = decode(policy.cuda(), batch.to("cuda"), "multistart")[1]
        torch.testing.assert_close(found.cpu(), expected)


@needs_gpu
@pytest.mark.parametrize("problem", ENVS)
def test_the_host_waits_for_the_gpu_only_a_few_times_per_rollout(problem):
    policy, batch = policy_and_batch(problem, "default", size=200)
    policy, batch = policy.cuda(), batch.to("cuda")
    sample(policy, batch)
    torch.cuda.set_sync_debug_mode("warn")
    with pytest.warns(UserWarning, match="synchroniz") as waits:
        sample(policy, batch)
    torch.cuda.set_sync_debug_mode("default")
    assert len(waits) <= (3 if problem == "tsp" else 15)


@pytest.mark.parametrize("device", DEVICES)
def test_sampling_follows_the_probabilities(device):
    policy, batch = policy_and_batch("cvrp", "default", size=5)
    policy, batch = policy.to(device), batch.to(device)
    walks, log_probs = sample(policy, batch.select(slice(1)), 20_000)
    shares = walks[0, :, 1].bincount(minlength=6)[walks[0, :, 1]] / 20_000
    torch.testing.assert_close(shares, log_probs[0, :, 0].exp(), atol=0.012, rtol=0)


@pytest.mark.parametrize("problem", ENVS)
def test_rewards_add_up_to_minus_the_length(problem):
    policy, batch = policy_and_batch(problem, "default")
    walks = sample(policy, batch).walks
    torch.testing.assert_close(
        -policy.env.rewards(batch, walks).sum(-1), policy.env.costs(batch, walks)
    )


def test_augmentation_tries_eight_different_images_of_the_same_shape():
    policy, batch = policy_and_batch("tsp", "plain")
    images = batch.select(torch.zeros(8, dtype=torch.long)).mirrored(torch.arange(8))
    legs = images.legs(torch.arange(12).expand(8, 1, -1))
    assert len(images.coords.unique(dim=0)) == 8
    torch.testing.assert_close(legs, legs[:1].expand_as(legs))
    greedy, multistart, augment = (
        decode(policy, batch, s)[1] for s in ("greedy", "multistart", "augment")
    )
    assert (augment <= multistart + 1e-5).all()
    assert (multistart <= greedy + 1e-5).all()


@pytest.mark.parametrize("problem", ENVS)
def test_small_chunks_give_the_same_best_walks(problem, monkeypatch):
    policy, batch = policy_and_batch(problem, "default")
    batch = batch.replace(coords=torch.rand_like(batch.coords))
    expected = decode(policy, batch, "augment")[1]
    monkeypatch.setattr(decoding, "_CPU_CHUNK", decoding._CPU_CHUNK._replace(states=5))
    torch.testing.assert_close(decode(policy, batch, "augment")[1], expected)


@pytest.mark.parametrize("problem", ["cvrp", "sdvrp"])
def test_a_huge_capacity_does_not_overflow(problem):
    policy, batch = policy_and_batch(problem, "default")
    batch = batch.replace(capacity=torch.full((3,), 10**18))
    state = policy.env.reset(batch, policy.env.default_first(batch)[:, None])
    assert policy.env.context_index(batch, state).flatten().tolist() == [100] * 3


@pytest.mark.parametrize("problem", ENVS)
def test_merging_equal_states_changes_no_sample(problem, monkeypatch):
    policy, batch = policy_and_batch(problem, "default", size=9)
    one = batch.select(slice(1)).replace(coords=torch.rand_like(batch.coords[:1]))
    merged = sample(policy, one, 300)
    monkeypatch.setattr("epose.policy.merging._MERGE_FROM_ROLLOUTS", 301)
    torch.testing.assert_close(merged, sample(policy, one, 300))


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64])
def test_states_whose_clocks_differ_at_all_are_not_merged(dtype):
    clock = torch.tensor([[0.25, 0.75, 0.25, 0.25, 0, 1, 2]], dtype=dtype)
    clock[0, 3] *= 1 + torch.finfo(dtype).eps
    nodes = torch.zeros_like(clock, dtype=torch.long)
    state = State(current=nodes, anchor=nodes, pending=torch.ones(1, 7, 3), clock=clock)
    (keys,) = state_keys(state)
    assert keys[0] == keys[2]
    assert len(keys.unique()) == 6


def test_a_beam_of_one_is_greedy_and_merging_makes_a_modest_one_exact():
    policy, batch = policy_and_batch("tsp", "default", size=7)
    assert torch.equal(
        decode(policy, batch, "beam", beam_width=1)[0], decode(policy, batch, "greedy")[0]
    )
    tours = torch.tensor([(0, *rest) for rest in itertools.permutations(range(1, 7))])
    optima = policy.env.costs(batch, tours.expand(3, -1, -1)).amin(1)
    # Of the 720 walks from each start, at most 60 are in different states at a time.
    torch.testing.assert_close(decode(policy, batch, "beam", beam_width=7 * 60)[1], optima)


@pytest.mark.parametrize("strategy", ["beam", "sampling"])
def test_several_starts_give_whole_tours_where_all_points_coincide(strategy):
    policy, batch = policy_and_batch("tsp", "default", size=6)
    walks, _ = decode(policy, batch.replace(coords=0 * batch.coords), strategy, samples=8)
    assert torch.equal(walks.sort().values, torch.arange(6).expand(3, -1))
