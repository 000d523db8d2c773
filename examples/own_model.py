"""Train a network of your own, score it beside the baselines, and let it defend in an env."""

import torch

import sportsim
from sportsim.training.recipe import Recipe, Training


class Momentum(torch.nn.Module):
    """From the last four frames (B, 4, K, 2) to everyone's next displacement (B, K, 2)."""

    def __init__(self):
        super().__init__()
        self.mlp = torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.Tanh(), torch.nn.Linear(64, 2))

    def forward(self, history):
        steps = history.diff(dim=1)
        features = torch.cat([*steps.unbind(1), history[:, -1] / 50], -1)
        return steps[:, -1] + self.mlp(features)


replays = sportsim.load_replays("demo-basketball")
recipe = Recipe(training=Training(steps=150, window=12, given=4, learning_rate=0.01))
policy = sportsim.train(recipe, replays, "momentum", policy=sportsim.ModulePolicy(Momentum()))

table = sportsim.evaluate([policy], replays).tables["yeh"]
for row in table.rows:
    print(f"{row:10} best L2 {table[row, 'best_l2'].value:.1f} ft")

# Loading never runs code from a folder, so you supply the class.
again = sportsim.load_policy("momentum", into=sportsim.ModulePolicy(Momentum()))
env = sportsim.parallel_env("basketball-offense", drivers={"defense": again})
observations, infos = env.reset(seed=0)
env.step({agent: info["expert_action"] for agent, info in infos.items()})
