"""Play the ball handler in the scored game: drive at the hoop, and shoot when near it or when time is short."""

import numpy as np

import sportsim

HOOP = np.array([5.25, 25.0])
KEEP, SHOOT = 0, 5

env = sportsim.parallel_env("basketball-possession", controlled="ball_handler")
points = []
for seed in range(3):
    observations, infos = env.reset(seed=seed)
    while env.agents:
        way, clock = HOOP - env.positions[1], 24 * observations["offense_0"][128]
        distance = np.linalg.norm(way)
        choice = SHOOT if distance < 5 or clock < 2 else KEEP
        action = np.concatenate([0.3 * way / distance, np.eye(6)[choice]])  # 0.3 is 12 ft/s
        observations, rewards, terminations, truncations, infos = env.step({"offense_0": action})
    points.append(rewards["offense_0"])
    print(f"Possession {seed}: {', '.join(env.events['event'].to_pylist())}")

print(f"{np.mean(points):.2f} points a possession")
sportsim.save_video(env.scene(), "drive.png")
