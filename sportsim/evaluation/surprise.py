"""What a policy expects of the ball's next position: Yeh et al. (2019), Figure 5."""

from dataclasses import dataclass

import numpy as np
import torch

from sportsim.models.layers import normal_log_prob
from sportsim.models.vrnn.policy import Vrnn
from sportsim.sim.noise import seeded
from sportsim.sim.policy import Clip, Frame, Policy, repeated
from sportsim.sim.simulator import ready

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
    x, y = (
        np.linspace(centre - radius, centre + radius, cells, dtype=np.float32) for centre in frames[-2, 0]
    )
    if policy.likelihood is None:
        return BallMaps(x, y, None, None)
    given = clip[:-1]
    state = policy.burn_in(
        given, given.present[:, -1], policy.draw_noise(*given.present.shape, generator=generator)
    )
    positions = clip.positions[:, -1].repeat(cells**2, 1, 1)
    positions[:, 0] = torch.cartesian_prod(torch.from_numpy(x), torch.from_numpy(y))
    tried, agents = Frame(positions, clip.present[:, -1].expand(cells**2, -1)), frames.shape[1]

    predictive = surprise = None
    if policy.likelihood == "exact":
        noise = policy.draw_noise(cells**2, agents, generator=generator)
        predictive = policy.log_prob(repeated(state, cells**2), tried, noise)[:, 0]
    elif isinstance(policy, Vrnn):
        # The latent is integrated out by drawing it from the prior.
        noise = policy.draw_noise(_PRIOR_DRAWS, agents, generator=generator)
        mean, log_std, _ = policy.next_step(repeated(state, _PRIOR_DRAWS), noise)
        steps = positions[:, None, 0] - given.positions[0, -1, 0]
        predictive = normal_log_prob(steps, mean[:, 0], log_std[:, 0]).logsumexp(1) - np.log(_PRIOR_DRAWS)
        surprise = policy.surprise(repeated(state, cells**2), tried).view(cells, cells).numpy()
    return BallMaps(x, y, None if predictive is None else -predictive.view(cells, cells).numpy(), surprise)
