"""The contract that every shipped policy keeps."""

import json
from functools import cache

import numpy as np
import pytest
import torch
from scripted_soccer import soccer_plays, soccer_replays

import sportsim
from sportsim import Policy, Replays
from sportsim.models.loading import ZOO, zoo_names
from sportsim.sim.policy import Clip
from sportsim.sports import SOCCER

load = cache(sportsim.load_policy)


@pytest.fixture(params=["velocity", "still", *zoo_names()])
def policy(request):
    return load(request.param)


@pytest.fixture
def scripted(scripted, policy):
    """Plays of the policy's sport."""
    return soccer_replays(soccer_plays(4)) if policy.sport == SOCCER else scripted


def roll(replays, policy, drivers=("all",), **arguments):
    arguments = {"steps": 12, "windows": [0, 1], "stride": 5, "hz": policy.hz} | arguments
    return sportsim.rollout(replays, dict.fromkeys(drivers, policy), **arguments).positions


def clip_and_noise(scripted, policy):
    clip = Clip.of(scripted.windows(14, 30, policy.hz).read([0, 3, 6]))
    return clip, policy.draw_noise(*clip.present.shape, generator=torch.Generator().manual_seed(0))


def test_rollouts_are_finite_and_a_seed_repeats(scripted, policy):
    made = roll(scripted, policy, steps=40)
    assert np.isfinite(made).all()
    np.testing.assert_array_equal(made[:, :, :22], roll(scripted, policy))
    assert np.array_equal(made[:, :, :22], roll(scripted, policy, seed=1)) == (policy.noise_size == 0)


@pytest.mark.parametrize(
    ("drivers", "changed", "after"), [(["all"], "all", 10), (["offense"], "defense", 15)]
)
def test_the_future_is_never_seen(scripted, policy, drivers, changed, after):
    """Neither a driven agent's own, nor what a replayed agent has yet to do."""
    hz, sport = policy.hz or 6.25, scripted.sport
    offense = sport.select("offense")
    play = scripted.windows(22, hz=hz).read([0])[0]
    other = play.copy()
    other[after:, sport.select(changed)] += 7
    other[10:, offense] = 1
    first, second = (
        roll(Replays.from_arrays([p], sport, hz), policy, drivers, windows=[0]) for p in (play, other)
    )
    until = None if drivers == ["all"] else after + 1
    np.testing.assert_array_equal(first[:, :, :until, offense], second[:, :, :until, offense])


@torch.no_grad()
def test_stepping_agrees_with_the_training_pass(scripted, policy):
    clip, noise = clip_and_noise(scripted, policy)
    if policy.predicts_grid_actions:
        stepped = policy.diagnose(Policy.burn_in(policy, clip, clip.present[:, 0], noise))["micro"]
        torch.testing.assert_close(
            stepped, policy.predict(clip, range(11))["micro"][:, -1], rtol=0, atol=1e-4
        )
    elif policy.likelihood:
        stepped = Policy.clip_log_prob(policy, clip, 10, noise)
        torch.testing.assert_close(stepped, policy.clip_log_prob(clip, 10, noise), rtol=2e-3, atol=2e-3)
    else:
        pytest.skip("it has no training pass")


@torch.no_grad()
def test_a_scene_does_not_depend_on_its_batch_mates(scripted, policy):
    clip, noise = clip_and_noise(scripted, policy)

    def proposal(scenes):
        part = Clip(clip.positions[scenes], clip.present[scenes])
        return policy.propose(policy.burn_in(part, part.present[:, 0], noise[scenes]), noise[scenes, 0])[0]

    torch.testing.assert_close(proposal([1])[0], proposal([0, 1, 2])[1], rtol=0, atol=1e-3)


@pytest.mark.parametrize("policy", zoo_names(), indirect=True)
def test_saving_and_loading_round_trips(scripted, policy, tmp_path):
    sportsim.save_policy(policy, tmp_path / "copy")
    copy = sportsim.load_policy(tmp_path / "copy")
    np.testing.assert_array_equal(roll(scripted, copy, steps=3), roll(scripted, policy, steps=3))
    assert copy.trained_on == policy.trained_on


@pytest.mark.parametrize("name", [name for name in zoo_names() if load(name).hz == load(name).sport.hz])
def test_it_drives_other_agents_in_an_env(name):
    env = sportsim.parallel_env(
        f"{load(name).sport.name}-attacker", controlled="offense_0", drivers={"all": name}
    )
    env.reset(seed=0)
    for _ in range(3):
        env.step({"offense_0": np.zeros(2)})
    assert np.isfinite(env.positions).all() and not np.array_equal(env.positions[2:], env.replay[12, 2:])


def test_every_recipe_has_weights_and_a_card_scored_on_them():
    recipes = sorted(ZOO.glob("*/*/*.toml"))
    assert len(recipes) == len(zoo_names())
    for folder in (recipe.parent for recipe in recipes):
        manifest, results = (
            json.loads((folder / name).read_text()) for name in ("policy.json", "results.json")
        )
        assert results["weights"] == manifest["weights_sha256"], folder
        assert f"{manifest['parameters']:,}" in (folder / "card.md").read_text("utf-8")
    assert sum(file.stat().st_size for file in ZOO.glob("*/*/*.safetensors")) < 30e6
