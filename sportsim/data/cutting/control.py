"""Which team has the ball, and which way it attacks, read from positions."""

from itertools import accumulate

import numpy as np

from sportsim.data.recording import Recording
from sportsim.sports.units import METRES

HIGHEST_HOLD = 8.5  # ft; above this the ball is in flight, whoever stands under it
SWITCH_SECONDS = 0.6  # of clear control by the other team, before the ball has changed hands


def control_evidence(recording: Recording) -> np.ndarray:
    """(N,) from 1, the first team clearly has the ball, to -1, the second has; 0 when it is free."""
    sport, positions = recording.sport, recording.positions
    offsets = positions[:, 1:] - positions[:, :1]
    distances = np.hypot(offsets[..., 0], offsets[..., 1]).reshape(-1, 2, sport.team_size)
    nearest = np.fmin.reduce(distances, axis=-1, initial=sport.length)
    held = nearest.min(-1) < sport.reach
    if recording.ball_height is not None:
        held &= ~(recording.ball_height >= HIGHEST_HOLD * (METRES["ft"] / METRES[sport.unit]))
    return held * np.clip((nearest[:, 1] - nearest[:, 0]) / (sport.reach / 2), -1, 1)


def team_in_control(evidence: np.ndarray, hz: float) -> np.ndarray:
    """(N,) 0 or 1: the labelling that agrees best with `evidence`, less a cost for each change.

    This is Viterbi's algorithm; with two states only the difference of their scores matters.
    """
    cost = SWITCH_SECONDS * hz
    lead = np.array(list(accumulate(evidence.tolist(), lambda a, e: max(-cost, min(cost, a)) + e)))
    # Going backwards, the label changes only where one team leads by more than a change costs.
    decided = np.flatnonzero(np.append(np.abs(lead[:-1]) > cost, True))
    return (lead[decided[np.searchsorted(decided, np.arange(len(lead)))]] < 0).astype(int)


def last_in_control(evidence: np.ndarray, hz: float) -> np.ndarray:
    """(N,) as `team_in_control`, but a free ball stays with the team that held it last; -1 if none ever does."""
    control = team_in_control(evidence, hz)
    held = evidence * (1 - 2 * control) > 0
    if not held.any():
        return np.full(len(evidence), -1)
    return control[np.maximum.accumulate(np.where(held, np.arange(len(held)), held.argmax()))]


def first_team_attacks_zero(recording: Recording, frames: np.ndarray | slice) -> bool:
    """Whether `teams[0]` attacks x = 0 in those frames.

    With the ball or without it, a team stands nearer the goal it defends than its opponents do.
    """
    x = recording.positions[frames, 1:, 0].reshape(-1, 2, recording.sport.team_size)
    return bool(np.nanmean(x[:, 0]) > np.nanmean(x[:, 1]))


def whole_play(recording: Recording) -> tuple[int, int, int, bool]:
    """The arguments of `Recording.play` for an uncut clip. The team with more of the ball is the offense."""
    offense = int(control_evidence(recording).sum() < 0)
    return 0, len(recording.time), offense, first_team_attacks_zero(recording, slice(None)) == (offense == 0)
