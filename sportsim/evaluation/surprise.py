"""What a policy expects of the ball's next position: Yeh et al. (2019), Figure 5."""

from dataclasses import dataclass

import numpy as np
import torch

from sportsim.sim.drivers.policy_driver import ready
from sportsim.sim.noise import seeded
from sportsim.sim.policy import Clip, Frame, Policy, repeated

_PRIOR_DRAWS = 256


@dataclass(frozen=True, eq=False)
class BallMaps:
    """Values over a grid of ball positions, indexed [x, y]; None where the policy has no such thing."""

    x: np.ndarray
    y: np.ndarray
    negative_log_predictive: np.ndarray | None
    surprise: np.ndarray | None


@torch.no_grad()
def ball_maps(policy: Policy, frames: np.ndarray, radius: float, cells: int = 41, seed: int = 0) -> BallMaps:
    """Try the ball at each point within `radius` of where it was, in the last of (T, K, 2) real frames."""
    device = torch.device("cpu")
    policy, generator, clip = ready(policy, device), seeded(device, seed), Clip.of(frames[None])
    x, y = (np.linspace(at - radius, at + radius, cells, dtype=np.float32) for at in frames[-2, 0])
    if policy.likelihood is None:
        return BallMaps(x, y, None, None)
    given = clip[:-1]
    noise = policy.draw_noise(*given.present.shape, generator=generator)
    state = policy.burn_in(given, given.present[:, -1], noise)
    positions = clip.positions[:, -1].repeat(cells**2, 1, 1)
    positions[:, 0] = torch.cartesian_prod(torch.from_numpy(x), torch.from_numpy(y))
    tried, agents = Frame(positions, clip.present[:, -1].expand(cells**2, -1)), frames.shape[1]

    states = repeated(state, cells**2)
    if policy.likelihood == "exact":
        noise = policy.draw_noise(cells**2, agents, generator=generator)
        return BallMaps(x, y, -policy.log_prob(states, tried, noise)[:, 0].view(cells, cells).numpy(), None)
    noise = policy.draw_noise(_PRIOR_DRAWS, agents, generator=generator)
    predictive = policy.predictive_log_prob(state, 0, positions[:, 0] - given.positions[0, -1, 0], noise)
    maps = None if predictive is None else -predictive, policy.surprise(states, tried)
    return BallMaps(x, y, *(None if values is None else values.view(cells, cells).numpy() for values in maps))
