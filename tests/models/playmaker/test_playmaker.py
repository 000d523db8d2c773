import numpy as np
import pytest
import stress
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

import sportsim
from sportsim.models.playmaker import mixture
from sportsim.models.playmaker.objective import padded
from sportsim.sim.policy import Clip, Frame, repeated


@pytest.fixture(scope="module")
def policy():
    return sportsim.load_policy("basketball/playmaker")


@pytest.fixture
def clip(scripted):
    return Clip.of(scripted.windows(10, 30).read([1]))


def after(policy, clip):
    return policy.burn_in(clip, clip.present[:, 0], torch.zeros(1, len(clip), 11, 4))


@given(st.integers(0, 1000))
def test_a_mixture_has_the_density_and_moments_of_its_gaussians(seed):
    generator = torch.Generator().manual_seed(seed)
    parameters = 0.5 * torch.randn(3, 6, generator=generator, dtype=torch.float64)
    weights, means = parameters[:, 0].softmax(0).numpy(), parameters[:, 1:3].numpy()
    roots = [np.diag(np.exp(p[3:5])) @ [[1, 0], [p[5], 1]] for p in parameters.numpy()]
    density = sum(
        w * multivariate_normal(m, r @ r.T).pdf([0.3, -1])
        for w, m, r in zip(weights, means, roots, strict=True)
    )
    assert mixture.log_prob(parameters, torch.tensor([0.3, -1])).exp().item() == pytest.approx(density, 1e-5)
    draws = mixture.sample(
        parameters.expand(20_000, 3, 6), torch.randn(20_000, 3, generator=generator)
    ).numpy()
    second = sum(w * (r @ r.T + np.outer(m, m)) for w, m, r in zip(weights, means, roots, strict=True))
    np.testing.assert_allclose(draws.T @ draws / len(draws), second, atol=0.06 * second.max())


@torch.no_grad()
def test_stepping_reads_what_the_training_pass_does(policy, clip):
    hidden, blind = torch.zeros(1, 11, policy.settings.width), torch.zeros(1, 10, dtype=torch.bool)
    whole, _ = policy.network.encode(padded(clip), hidden, blind)
    torch.testing.assert_close(after(policy, clip)["embedding"], whole.embedding[:, -1], rtol=0, atol=1e-3)


@torch.no_grad()
def test_permuting_team_mates_permutes_the_likelihoods(policy, clip):
    order, noise = [0, 3, 1, 2, 5, 4, 10, 9, 8, 7, 6], torch.zeros(1, 10, 11, 4)
    permuted = policy.clip_log_prob(Clip(clip.positions[:, :, order], clip.present), 3, noise)
    torch.testing.assert_close(
        permuted, policy.clip_log_prob(clip, 3, noise)[..., order], rtol=1e-3, atol=1e-2
    )


@torch.no_grad()
def test_the_likelihood_is_a_density_whose_mean_is_that_of_the_samples(policy, clip):
    state, side = after(policy, clip), torch.linspace(-1.5, 1.5, 151)
    moves = policy.propose(
        repeated(state, 2000), torch.randn(2000, 11, 4, generator=torch.Generator().manual_seed(0))
    )[0]
    offsets = torch.cartesian_prod(side, side)[:, None] * moves.std(0).mean(-1, keepdim=True) * 4
    tried = Frame(
        clip.positions[:, -1] + moves.mean(0) + offsets, clip.present[:, -1].expand(len(offsets), -1)
    )
    area = (offsets[1, :, 1] - offsets[0, :, 1]).square()
    mass = policy.log_prob(repeated(state, len(offsets)), tried, None).exp() * area
    np.testing.assert_allclose(mass.sum(0), 1, atol=0.04)
    np.testing.assert_allclose((mass[..., None] * offsets).sum(0), 0, atol=0.06)


def test_a_goal_draws_its_player(policy, scripted):
    pinned, free = stress.goal_gaps(policy, scripted)
    assert np.median(pinned) < 5 < np.median(free)


@pytest.mark.parametrize(
    ("intruder", "actions"),
    [
        (None, None),
        *((who, how) for who in ("offense_0", "defense", "ball") for how in ("random", "constant")),
    ],
)
def test_it_stays_sane_for_24_seconds(policy, games, intruder, actions):
    share = stress.sane_share(policy, games.split("test"), intruder, actions, count=40)
    print(f"{intruder}, {actions}: {share:.2%} of frames near the court and under 25 ft/s")
    assert share >= 0.99


def test_the_defense_follows_the_ball_handler(policy, games):
    share = stress.followed_share(policy, games.split("test"))
    print(f"a defender ends within 8 ft in {share:.1%} of plays")
    assert share >= 0.8


def test_it_plays_like_real_teams(policy, games):
    table = sportsim.evaluate({"ours": policy}, games, "realism", baselines=False, max_windows=200).tables[
        "realism"
    ]
    ours, real = ({key: table[row, key].value for key in table.rows["real"]} for row in ("ours", "real"))
    assert ours["ball_lost"] < 2 and ours["ball_near"] == pytest.approx(real["ball_near"], abs=8)
    assert ours["passes"] == pytest.approx(real["passes"], 0.3)
    for key in ("speed", "acceleration", "marking"):
        assert ours[key] == pytest.approx(real[key], 0.1)
    assert sum(parameter.numel() for parameter in policy.parameters()) < 1e6
