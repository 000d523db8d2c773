"""Inferring from the ball's track when it is out of play."""

import numpy as np

from sportsim.data.play import runs
from sportsim.data.recording import Recording
from sportsim.sports.units import METRES

OVER_THE_LINE = 0.3  # m beyond a line: the ball's radius, and some error of tracking
AT_REST = 0.5  # m/s
KICKED = 5.0  # m/s
LONG_REST = 3.0  # seconds


def ball_in_play(recording: Recording) -> np.ndarray:
    """(N,) whether the ball is in play, for evenly spaced frames.

    It is dead from when it crosses a line until it is next kicked inside the field. It is also dead for the
    whole of any slow spell during which it lies still for `LONG_REST`.
    """
    metres, count = METRES[recording.sport.unit], len(recording.time)
    ball, size = recording.positions[:, 0] * metres, recording.sport.size * metres
    half = max(round(recording.hz / 2), 1)
    before, after = (np.clip(np.arange(count) + shift, 0, count - 1) for shift in (-half, half))
    speed = np.linalg.norm(ball[after] - ball[before], axis=-1) * recording.hz / np.maximum(after - before, 1)
    out = ((ball < -OVER_THE_LINE) | (ball > size + OVER_THE_LINE)).any(-1)
    alive = np.ones(count, bool)
    for start, stop in runs(out | (speed < KICKED)):
        if any(b - a >= LONG_REST * recording.hz for a, b in runs(speed[start:stop] < AT_REST)):
            alive[start:stop] = False
        elif out[start:stop].any():
            alive[start + out[start:stop].argmax() : stop] = False
    return alive
