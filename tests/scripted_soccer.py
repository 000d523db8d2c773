"""Scripted soccer, for tests: players sway about their places while the attackers pass the ball round."""

import numpy as np

from sportsim import Replays
from sportsim.games.soccer.openings import opening as soccer

FRAMES = 80  # at 10 Hz
_CYCLE, _FLIGHT = 25, 10  # frames from one catch to the next, and of those in flight


def soccer_plays(count, seed=0):
    """(count, FRAMES, 23, 2) positions."""
    rng, frames = np.random.default_rng(seed), np.arange(FRAMES)
    plays = []
    for number in range(count):
        start, step = soccer(number, rng)
        phase, pace = rng.uniform(0, 6, (23, 2)), rng.uniform(0.03, 0.08, (23, 2))
        play = start + frames[:, None, None] * step + 3 * np.sin(phase + frames[:, None, None] * pace)
        holders = 2 + rng.integers(5) + np.arange(5)
        flown = np.clip((frames % _CYCLE - _CYCLE + _FLIGHT) / _FLIGHT, 0, 1)[:, None]
        passer, receiver = (play[frames, holders[frames // _CYCLE + later]] for later in (0, 1))
        play[:, 0] = (1 - flown) * passer + flown * receiver - (0.5, 0)
        plays.append(play)
    return np.array(plays, np.float32)


def with_absences(plays):
    """offense_3 is sent off, defense_4 never plays, offense_6 comes late, and the ball is briefly lost."""
    plays = plays.copy()
    plays[:, 30:, 4] = plays[:, :, 16] = plays[:, :7, 7] = plays[:, 33:36, 0] = np.nan
    return plays


def soccer_replays(plays):
    return Replays.from_arrays(plays, "soccer", 10, present=~np.isnan(plays[..., 0]))
