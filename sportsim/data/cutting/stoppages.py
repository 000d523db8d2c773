"""When a soccer ball is out of play, read from its track."""

import numpy as np

from sportsim.data.play import runs
from sportsim.data.recording import Recording

OVER_THE_LINE = 0.3  # m beyond a line: the ball's radius, and some error of tracking
AT_REST = 0.5  # m/s
KICKED = 5.0  # m/s
LONG_REST = 3.0  # seconds


def ball_in_play(recording: Recording) -> np.ndarray:
    """(N,) bool, for evenly spaced frames.

    The ball is dead from when it crosses a line, and in a slow spell that has a long rest in it, until it is
    next kicked on the pitch.
    """
    ball, size, count = recording.positions[:, 0], recording.sport.size, len(recording.time)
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
