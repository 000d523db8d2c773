"""Ask what would happen if the pass went elsewhere, or if a player cut to the basket."""

import numpy as np

import sportsim

replays = sportsim.load_replays("demo-basketball")
asked = {"drivers": "basketball/playmaker", "windows": [0], "samples": 20, "steps": 20}
hoop = np.array(replays.sport.target)

plain = sportsim.rollout(replays, **asked)
passed = sportsim.rollout(replays, **asked, pass_to="offense_3")
cut = sportsim.rollout(replays, **asked, goals={"offense_3": hoop})

for name, result in {"left alone": plain, "passed to": passed, "cutting": cut}.items():
    gets_it = (result.ball.holder[0, :, 10:] == 4).any(-1).mean()
    distance = np.linalg.norm(result.positions[0, :, -1, 4] - hoop, axis=-1).mean()
    print(
        f"offense_3, {name}: has the ball in {gets_it:.0%} of futures, and ends {distance:.0f} ft from the hoop"
    )
