import json
import tomllib

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

import sportsim
from sportsim import SportsimError
from sportsim.training.rl import ppo

TINY = {
    "replays": "demo-basketball",
    "num_envs": 8,
    "max_cycles": 8,
    "drivers": {"all": "replay"},
    "ppo": {"n_steps": 16, "batch_size": 64},
}


def rightwards(move):
    return move.velocities[..., 1]


def tune(out, policy="gvrnnt-full", scenario="basketball-attacker", **settings):
    return sportsim.finetune(
        scenario, policy, out, **TINY | {"rewards": {rightwards: 0.1}, "warm_up": 0} | settings
    )


def roll(policy, group="offense"):
    return sportsim.rollout(
        "demo-basketball", {group: policy}, steps=8, windows=range(6), samples=2
    ).positions


def drift(policy):
    positions = roll(policy)
    return (positions[:, :, -1, 1:6, 1] - positions[:, :, 9, 1:6, 1]).mean()


@pytest.mark.parametrize("name", ["playmaker", "gvrnnt-full", "hpn", "linear"])
def test_before_any_update_it_is_the_policy_that_it_started_from(tmp_path, name):
    model = tune(tmp_path, name, steps=0)
    np.testing.assert_array_equal(roll(str(tmp_path), "all"), roll(name, "all"))
    steers = model.policy.get_distribution(torch.from_numpy(model.env.reset())).distribution
    assert not steers.mean.any() and (steers.stddev == 1).all()


def test_the_critic_warms_up_alone(tmp_path):
    model = tune(tmp_path, steps=256, warm_up=256)
    np.testing.assert_array_equal(roll(str(tmp_path)), roll("gvrnnt-full"))
    learned = {
        name for name, weight in model.policy.named_parameters() if weight in model.policy.optimizer.state
    }
    assert learned and all("value_net" in name for name in learned)


@pytest.mark.parametrize("name", ["gvrnnt-full", "grnnt-full"])
def test_it_learns_and_the_anchor_limits_the_drift(tmp_path, name):
    for anchor in (0, 30):
        tune(tmp_path / str(anchor), name, steps=1500, anchor=anchor)
    start, free, held = map(drift, (name, str(tmp_path / "0"), str(tmp_path / "30")))
    assert free - start > 0.5 and abs(held - start) < (free - start) / 3


def test_the_saved_head_is_the_sb3_models_actor(tmp_path):
    model = tune(tmp_path / "run", steps=256)
    model.save(tmp_path / "model.zip")
    observations, head = model.env.reset(), sportsim.load_policy(tmp_path / "run").heads["offense"]
    steers = PPO.load(tmp_path / "model.zip").predict(observations, deterministic=True)[0]
    np.testing.assert_allclose(head(torch.from_numpy(observations)).detach(), steers, atol=1e-6)
    assert steers.any() and list((tmp_path / "run" / "curves").glob("events.*"))


def test_a_fine_tuned_policy_is_one_like_any_other(tmp_path):
    attack, both = str(tmp_path / "attack"), str(tmp_path / "both")
    tune(attack, steps=128)
    tune(both, attack, "basketball-defender", steps=128, drivers={"all": attack})
    heads, first = sportsim.load_policy(both).heads, sportsim.load_policy(attack).heads["offense"]
    torch.testing.assert_close(heads["offense"].state_dict(), first.state_dict())
    assert heads["defense"].mean.weight.any()
    table = sportsim.evaluate({"both": both}, "demo-basketball", baselines=False, max_windows=2).tables["yeh"]
    assert np.isfinite(table["both", "best_l2"].value)
    assert (
        sportsim.load_policy(both)
        .trained_on.overlaps(sportsim.load_replays("demo-basketball").split("train"))
        .all()
    )


def test_a_killed_run_resumes_and_a_finished_one_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(ppo, "CHECKPOINT_SECONDS", 0)
    seen = []

    def kill(found, _):
        seen.append((found["self"].num_timesteps, found["self"].policy.parameters_to_vector()))
        if len(seen) == 40:
            raise KeyboardInterrupt
        return True

    with pytest.raises(KeyboardInterrupt):
        tune(tmp_path, steps=512, callback=kill)
    with pytest.raises(SportsimError, match="another recipe"):
        tune(tmp_path, steps=512, rewards={"bounds": 1})
    assert tune(tmp_path, steps=512, callback=kill, device="cpu").num_timesteps == 512
    assert seen[40][0] == 256 + 8 and np.array_equal(seen[40][1], seen[39][1])
    with pytest.raises(SportsimError, match="already holds a trained policy"):
        tune(tmp_path, steps=512)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"policy": "velocity"}, "fixed rule"),
        ({"scenario": "basketball-possession"}, "sb3_env"),
        ({"ppo": {"ent_coef": 1}}, "ent_coef"),
        ({"anchor": -1}, "anchor"),
        ({"replays": None}, "name the plays to train on with --replays"),
    ],
)
def test_what_cannot_be_fine_tuned_leaves_no_folder(tmp_path, arguments, message):
    with pytest.raises(SportsimError, match=message):
        tune(tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


def test_a_scenario_file_may_name_the_replays(scripted, tmp_path):
    scripted.save(tmp_path / "mine.replays")
    (tmp_path / "mine.toml").write_text('controlled = "offense_0"\nreplays = "mine.replays"')
    tune(tmp_path / "run", "linear", tmp_path / "mine.toml", replays=None, steps=0)
    assert json.loads((tmp_path / "run" / "policy.json").read_text())["history"]["sources"] == ["arrays"]


def test_expert_transitions_are_every_step_that_the_env_gives(scripted):
    found = sportsim.expert_transitions("basketball-defense", scripted[:3], max_cycles=16)
    assert (
        len(found) == 5 * sum(len(play.positions[::4]) - 10 for play in scripted[:3])
        and found.rewards.min() > 0.999
    )
    own = (found.plays == 2) & (found.agents == 8)
    np.testing.assert_allclose(
        found.actions[own] * 6.4, np.diff(scripted[2].positions[36::4, 8], axis=0), atol=1e-3
    )
    np.testing.assert_allclose(found.observations[own][1:], found.next_observations[own][:-1], atol=1e-4)
    assert np.flatnonzero(found.truncated[own])[[0, -1]].tolist() == [15, own.sum() - 1]
    env = sportsim.parallel_env("basketball-defense", replays=scripted)
    np.testing.assert_array_equal(found.observations[own][0], env.reset(options={"play": 2})[0]["defense_2"])


def test_limits_are_the_scenarios_unless_given_and_a_misspelt_setting_is_refused(tmp_path):
    for name, settings in {"own": {}, "none": {"limits": None}}.items():
        tune(tmp_path / name, steps=0, **settings)
    own, none = (tomllib.loads((tmp_path / name / "finetune.toml").read_text()) for name in ("own", "none"))
    assert set(own["env"]) == {"drivers", "max_cycles", "rewards"} and none["env"]["limits"] is False
    with pytest.raises(TypeError, match="max_cycle"):
        tune(tmp_path / "typo", max_cycle=3)
