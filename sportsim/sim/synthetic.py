"""Synthetic basketball: a policy plays on from set opening formations. No real frame goes into a play."""

import numpy as np

from sportsim.errors import SportsimError
from sportsim.sim.policy import Policy
from sportsim.sim.rollouts import rollout_blocks
from sportsim.tracking.replays import Replays
from sportsim.tracking.sports import BASKETBALL

# Where the attackers stand, in feet. The first brings the ball up.
FORMATIONS = {
    "five out": [(42, 25), (25, 7), (25, 43), (5, 3), (5, 47)],
    "horns": [(42, 25), (20, 18), (20, 32), (5, 3), (5, 47)],
    "four out": [(42, 17), (31, 35), (18, 4), (6, 47), (8, 32)],
    "one-four high": [(44, 25), (21, 18), (21, 32), (21, 5), (21, 45)],
    "box": [(42, 30), (20, 18), (20, 32), (7, 17), (7, 33)],
    "early offense": [(66, 28), (58, 16), (40, 5), (38, 45), (34, 27)],
}
_GIVEN, _STEPS = 3, 100
_SHORTEST = 60  # frames: room for a burn-in and an episode
_TRIES = 6  # for each play wanted, since many end in a shot too soon


def synthetic_plays(policy: Policy, count: int, seed: int) -> Replays:
    """The first `count` possessions that last long enough, each ending with its first shot or after 16 s."""
    rng, formations = np.random.default_rng(seed), list(FORMATIONS.values())
    openings = [_opening(np.array(formations[i % len(formations)]), rng) for i in range(_TRIES * count)]
    windows = Replays.from_arrays(openings, hz=BASKETBALL.hz).windows(_GIVEN + _STEPS)
    plays: list[np.ndarray] = []
    for block in rollout_blocks(windows, {"all": policy}, burn_in=_GIVEN, seed=seed):
        for positions, shooter in zip(block.positions[:, 0], block.ball.shooter[:, 0], strict=True):
            last = np.append(shooter[:-1] >= 0, True).argmax()
            plays += [positions[: last + 1]] if last >= _SHORTEST else []
        if len(plays) >= count:
            return Replays.from_arrays(plays[:count], hz=BASKETBALL.hz, source="synthetic")
    raise SportsimError(f"{policy.name} ends nearly every play within {_SHORTEST} frames")


def _opening(formation: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(T, K, 2) everyone drifts towards the hoop, the faster the further out; defenders stand goal-side."""
    hoop = np.array(BASKETBALL.target)
    offense = formation + rng.normal(0, 1, (5, 2))
    if rng.random() < 0.5:
        offense[:, 1] = BASKETBALL.width - offense[:, 1]
    defense = offense + rng.uniform(0.2, 0.35, (5, 1)) * (hoop - offense)
    start = np.vstack([offense[0] + (-1, 1), offense, defense])
    step = np.stack([-np.maximum(start[:, 0] - 15, 0) / 30, np.zeros(len(start))], -1)
    return start + np.minimum(np.arange(_GIVEN + _STEPS), _GIVEN - 1)[:, None, None] * step
