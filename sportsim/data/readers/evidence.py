"""Measuring how much positions on a field look like the sport. Lengths are shares of the field's size."""

from dataclasses import dataclass

import numpy as np

from sportsim.errors import SportsimError
from sportsim.sports import Sport
from sportsim.sports.units import METRES

MARGIN = 0.12  # of the width: how far beyond the lines all but the odd position lies
LEAST_SPREAD = 1 / 3  # of the width
# The speed that players pass a tenth of the time, in m/s. It is near 4 in a game of basketball or soccer, but a
# clip may be all standing or all running.
CLIP_PACE, GAME_PACE = (0.8, 8.5), (1.9, 6.5)
GAME_SECONDS = 180
PACE_SECONDS = 0.2  # speeds are measured over this long, so that jitter does not count
SAMPLED_FRAMES = 600


@dataclass(frozen=True)
class MotionSample:
    """S frames from all over a file, in its own coordinates. Both teams have someone in each."""

    ball: np.ndarray  # (S, 2), NaN where unknown
    teams: np.ndarray  # (S, 2, M, 2), NaN where a team has fewer than M players
    velocities: np.ndarray  # (V, 2) of players, per second
    swerves: np.ndarray  # (2,) the usual change of a player's velocity along each axis
    seconds: float  # of the whole file
    hz: float

    @classmethod
    def of(cls, positions: np.ndarray, velocities: np.ndarray, seconds: float, hz: float) -> MotionSample:
        """From (N, 1 + 2M, 2) positions with the ball first, and (time, ..., 2) velocities."""
        positions = positions[:: len(positions) // SAMPLED_FRAMES + 1].astype(float)
        positions[~np.isfinite(positions).all(-1)] = np.nan
        teams = positions[:, 1:].reshape(len(positions), 2, -1, 2)
        both = np.isfinite(teams[..., 0]).any(-1).all(-1)
        if not both.any():
            raise SportsimError("has no frame with players of both teams")
        lag = round(2 * PACE_SECONDS * hz) or 1
        changes = _finite_sample(velocities[lag:] - velocities[:-lag])
        swerves = np.median(np.abs(changes), axis=0) if len(changes) else np.zeros(2)
        return cls(positions[both, 0], teams[both], _finite_sample(velocities), swerves, seconds, hz)


def _finite_sample(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.reshape(-1, 2)[:: vectors.size // 40_000 + 1]
    return vectors[np.isfinite(vectors).all(-1)]


def extent_of(points: np.ndarray) -> np.ndarray:
    """(2, 2) the least and the greatest (x, y) of (..., 2) points, but for the odd one."""
    return np.quantile(_finite_sample(points), [0.005, 0.995], axis=0, method="nearest")


def fits_field(extent: np.ndarray, sport: Sport) -> bool:
    return bool(
        overshoots(extent, sport).max() < MARGIN and np.ptp(extent[:, 1]) >= LEAST_SPREAD * sport.width
    )


def overshoots(extent: np.ndarray, sport: Sport) -> np.ndarray:
    """(2,) how far an extent reaches beyond the end lines and the side lines, as shares of the width."""
    return (np.abs(extent - sport.size / 2) - sport.size / 2).max(0).clip(0) / sport.width


def pace(velocities: np.ndarray, sport: Sport) -> float:
    """The speed that players pass a tenth of the time, in m/s; NaN if there are no velocities."""
    speeds = np.linalg.norm(velocities, axis=-1) * METRES[sport.unit]
    return float(np.quantile(speeds, 0.9)) if len(speeds) else np.nan


def fits_pace(pace: float, seconds: float, sport: Sport) -> bool:
    slowest, fastest = GAME_PACE if seconds >= GAME_SECONDS else CLIP_PACE
    # Runners have a `player_scale` of 12 to 15 m/s. Swimmers may be slower, and skaters faster.
    scale = sport.player_scale * METRES[sport.unit]
    return not (pace < slowest * min(scale / 12, 1) or pace > fastest * max(scale / 15, 1))


def misfit(teams: np.ndarray, extent: np.ndarray, seconds: float, sport: Sport) -> float:
    """How unlike real play it is to stand there: a sum of squared errors, each in its standard deviations.

    Real players stay inside the lines, are centred across the field and use most of its width, and their keepers
    stand in front of goal. A short clip may stray further from all of that than a game.
    """
    slack, centre = (1 + seconds / 20) ** -0.5, np.nanmean(teams[..., 1]) / sport.width - 0.5
    errors = [
        min(overshoots(extent, sport).max() / 0.04, 2.4),  # substitutes may be tracked too
        centre / (0.03 + 0.12 * slack),
        max(0.95 - 0.3 * slack - np.ptp(extent[:, 1]) / sport.width, 0) / (0.05 + 0.08 * slack),
    ]
    for depth, sideways in keeper_places(teams, sport):  # a keeper follows the play sideways, a little
        errors += [max(depth - 0.25, 0) / 0.06, min(abs(sideways - centre / 4) / (0.02 + 0.02 * slack), 2.4)]
    return float(np.square(errors).sum())


def keeper_places(teams: np.ndarray, sport: Sport) -> list[np.ndarray]:
    """For each team whose keeper is seen, how far he usually is from his goal line, and from the middle of it."""
    found, defends_zero = [], _lead(teams)[:, 0] < 0
    for team in range(2 * sport.has_keeper):
        shares = teams[:, team] / sport.size
        depths = np.where((defends_zero != team)[:, None], shares[..., 0], 1 - shares[..., 0])
        order, frames = np.argsort(depths, axis=1), np.arange(len(depths))
        last, next_last = order[:, 0], order[:, min(1, order.shape[1] - 1)]
        # The last man is the keeper if the whole team is seen, or if he stands well behind the rest.
        seen = np.isfinite(depths).sum(1) >= sport.team_size
        seen |= depths[frames, next_last] - depths[frames, last] > 0.12
        if seen.mean() > 0.2:
            found.append(np.median([depths[frames, last][seen], shares[frames, last, 1][seen] - 0.5], axis=1))
    return found


def aimlessness(ball: np.ndarray, teams: np.ndarray, sport: Sport) -> float:
    """How little the play is directed at a target, on the scale of `misfit`.

    Teams face each other along the field, and attacks bring the ball to a target. A clip need not show an attack,
    so this only compares coordinate systems with one another.
    """
    lead = _lead(teams)
    facing = np.abs(lead[:, 0]).sum() / (np.linalg.norm(lead, axis=-1).sum() or 1)
    gaps = np.fmin.reduce(np.linalg.norm(teams - ball[:, None, None], axis=-1), axis=-1)
    second_attacks = np.sum(gaps[:, 1] < gaps[:, 0]) > np.sum(gaps[:, 0] < gaps[:, 1])
    target = np.where((lead[:, :1] > 0) != second_attacks, sport.target, sport.size - sport.target)
    nearest = np.fmin.reduce(np.linalg.norm(ball - target, axis=-1), initial=sport.length)
    return float(10 * (1 - facing) + 1.5 * np.log1p((nearest / (0.08 * sport.width)) ** 2))


def distortion(swerves: np.ndarray) -> float:
    """How much one axis seems stretched, on the scale of `misfit`. Players change speed alike along both."""
    return float(min(abs(np.log(swerves[0] / swerves[1])) / 0.18, 2.4) ** 2) if swerves.all() else 0.0


def _lead(teams: np.ndarray) -> np.ndarray:
    """(S, 2) from the second team's centre to the first's. A team stands nearer its own goal than its opponents."""
    centres = np.nanmean(teams, axis=2)
    return centres[:, 0] - centres[:, 1]
