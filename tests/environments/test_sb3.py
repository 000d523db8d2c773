import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import sportsim

pytestmark = pytest.mark.filterwarnings("error")


def replayed(scenario="basketball-attacker", count=2, **arguments):
    return sportsim.sb3_env(scenario, count, drivers={"all": "replay"}, max_cycles=4, **arguments)


@pytest.mark.parametrize("name", ["Attacker", "Defender", "Offense", "Possession"])
@pytest.mark.parametrize("actions", ["velocity", "grid"])
def test_sb3s_checker(name, actions):
    check_env(gymnasium.make(f"sportsim/Basketball{name}-v0", actions=actions).unwrapped)


def test_ppo_with_a_seed_repeats():
    weights = []
    for seed in (0, 0, 1):
        model = PPO(
            "MlpPolicy", replayed("basketball-offense"), n_steps=8, batch_size=40, n_epochs=1, seed=seed
        )
        weights.append(model.learn(160).policy.parameters_to_vector())
    assert np.array_equal(*weights[:2]) and not np.array_equal(*weights[1:])


def test_a_time_out_bootstraps_from_the_last_observation():
    model = PPO(
        "MlpPolicy", replayed(rewards={}), n_steps=4, batch_size=8, learning_rate=0, gamma=0.5, seed=0
    )
    infos = []
    model.learn(8, lambda found, _: infos.append(found["infos"]) or True)
    last = torch.tensor(np.array([info["terminal_observation"] for info in infos[-1]]))
    expected = 0.5 * model.policy.predict_values(last).detach().numpy()[:, 0]
    np.testing.assert_allclose(model.rollout_buffer.rewards, [[0, 0]] * 3 + [expected], atol=1e-6)
    assert expected.all()


def test_a_shot_is_no_time_out():
    env = sportsim.sb3_env("basketball-possession", 2, actions="grid")
    env.seed(0)
    env.reset()
    while not (step := env.step(np.tile([144, 5], (10, 1))))[2].any():
        pass
    ended = [info for info, done in zip(step[3], step[2], strict=True) if done]
    assert all(info["TimeLimit.truncated"] is False and "terminal_observation" in info for info in ended)


def test_each_agent_of_each_scene_is_an_env():
    env, parallel = (
        replayed("basketball-offense"),
        sportsim.parallel_env(drivers={"all": "replay"}, max_cycles=4),
    )
    env.seed(7)
    np.testing.assert_array_equal(env.reset()[5:], list(parallel.reset(seed=8)[0].values()))
    env.set_options({"play": 3})
    env.reset()
    assert [info["play"] for info in env.reset_infos] == [3] * 10


def test_sac_runs_under_the_usual_wrappers():
    env = VecNormalize(VecMonitor(replayed(render_mode="rgb_array")))
    model = SAC(
        "MlpPolicy", env, learning_starts=8, batch_size=8, buffer_size=100, policy_kwargs={"net_arch": [8]}
    )
    before = model.actor.parameters_to_vector()
    returns, lengths = evaluate_policy(model.learn(24), env, 4, return_episode_rewards=True)
    assert np.isfinite(returns).all() and lengths == [4] * 4 and env.render().ndim == 3
    assert not np.array_equal(before, model.actor.parameters_to_vector())
