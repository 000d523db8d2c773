"""Checks of the plays that were read from a file, before any of them is stored."""

import numpy as np

from sportsim.data.play import Play
from sportsim.data.readers.evidence import LEAST_SPREAD, MARGIN
from sportsim.errors import SportsimError
from sportsim.sports import BASKETBALL

# The ground that attacks gain, in field lengths, summed over n plays and divided by the root of n.
_RETREAT = -0.25  # below this, time runs backwards
_ADVANCE = 0.1  # above this, it runs forwards even though the rows are in the other order
_CHECKED_PLAYS = 500


def check_plays(plays: list[Play], time_direction: str | None, falling_column: str | None = None) -> None:
    """Refuse plays that cannot be real.

    The direction of time is checked unless it is stated. It needs stronger evidence if the frames were ordered by
    a `falling_column`, whose values fall from row to row.
    """
    plays = plays[:: len(plays) // _CHECKED_PLAYS + 1]
    if not plays:
        return
    sport = plays[0].sport
    frames = np.concatenate([play.positions[:: len(play) // 20 + 1] for play in plays])
    gaps = np.fmin.reduce(np.linalg.norm(frames[:, 1:] - frames[:, :1], axis=-1), axis=1)
    if np.mean(gaps < 2 * sport.reach) < 0.1:
        raise SportsimError(
            "has a ball that is hardly ever near a player; is it the ball, in the players' units?"
        )

    first, last = (np.array([play.positions[end] for play in plays]) for end in (0, -1))
    gains = np.nanmean(first[:, 1:, 0], axis=1) - np.nanmean(last[:, 1:, 0], axis=1)
    gain = gains.sum() / sport.length / np.sqrt(len(plays))
    if not time_direction and gain < (_ADVANCE if falling_column else _RETREAT):
        cause = (
            f"its column {falling_column!r} falls from row to row"
            if falling_column
            else "its attacks retreat"
        )
        raise SportsimError(
            f"may run backwards in time, since {cause}; pass --time-direction falling if its frames count down,"
            " or --time-direction rising if they count up"
        )

    targets = np.array([sport.target, sport.size - sport.target])
    right, wrong = (np.linalg.norm(last[:, :1] - targets, axis=-1) < sport.reach).sum(0)
    if wrong > max(right, len(plays) / 5):
        raise SportsimError(
            f"has {wrong} of {len(plays)} plays that end at the target which their offense defends;"
            " its teams, possession or time must be the wrong way round"
        )


def check_feet(positions: np.ndarray) -> None:
    """For the formats that are always in feet on a basketball court: refuse (T, K, 2) positions that cannot be."""
    margin = MARGIN * BASKETBALL.width
    astray = ((positions < -margin) | (positions > BASKETBALL.size + margin)).any(-1)
    if astray.mean() > 0.25 or np.fmax.reduce(positions[..., 1], axis=None) < LEAST_SPREAD * BASKETBALL.width:
        raise SportsimError("is not in feet from a corner of a 94 by 50 court, as its format must be")
