"""Ways to play a scenario, trivial ones included, and how each does."""

import numpy as np
import torch

from sportsim.environments import make as makers

EPISODES = 512


def play(scenario, replays, act, **settings):
    """The mean return of fixed episodes, and the controlled players' mean speed and acceleration in them."""
    arena = makers.arena(scenario, EPISODES, replays=replays, **settings)
    arena.reset(range(EPISODES), {})
    torch.manual_seed(0)
    going, total, paces = np.ones(EPISODES, bool), np.zeros(EPISODES), []
    while going.any():
        outcome = arena.step(act(arena))
        total += going * outcome.rewards.mean(1).numpy()
        now, before = arena.scenes.recent[going][:, arena.controlled, :2].unbind(2)
        hz = arena.simulator.hz
        paces.append(torch.stack([now.norm(dim=-1) * hz, (now - before).norm(dim=-1) * hz**2]).flatten(1))
        going &= ~(outcome.terminated | outcome.truncated)
    return total.mean(), *torch.cat(paces, 1).mean(1).tolist()


def unsteered(arena):
    """With `steered=policy`, standard normal steers leave the policy to itself."""
    return torch.randn(arena.count, len(arena.controlled), arena.action_size)


def expert(arena):
    return arena.expert_actions.clone()


def still(arena):
    return torch.zeros(arena.count, len(arena.controlled), arena.action_size)


def jitter(arena):
    return 2 * torch.rand(arena.count, len(arena.controlled), arena.action_size) - 1


def run_to(place, speed=15.0):
    def act(arena):
        way = torch.tensor(place) - arena.scenes.positions[:, arena.controlled]
        velocity = way * (speed / way.norm(dim=-1, keepdim=True)).clamp(max=2)
        return arena.controls.write(velocity / arena.sport.player_scale)

    return act
