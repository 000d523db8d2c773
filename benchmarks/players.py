"""Ways to play a scenario, trivial ones included, and how each does."""

import numpy as np
import torch

from sportsim.environments.building import build_batch
from sportsim.sim.actions import Action

EPISODES = 512


def play(scenario, replays, act, **settings):
    """The mean return of fixed episodes, and the controlled players' mean speed and acceleration in them."""
    batch = build_batch(scenario, EPISODES, replays=replays, **settings)
    batch.reset(range(EPISODES), {})
    torch.manual_seed(0)
    going, total, paces = np.ones(EPISODES, bool), np.zeros(EPISODES), []
    while going.any():
        outcome = batch.step(act(batch))
        total += going * outcome.rewards.mean(1).numpy()
        now, before = batch.state.recent[going][:, batch.controlled, :2].unbind(2)
        hz = batch.simulator.hz
        paces.append(torch.stack([now.norm(dim=-1) * hz, (now - before).norm(dim=-1) * hz**2]).flatten(1))
        going &= ~(outcome.terminated | outcome.truncated)
    return total.mean(), *torch.cat(paces, 1).mean(1).tolist()


def unsteered(batch):
    """With `steered=policy`, standard normal steers leave the policy to itself."""
    return torch.randn(batch.count, len(batch.controlled), batch.action_size)


def expert(batch):
    return batch.expert_actions.clone()


def still(batch):
    return torch.zeros(batch.count, len(batch.controlled), batch.action_size)


def jitter(batch):
    return 2 * torch.rand(batch.count, len(batch.controlled), batch.action_size) - 1


def run_to(place):
    return lambda batch: _towards(torch.tensor(place), batch)


def chase_the_ball(batch):
    return _towards(batch.state.positions[:, :1], batch)


def _towards(places, batch, speed=15.0):
    way = places - batch.state.positions
    velocity = way * (speed / way.norm(dim=-1, keepdim=True)).clamp(max=2)
    return batch.controls.write(Action(velocity / batch.simulator.hz), batch.state)
