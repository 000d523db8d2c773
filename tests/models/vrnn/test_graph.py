import itertools

import pytest
import torch
from plain_gvrnn import PlainGvrnn

from sportsim.models.families import build
from sportsim.models.vrnn.graph import GraphSettings
from sportsim.sim.policy import Clip, Frame
from sportsim.sports import BASKETBALL

VARIANTS = [
    GraphSettings(variational=variational, typed=typed, full=full, width=16, latent=3)
    for variational, typed, full in itertools.product([True, False], repeat=3)
]


@pytest.fixture
def positions(scripted):
    return torch.from_numpy(scripted.windows(9, 30).read([0, 5]))


def noise_for(policy):
    return policy.draw_noise(2, 9, 11, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("settings", VARIANTS)
def test_the_bound_is_the_papers(settings, positions):
    policy = build(settings, BASKETBALL)
    noise = noise_for(policy)
    expected = PlainGvrnn(policy).bound(positions, noise, 3)
    torch.testing.assert_close(
        policy.clip_log_prob(Clip.of(positions), 3, noise), expected, rtol=1e-3, atol=1e-3
    )


@pytest.mark.parametrize("settings", VARIANTS)
def test_generation_is_the_papers(settings, positions):
    policy, present = build(settings, BASKETBALL), torch.ones(2, 11, dtype=torch.bool)
    noise = noise_for(policy)
    state, made = policy.burn_in(Clip.of(positions[:, :4]), present, noise), [positions[:, 3]]
    for t in range(4, 9):
        step, state = policy.propose(state, noise[:, t])
        made.append(made[-1] + step)
        state = policy.see(state, Frame(made[-1], present, own=present), -noise[:, t])
    expected = PlainGvrnn(policy).generate(positions[:, :4], noise)
    torch.testing.assert_close(torch.stack(made[1:], 1), expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("settings", VARIANTS)
def test_permuting_agents_permutes_the_output(settings, positions):
    policy = build(settings, BASKETBALL)
    noise = noise_for(policy)
    terms = policy.clip_log_prob(Clip.of(positions), 3, noise)

    def commutes(order):
        permuted = policy.clip_log_prob(Clip.of(positions[:, :, order]), 3, noise[:, :, order])
        return torch.allclose(permuted, terms[:, :, order], rtol=1e-3, atol=1e-3)

    assert commutes([0, 3, 1, 2, 5, 4, 10, 9, 8, 7, 6])
    assert commutes([6, 7, 0, 1, 2, 3, 4, 5, 8, 9, 10]) != settings.typed


@pytest.mark.parametrize("full", [True, False])
def test_agents_interact_on_the_full_graph_alone(full, positions):
    policy = build(GraphSettings(full=full, width=16), BASKETBALL)
    moved = positions + 5 * (torch.arange(11) == 0)[:, None]
    before, after = (
        policy.clip_log_prob(Clip.of(p), 3, noise_for(policy))[..., 1:] for p in (positions, moved)
    )
    assert torch.equal(before, after) != full
