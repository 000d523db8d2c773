import gymnasium
import numpy as np
import pytest

import sportsim
from sportsim import Replays

DEFENSE = "sportsim/BasketballDefense-v0"
REPLAYED = {"drivers": {"all": "replay"}}


@pytest.mark.parametrize("policy", ["velocity", "linear", "grnnt-full"])
def test_an_actor_moves_as_the_same_policy_does_inside_the_simulator(scripted, policy):
    env = sportsim.parallel_env(replays=scripted, limits=None, **REPLAYED)
    actor = sportsim.Actor(policy, env)
    for play in (3, 4):
        env.reset(options={"play": play})
        while env.agents:
            env.step(actor.act())
        inside = sportsim.rollout(scripted[[play]], {"offense": policy}, windows=[0])
        np.testing.assert_allclose(env.trajectory[:25], inside.positions[0, 0, :25], atol=0.01)


@pytest.mark.parametrize("policy", ["gvrnnt-full", "linear", "hpn"])
def test_a_move_that_a_limit_shortens_is_treated_as_the_simulator_treats_it(scripted, policy):
    limits = {"player_speed": 2.0}
    env = sportsim.parallel_env(replays=scripted[[3]], limits=limits, **REPLAYED)
    actor = sportsim.Actor(policy, env)
    env.reset(seed=5, options={"play": 0})
    for _ in range(12):
        env.step(actor.act())
    inside = sportsim.rollout(scripted[[3]], {"offense": policy}, windows=[0], seed=5, limits=limits)
    np.testing.assert_allclose(env.trajectory, inside.positions[0, 0, :22], atol=0.01)
    assert np.linalg.norm(np.diff(env.trajectory[10:, 1:6], axis=0), axis=-1).max() == pytest.approx(
        0.32, 1e-3
    )


def test_an_actor_plays_a_gymnasium_env():
    team, parallel = gymnasium.make(DEFENSE), sportsim.parallel_env("basketball-defense")
    for env in (team, parallel):
        actor = sportsim.Actor("gvrnnt-full", env)
        env.reset(seed=3)
        for _ in range(3):
            env.step(actor.act())
    np.testing.assert_array_equal(team.unwrapped.trajectory, parallel.trajectory)


@pytest.mark.parametrize("form", ["vector", "tensors", "sb3"])
def test_on_a_batch_it_acts_in_each_scene_as_it_would_alone(scripted, form):
    """The scenes restart at different times, and at some steps the actor is not asked."""
    ragged = Replays.from_arrays([play.positions[: 49 + 4 * i] for i, play in enumerate(scripted[:6])])
    settings = {"replays": ragged[:], **REPLAYED}
    if form == "sb3":
        batch = sportsim.sb3_env("basketball-defense", 3, **settings)
        batch.seed(1), batch.reset()
    else:
        batch = gymnasium.make_vec(DEFENSE, 3, tensors=form == "tensors", **settings)
        batch.reset(seed=1)
    alone = [gymnasium.make(DEFENSE, **settings) for _ in range(3)]
    actor, *actors = (sportsim.Actor("gvrnnt-full", env) for env in (batch, *alone))
    ended, restarts = [not env.reset(seed=1 + i) for i, env in enumerate(alone)], 0
    for step in range(20):
        actions = np.zeros((3, 10), np.float32)
        if step % 5 < 3:
            actions = np.array(actor.act().tolist(), np.float32).reshape(3, 10)
            np.testing.assert_array_equal(actor.act().reshape(3, 10), actions)
        batch.step(actions.reshape(batch.num_envs, -1))
        for i, env in enumerate(alone):
            if ended[i]:
                ended[i] = not env.reset()
                continue
            action = actors[i].act() if step % 5 < 3 else actions[i]
            np.testing.assert_allclose(action, actions[i], atol=1e-3)
            ended[i] = env.step(action)[3]
            restarts += ended[i]
            if ended[i] and form == "sb3":
                ended[i] = not env.reset()
    assert restarts > 5
