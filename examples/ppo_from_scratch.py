"""Train five attackers, who share one policy, to pass and shoot against Playmaker."""

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

import sportsim

STEPS = 2_560  # enough to see it run; it takes a few hundred thousand to learn

env = VecMonitor(sportsim.sb3_env("basketball-possession", num_envs=16))
model = PPO("MlpPolicy", env, n_steps=32, batch_size=512, policy_kwargs={"log_std_init": -2}, seed=0)
model.learn(STEPS)
mean, spread = evaluate_policy(model, env, n_eval_episodes=80, deterministic=False)
print(f"Return of a possession: {mean:.2f} ± {spread:.2f}")
