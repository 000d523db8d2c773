import itertools

import numpy as np
import pytest
import torch
from scripted_plays import basketball_plays
from torch.nn.functional import max_pool2d

from sportsim.data.replays import Replays
from sportsim.errors import SportsimError
from sportsim.games.basketball.grids import cell_of, likeliest_action
from sportsim.models.families import build
from sportsim.models.hpn.occupancy import VIEWS
from sportsim.models.hpn.settings import HpnSettings
from sportsim.sim.policy import Clip
from sportsim.sim.rollouts.results import Rollout
from sportsim.sim.rollouts.run import rollout_blocks
from sportsim.sports import BASKETBALL
from sportsim.training.recipe import load_recipe

ZOO = {
    "cnn": "cnn",
    "gru-cnn": "gru-cnn",
    "hpn-cc": "cc",
    "hpn-stack": "stack",
    "hpn": "attention",
    "hpn-aux": "aux",
}


@pytest.fixture(scope="module")
def replays():
    return Replays.from_arrays(basketball_plays(3, seed=0))


@pytest.fixture
def clip(replays):
    """Two scenes of six frames, with one player off the court and one who comes and goes."""
    positions = replays.windows(6, 20).read([0, 4])
    positions[0, :, 2] -= 30
    positions[1, 2:4, 3] = np.nan
    return Clip.of(positions)


def small(variant="attention"):
    return build(HpnSettings(variant, width=16, channels=4), BASKETBALL).eval()


def noise_for(policy, *shape):
    return policy.draw_noise(*shape, generator=torch.Generator().manual_seed(0))


def driving(*agents_by_scene):
    return torch.tensor([[k in agents for k in range(11)] for agents in agents_by_scene])


def dense_view(view, positions, present, agent):
    """The plain way: light the whole 0.25 ft image, crop it, and pool it."""
    margin = 256
    image = torch.zeros(4, 376 + 2 * margin, 200 + 2 * margin)
    cells = cell_of(positions) + margin
    for other in np.flatnonzero(present):
        channel = 1 if other == agent else 0 if other == 0 else 2 if (other > 5) == (agent > 5) else 3
        image[channel, cells[other, 0], cells[other, 1]] = 1
    size = torch.tensor(view.shape) * view.pool
    x, y = cells[agent] - size // 2 if view.centred else (margin, margin)
    return max_pool2d(image[:, x : x + size[0], y : y + size[1]], view.pool)


def test_sparse_views_equal_the_dense_image_pooled(clip):
    network, agents, clip = small().network, [0, 2, 7], clip[2:3]
    inputs, _ = network.observe(network.initial_state(torch.tensor([agents] * 2)), clip)
    for view, tower, sparse in zip(VIEWS, network.micro_trunk.towers, inputs.views, strict=True):
        pairs = itertools.product(range(2), agents)
        dense = torch.stack([dense_view(view, clip.positions[b, 0], clip.present[b, 0], k) for b, k in pairs])
        assert torch.equal(sparse, dense)
        torch.testing.assert_close(tower(sparse), tower(dense))


def test_nothing_finer_than_a_cell_is_seen(clip):
    policy, snapped = small(), Clip((cell_of(clip.positions) + 0.5) / 4, clip.present)
    torch.testing.assert_close(policy.predict(clip, [1]), policy.predict(snapped, [1]), rtol=0, atol=0)


def test_cnn_has_no_memory(clip):
    policy = small("cnn")
    whole, last = (policy.predict(frames, [1])["micro"][:, -1] for frames in (clip, clip[-1:]))
    torch.testing.assert_close(whole, last)


def test_micro_is_the_hadamard_product(clip):
    outputs = small().predict(clip, [1, 6])
    product = outputs["raw_micro"] * outputs["attention"][..., None, :, :]
    assert product.shape == (2, 6, 2, 4, 17, 17)
    torch.testing.assert_close(outputs["micro"], product / product.sum((-1, -2), keepdim=True))


@pytest.mark.parametrize("variant", ZOO.values())
def test_stepping_agrees_with_the_training_pass(variant, clip):
    policy, driven = small(variant), driving([2], [0, 3, 9])
    noise, whole = noise_for(policy, 2, 6, 11), policy.predict(clip, range(11))
    state = policy.burn_in(clip[:2], driven, noise)
    for t in range(2, 6):
        state = policy.see(state, clip.frame(t), noise[:, t])
        shown = policy.diagnose(state)
        assert shown.keys() == whole.keys()
        for name in shown:
            torch.testing.assert_close(shown[name][driven], whole[name][:, t][driven])
            assert not shown[name][~driven].any()


def test_a_step_is_four_actions_drawn_or_likeliest(clip):
    policy, count = small(), 2000
    state = policy.burn_in(Clip(clip.positions[:1], clip.present[:1]), driving([1]), None)
    micro = policy.diagnose(state)["micro"][0, 1]
    many = {name: value.expand(count, *value.shape[1:]) for name, value in state.items()}
    noise, feet = noise_for(policy, count, 11), torch.arange(-8, 9) / 4
    mean = torch.stack([micro.sum((0, 2)) @ feet, micro.sum((0, 1)) @ feet])
    likeliest = policy.with_sampling(False)
    assert (likeliest.propose(many, noise)[0][:, 1] == likeliest_action(micro).sum(0) / 4).all()
    drawn = policy.propose(many, noise)[0][:, 1]
    assert drawn.std(0).min() > 0.1
    torch.testing.assert_close(drawn.mean(0), mean, atol=0.04, rtol=0)
    assert likeliest.network is policy.network


@pytest.mark.parametrize("variant", ["cc", "attention"])
def test_a_goal_pins_that_agents_macro_goal(variant, replays):
    windows, drivers = replays.windows(6, 100), {"offense": small(variant)}
    free, pinned = (
        Rollout.join(list(rollout_blocks(windows, drivers, burn_in=3, goals=goals, diagnostics=True)))
        for goals in (None, {"offense_0": np.array([31.0, 9.0])})
    )
    assert (pinned.diagnostics["macro_goal"][..., 1, :] == [32.5, 7.5]).all()
    assert (pinned.diagnostics["macro"][..., 1, 6, 1] == 1).all()
    before, after = (rollout.diagnostics["micro"][:, 0, 0] for rollout in (free, pinned))
    assert not np.allclose(before[:, 1], after[:, 1])
    np.testing.assert_array_equal(before[:, 2:6], after[:, 2:6])


@pytest.mark.parametrize("name", ZOO)
def test_each_stage_of_a_recipe_teaches_its_own_parts(name, replays):
    recipe = load_recipe(f"basketball/{name}")
    assert recipe.model.variant == ZOO[name]
    assert list(recipe.training.stages)[-1] == "all"
    policy, clip = small(ZOO[name]), Clip.of(replays.windows(21, 100, 25).read([0, 1]))
    for stage in recipe.training.stages:
        policy.requires_grad_(False).zero_grad()
        for module in policy.stage_modules(stage):
            module.requires_grad_(True)
        policy.loss(clip, 2, noise_for(policy, 2, 6, 11), stage)["loss"].backward()
        prefix = {"all": "", "attention": "synthesis", "steering": ("micro", "synthesis")}.get(stage, stage)
        for part, weight in policy.network.named_parameters():
            assert (weight.grad is not None) == part.startswith(prefix), (stage, part)


def test_a_variant_refuses_a_stage_that_it_lacks():
    with pytest.raises(SportsimError, match="no training stage 'macro'"):
        small("gru-cnn").stage_modules("macro")


def test_it_learns(replays):
    policy, clip = small().train(), Clip.of(replays.windows(33, 60, 25).read())
    noise, optimiser = (
        noise_for(policy, len(clip.present), 9, 11),
        torch.optim.Adam(policy.parameters(), 0.01),
    )
    losses = []
    for _ in range(40):
        optimiser.zero_grad()
        losses.append(policy.loss(clip, 2, noise)["loss"])
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < 0.6 * losses[0]
