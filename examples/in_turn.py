"""Train an attacker and a defender in turn, each against the other's latest."""

import sportsim

BUDGET = {"steps": 320, "warm_up": 0, "num_envs": 8, "ppo": {"batch_size": 320}}  # drop it for a real run
REPLAYS = "demo-basketball"  # a few synthetic plays; name a store of real ones for a real run

latest = {"offense": "playmaker", "defense": "playmaker"}
for turn in range(2):
    for role, side, other in [("attacker", "offense", "defense"), ("defender", "defense", "offense")]:
        out = f"runs/{role}-{turn}"
        model = sportsim.finetune(
            f"basketball-{role}", latest[side], out, replays=REPLAYS, drivers={other: latest[other]}, **BUDGET
        )
        latest[side] = out
        returns = [episode["r"] for episode in model.ep_info_buffer]
        print(f"{out}: return {sum(returns) / len(returns):.2f}")
