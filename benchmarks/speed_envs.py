"""Envs beside other multi-agent simulators. Every timing takes in whole episodes, with their resets."""

import gymnasium
import numpy as np
import supersuit
import torch
import vmas
from mpe2 import simple_spread_v4
from stable_baselines3 import PPO
from timing import rates, show

import sportsim

STEPS = 40
TEN_PLAYERS = {"controlled": ["offense", "defense"], "drivers": {"ball": "replay"}}


def episode_of(env):
    env.reset(seed=0)
    actions = {agent: 0.1 * env.action_space(agent).sample() for agent in env.agents}

    def episode():
        env.reset()
        for _ in range(STEPS):
            env.step(actions)

    return episode


def parallel(replays):
    peer = episode_of(simple_spread_v4.parallel_env(N=11, max_cycles=STEPS, continuous_actions=True))
    for scenario, what in [("all", "11 controlled"), ("attacker", "Playmaker drives ten")]:
        envs = (
            sportsim.parallel_env(f"basketball-{scenario}", replays=replays, compile=c) for c in (False, True)
        )
        found = rates(peer, *map(episode_of, envs))
        show(f"`parallel_env`, {what}", "mpe2 `simple_spread`", "steps", *(STEPS * rate for rate in found))


def batch_episode(replays, count, **settings):
    env = gymnasium.make_vec(
        "sportsim/BasketballAll-v0", count, replays=replays, device="cpu", **TEN_PLAYERS | settings
    )
    actions = 0.1 * env.action_space.sample()
    env.reset(seed=0)
    return lambda: [env.step(actions)[1].sum() for _ in range(STEPS + 1)]  # the last one is the reset


def vector(replays):
    for count in (256, 4096):
        football = vmas.make_env(
            "football", count, n_blue_agents=5, n_red_agents=5, ai_red_agents=False, seed=0
        )
        actions = football.get_random_actions()

        def peer(football=football, actions=actions):
            football.reset()
            for _ in range(STEPS):
                football.step(actions)

        found = rates(peer, *(batch_episode(replays, count, compile=c) for c in (False, True)))
        show(
            f"Vector env, {count:,} scenes",
            "VMAS `football`",
            "scene-steps",
            *(STEPS * count * r for r in found),
        )


def ppo(replays):
    settings = {"replays": replays, "drivers": {"all": "replay"}, "compile": False}
    one = supersuit.pettingzoo_env_to_vec_env_v1(sportsim.parallel_env("basketball-attacker", **settings))
    theirs = supersuit.concat_vec_envs_v1(one, 64, base_class="stable_baselines3")
    envs = theirs, sportsim.sb3_env("basketball-attacker", 64, device="cpu", **settings)
    torch.manual_seed(0)
    models = [PPO("MlpPolicy", env, n_steps=STEPS, batch_size=512, n_epochs=5, device="cpu") for env in envs]
    found = rates(
        *(lambda model=model: model.learn(64 * STEPS, reset_num_timesteps=False) for model in models)
    )
    show("PPO, whole loop, 64 envs", "Our env through SuperSuit", "steps", *(64 * STEPS * np.array(found)))
