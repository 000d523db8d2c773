"""Absent agents and keepers, in every family that plays soccer."""

import msgspec
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scripted_soccer import soccer_plays, soccer_replays, with_absences

import sportsim
from sportsim.models.families import ModelSettings, build
from sportsim.models.vrnn import roles
from sportsim.sim.policy import Clip
from sportsim.sports import SOCCER

PLAYS = with_absences(soccer_plays(6))
MODELS = {
    "linear": {"family": "linear"},
    "graph": {"family": "graph", "width": 8, "latent": 2},
    "tree": {"family": "ordered", "order": "tree", "tree_depth": 1, "width": 8, "latent": 2},
    "playmaker": {"family": "playmaker", "width": 8},
}


def fitted(name):
    policy = build(msgspec.convert(MODELS[name], ModelSettings), SOCCER).eval()
    policy.prepare(soccer_replays(PLAYS), seed=0)
    return policy


@pytest.fixture(scope="module", params=MODELS)
def policy(request):
    return fitted(request.param)


def moves(policy, clip):
    noise = torch.zeros(*clip.present.shape, policy.noise_size)
    return policy.propose(policy.burn_in(clip, clip.present[:, -1], noise), noise[:, 0])[0]


@torch.no_grad()
@pytest.mark.parametrize("end", [10, 35, 38], ids=["one just arrived", "no ball", "the ball is back"])
def test_where_an_absent_agent_is_filed_changes_nothing(policy, end):
    clip = Clip.of(PLAYS[:2, end - 10 : end])
    elsewhere = Clip(torch.where(clip.present[..., None], clip.positions, 40), clip.present)
    there = clip.present[:, -1]
    torch.testing.assert_close(moves(policy, clip)[there], moves(policy, elsewhere)[there])
    assert moves(policy, clip)[there].abs().max() < 3


@pytest.mark.parametrize("name", ["graph", "tree", "playmaker"])
def test_absent_agents_add_nothing_to_the_likelihood_or_the_loss(name):
    policy, clip = fitted(name), Clip.of(PLAYS[:1, 25:70])
    noise = torch.zeros(1, 13, 23, policy.noise_size)
    terms = policy.clip_log_prob(clip[:13], 3, noise)
    assert torch.equal(terms != 0, clip.present[:, 3:13] & clip.present[:, 2:12])
    clip = clip[: 13 + policy.hindsight]
    elsewhere = Clip(torch.where(clip.present[..., None], clip.positions, 40), clip.present)
    loss = policy.loss(clip, 3, noise)["loss"]
    torch.testing.assert_close(loss, policy.loss(elsewhere, 3, noise)["loss"])
    loss.backward()
    assert all(weights.grad.isfinite().all() for weights in policy.parameters())


def test_a_rollout_invents_nobody(policy):
    result = sportsim.rollout(soccer_replays(PLAYS[:1]), {"defense": policy, "ball": policy}, windows=[0, 1])
    expected = np.isnan(result.truth)
    expected[0, 10:, 0], expected[1, 10:, 0] = False, True  # a driven ball stays as it was at the handover
    np.testing.assert_array_equal(np.isnan(result.positions[:, 0]), expected)
    assert not result.broken.any()


@torch.no_grad()
@pytest.mark.parametrize("name", ["graph", "playmaker"])
def test_outfield_players_are_interchangeable_and_a_keeper_is_not(name):
    policy, clip = fitted(name), Clip.of(PLAYS[:1, :10])
    for key, weights in policy.named_parameters():
        weights += key.endswith(".keeper") * torch.linspace(-1, 1, weights.shape[-1])
    for pair, alike in ([2, 3], True), ([1, 3], False):
        order = np.arange(23)
        order[pair] = pair[::-1]
        swapped = moves(policy, Clip(clip.positions[:, :, order], clip.present[:, :, order]))
        assert torch.allclose(swapped[:, 1:], moves(policy, clip)[:, order][:, 1:], atol=1e-5) == alike


def test_keepers_keep_their_roles_wherever_they_stand():
    play = PLAYS[:1, :10].copy()
    play[:, :, [1, 9]] = play[:, :, [9, 1]]
    assert fitted("tree").order(Clip.of(play))[0, [0, 1, 12]].tolist() == [0, 1, 12]


@given(st.integers(0, 1000))
def test_roles_are_found_when_every_formation_lacks_someone(seed):
    rng, types = np.random.default_rng(seed), np.zeros(4, int)
    template = np.array([(30, 10), (30, 50), (70, 10), (70, 50)], np.float32)
    formations = np.tile(template, (40, 1, 1))
    formations[np.arange(40), np.arange(40) % 4] = np.nan
    shuffled = roles.arranged(formations, rng.permuted(np.tile(np.arange(4), (40, 1)), axis=1))
    np.testing.assert_array_equal(
        roles.arranged(shuffled, roles.align(shuffled, template, types)), formations
    )
    (found,) = roles.fit_tree(shuffled, types, 0, rng)
    np.testing.assert_allclose(sorted(found.round().tolist()), template, atol=1)
