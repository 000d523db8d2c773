"""Clone defenders from expert transitions with least squares, and run the clone in the env."""

import numpy as np

import sportsim

replays = sportsim.load_replays("demo-basketball")
experts = sportsim.expert_transitions("basketball-defense", replays.split("train"))
weights = np.linalg.lstsq(experts.observations, experts.actions, rcond=1e-4)[0]

env = sportsim.parallel_env("basketball-defense", replays=replays.split("test"), drivers={"all": "replay"})
observations, infos = env.reset(seed=0)
while env.agents:
    observations, rewards, *_ = env.step({agent: seen @ weights for agent, seen in observations.items()})
print(f"Fitted to {len(experts):,} transitions; last imitation reward {np.mean(list(rewards.values())):.2f}")
