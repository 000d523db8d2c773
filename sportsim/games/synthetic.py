"""Synthetic plays: a policy plays on from set opening formations. No real frame goes into a play."""

import numpy as np

from sportsim.data.replays import Replays
from sportsim.errors import SportsimError
from sportsim.games.basketball import openings as basketball
from sportsim.games.soccer import openings as soccer
from sportsim.sim.policy import Policy
from sportsim.sim.rollouts.results import Rollout
from sportsim.sim.rollouts.run import rollout_blocks
from sportsim.sports import BASKETBALL, DEFENSE, SOCCER

# Each takes a play's number and a generator, and gives every agent's position and displacement per frame.
OPENINGS = {BASKETBALL: basketball.opening, SOCCER: soccer.opening}
_GIVEN, _STEPS = 3, 100
_SHORTEST = 60  # frames, which is enough for a burn-in and an episode
_TRIES = 6  # attempts for each play wanted, since many end too soon


def synthetic_plays(policy: Policy, count: int, seed: int) -> Replays:
    """The first `count` possessions that last long enough, in the policy's sport."""
    rng, sport = np.random.default_rng(seed), policy.sport or BASKETBALL
    if sport not in OPENINGS:
        raise SportsimError(f"{sport.name} has no opening formations to start synthetic plays from")
    frames = np.minimum(np.arange(_GIVEN + _STEPS), _GIVEN - 1)[:, None, None]
    openings = (OPENINGS[sport](number, rng) for number in range(_TRIES * count))
    starts = Replays.from_arrays([start + frames * step for start, step in openings], sport, sport.hz)
    plays: list[np.ndarray] = []
    for block in rollout_blocks(starts.windows(len(frames)), {"all": policy}, burn_in=_GIVEN, seed=seed):
        for positions, over in zip(block.positions[:, 0], _over(block)[:, 0], strict=True):
            last = np.append(over[:-1], True).argmax()
            plays += [positions[: last + 1]] if last >= _SHORTEST else []
        if len(plays) >= count:
            return Replays.from_arrays(plays[:count], sport, sport.hz, source="synthetic")
    raise SportsimError(f"{policy.name} ends nearly every play within {_SHORTEST} frames")


def _over(block: Rollout) -> np.ndarray:
    """(W, S, T) where a possession ends: with a shot and, where turnovers count, with the ball lost or out."""
    sport, ball, shot = block.sport, block.positions[..., 0, :], block.ball.shooter >= 0
    if not sport.ball.turnovers:
        return shot
    lost = np.isin(block.ball.holder, np.flatnonzero(sport.types == DEFENSE))
    return shot | lost | ((ball < 0) | (ball > sport.size)).any(-1)
