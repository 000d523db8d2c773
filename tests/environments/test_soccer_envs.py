"""The soccer scenarios, on the bundled plays and on plays with absent agents."""

import gymnasium
import numpy as np
import pytest
from scripted_soccer import soccer_plays, soccer_replays, with_absences

import sportsim


@pytest.mark.parametrize(
    ("name", "agents"), [("attacker", 1), ("defender", 1), ("offense", 11), ("defense", 11), ("all", 23)]
)
def test_each_scenario_steps_on_the_bundled_plays(name, agents):
    env = sportsim.parallel_env(f"soccer-{name}")
    env.reset(seed=0)
    rewards = env.step(dict.fromkeys(env.agents, np.zeros(2)))[1]
    assert len(rewards) == agents and np.isfinite(env.positions).all()
    assert agents > 1 or env.sport.select(env.agents) == env.sport.outfield(env.agents)
    assert f"sportsim/Soccer{name.title()}-v0" in gymnasium.registry


def test_absences_survive_the_store_and_an_episode(tmp_path):
    plays = with_absences(soccer_plays(3))
    soccer_replays(plays).save(tmp_path / "store")
    env = sportsim.parallel_env(
        "soccer-defense", replays=tmp_path / "store", drivers={"offense": "replay", "ball": "replay"}
    )
    actor = sportsim.Actor("soccer/playmaker", env)
    env.reset(seed=0, options={"play": 1})
    while env.agents:
        observations, rewards, *_ = env.step(actor.act())
        assert all(env.observation_space(agent).contains(seen) for agent, seen in observations.items())
        assert rewards.get("defense_4", 0) == 0 < rewards["defense_5"]
    np.testing.assert_array_equal(np.isnan(env.trajectory), np.isnan(plays[1, :50]))
