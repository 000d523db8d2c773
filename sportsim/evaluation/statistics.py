"""What a stretch of play is like, measured without knowing what really followed."""

import numpy as np

from sportsim.evaluation.metrics import length, mean
from sportsim.sim.ball import ball_events
from sportsim.sim.rollouts.padding import frames_played
from sportsim.sports import Sport

# In the sport's reach, which is 3 ft in basketball.
COLLISION = 1 / 3
BALL_LOST = 10 / 3


def beyond_lines(positions: np.ndarray, sport: Sport) -> np.ndarray:
    """(...) how far outside the field each of (..., 2) positions is; negative inside."""
    return np.maximum(-positions, positions - sport.size).max(-1)


def frame_measures(positions: np.ndarray, sport: Sport, hz: float) -> dict[str, np.ndarray]:
    """Measures of (N, T, K, 2) play at each frame after the first, as (N, frames, agents); NaN where absent."""
    size, velocity = sport.team_size, np.diff(positions, axis=1) * hz
    speed, acceleration = length(velocity), length(np.diff(velocity, axis=1)) * hz
    now = positions[:, 1:]
    x, y = now[..., 0], now[..., 1]
    apart = np.sqrt(np.square(x[..., None] - x[..., None, :]) + np.square(y[..., None] - y[..., None, :]))
    np.einsum("...ii->...i", apart)[...] = np.nan
    offense, defense, nearest = slice(1, 1 + size), slice(1 + size, None), np.fmin.reduce
    return {
        "speed": speed[..., 1:],
        "acceleration": acceleration[..., 1:],
        "ball_speed": speed[..., :1],
        "ball_acceleration": acceleration[..., :1],
        "outside": beyond_lines(now[..., 1:, :], sport),
        "nearest_player": nearest(apart[..., 1:, 1:], -2),
        "ball_distance": nearest(apart[..., :1, 1:], -1),
        "marking": nearest(apart[..., defense, offense], -2),
        "spacing": nearest(apart[..., offense, offense], -2),
        "target_distance": length(now - np.array(sport.target, np.float32))[..., 1:],
    }


def play_statistics(
    positions: np.ndarray, sport: Sport, hz: float, burn_in: int = 1
) -> dict[str, np.ndarray]:
    """(N,) values for each of (N, T, K, 2) plays, over the frames after `burn_in`. Shares are in percent."""
    measures = frame_measures(positions[:, burn_in - 1 :], sport, hz)
    steps, ball = frames_played(positions) - burn_in, measures["ball_distance"] / sport.reach
    seconds = np.where(steps > 0, steps / hz, np.nan)
    events = ball_events(positions, sport, hz)

    def share(values: np.ndarray, holds: np.ndarray) -> np.ndarray:
        return 100 * mean(np.where(np.isnan(values), np.nan, holds), (1, 2))

    averaged = "speed", "acceleration", "ball_distance", "marking", "spacing"
    means = {key: mean(measures[key], (1, 2)) for key in averaged}
    return means | {
        "distance_run": means["speed"] * seconds,
        "out_of_bounds": share(measures["outside"], measures["outside"] > 0),
        "collisions": share(measures["nearest_player"], measures["nearest_player"] < COLLISION * sport.reach),
        "ball_near": share(ball, ball <= 1),
        "ball_lost": share(ball, ball > BALL_LOST),
        "passes_a_second": (events.passer[:, burn_in:] >= 0).sum(1) / seconds,
    }
