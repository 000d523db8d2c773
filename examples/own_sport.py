"""Define handball, import a synthetic table of it, train a policy, step an env and draw the result."""

import numpy as np
import pyarrow as pa

import sportsim
from sportsim import Marking, arc, box
from sportsim.models.linear import LinearSettings
from sportsim.training.recipe import Recipe, Training

# Lengths are in metres, from a corner of the court.
area = np.vstack([arc((0, 8.5), 6, -90, 0), arc((0, 11.5), 6, 0, 90)])
end = [Marking(area, (236, 200, 140), filled=True), Marking(area), Marking(box(-1, 8.5, 0, 11.5))]
lines = [*sportsim.both_ends(end, 40, 20), Marking(box(0, 0, 40, 20)), Marking([(20, 0), (20, 20)])]
handball = sportsim.Sport("handball", length=40, width=20, team_size=7, has_keeper=True, markings=lines)
sportsim.register_sport(handball)

# A synthetic table: in each play, six attackers with the ball close in on six defenders.
rng, rows = np.random.default_rng(0), []
for play in range(30):
    lanes, phases = np.linspace(2.5, 17.5, 6) + rng.normal(0, 0.5, 6), rng.uniform(0, 6, 6)
    for time in np.arange(60) / 10:
        attack = np.stack([26 - 2.5 * time + np.sin(phases), lanes + 1.5 * np.sin(time + phases)], 1)
        defense = (0, 10) + 0.65 * (attack - (0, 10))
        teams = {"ball": [attack[play % 6] - 0.4], "home": [(38, 10), *attack], "away": [(1, 10), *defense]}
        for team, places in teams.items():
            for number, (x, y) in enumerate(places):
                rows.append(
                    {"play": play, "time": time, "team": team, "player": f"{team}{number}", "x": x, "y": y}
                )
sportsim.import_files(
    pa.Table.from_pylist(rows), "handball.replays", sport="handball", units="m", origin="corner"
)
replays = sportsim.load_replays("handball.replays")

recipe = Recipe(sport="handball", model=LinearSettings(), training=Training(steps=0))
policy = sportsim.train(recipe, replays, "handball-linear")

scenario = sportsim.Scenario(sport="handball", controlled="offense")
env = sportsim.parallel_env(scenario, replays=replays, drivers={"defense": policy, "ball": policy})
observations, infos = env.reset(seed=0)
steps = 0
while env.agents:
    observations, rewards, _, _, infos = env.step(
        {agent: infos[agent]["expert_action"] for agent in env.agents}
    )
    steps += 1

result = sportsim.rollout(replays, {"all": policy}, windows=[0])
sportsim.save_video(result.scene(title="Synthetic handball"), "handball.png")
print(f"{replays}: stepped an env {steps} times, and wrote handball.png")
