"""Step an env by hand: one attacker runs to the corner, while Playmaker moves everyone else."""

import numpy as np

import sportsim

CORNER = np.array([4.0, 3.0])  # feet; the offense attacks x = 0

env = sportsim.parallel_env("basketball-attacker")  # add replays="games.replays" for real games
observations, infos = env.reset(seed=0)
total = 0.0
while env.agents:
    way = CORNER - env.positions[1]
    velocity = way * min(1.5, 12 / np.linalg.norm(way))  # ft/s; an action of 1 is 40
    observations, rewards, terminations, truncations, infos = env.step({"offense_0": velocity / 40})
    total += rewards["offense_0"]

print(f"Return {total:.1f}, ending {np.linalg.norm(CORNER - env.positions[1]):.1f} ft from the corner")
sportsim.save_video(env.scene(), "corner.png")
