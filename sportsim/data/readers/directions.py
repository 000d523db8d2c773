"""Undoing the turns of a source that has every attack go the same way."""

from dataclasses import replace

import numpy as np

from sportsim.data.cutting.control import control_evidence
from sportsim.data.cutting.dropouts import LONGEST_DROPOUT
from sportsim.data.recording import Recording

_CLEAR_LEAD = 0.02  # of the field's length, between the teams' centres
_CLEAR_SECONDS = 3.0
_CONTRARY_SHARE = 0.02  # of the clear seconds: this much at the wrong ends is no accident
_ONE_WAY = 0.8  # the clear seconds of attacks that go one way, less the others, as a share of all


def with_fixed_ends(recording: Recording) -> Recording:
    """The recording with each team at one end for a whole period, as cutting expects.

    A team stands nearer its own goal than its opponents do, which shows its end. Ends can change only where
    tracking breaks off or everyone jumps, so each stretch between such breaks is judged as a whole.
    """
    sport = recording.sport
    x = recording.positions[:, 1:, 0].reshape(len(recording.time), 2, -1)
    frames = np.flatnonzero(np.isfinite(x).any(-1).all(-1))
    if len(frames) < 2:
        return recording
    lead = np.nanmean(x[frames, 0], axis=1) - np.nanmean(x[frames, 1], axis=1)
    steps = np.abs(np.diff(recording.positions[frames, 1:], axis=0)).reshape(len(frames) - 1, -1)
    elapsed, period = np.diff(recording.time[frames]), recording.period[frames]
    jumps = (steps > sport.player_scale * elapsed[:, None]).sum(1) > np.isfinite(steps).sum(1) / 3
    breaks = np.append(True, jumps | (elapsed > LONGEST_DROPOUT + 1 / recording.hz) | (np.diff(period) != 0))
    stretch = np.cumsum(breaks) - 1

    live = np.ones(len(frames), bool) if recording.alive is None else recording.alive[frames]
    if recording.clock is not None:
        live &= np.diff(recording.clock[frames], prepend=np.inf) < 0
    seconds = np.bincount(stretch, live) / recording.hz
    leads = np.bincount(stretch, live * lead) / recording.hz
    clear = seconds * ((seconds >= _CLEAR_SECONDS) & (np.abs(leads) > _CLEAR_LEAD * sport.length * seconds))

    def against_period(leads: np.ndarray) -> np.ndarray:
        return leads * np.bincount(period[breaks], leads)[period[breaks]] < 0

    contrary = against_period(leads)
    if clear[contrary].sum() <= _CONTRARY_SHARE * clear.sum():
        return recording
    # If every attack goes the same way, the team with the ball tells the ends more surely than the formation.
    control = control_evidence(recording)
    if recording.possession is not None:
        control = np.where(recording.possession < 0, control, 1 - 2 * recording.possession)
    offense = np.sign(np.bincount(stretch, live * control[frames]))
    way = np.average(np.sign(leads) * offense, weights=clear)
    if abs(way) > _ONE_WAY:
        leads = np.where(offense, np.sign(way) * offense * np.abs(leads), leads)
        contrary = against_period(leads)
    positions, turned = recording.positions.copy(), frames[contrary[stretch]]
    positions[turned] = sport.size - positions[turned]
    return replace(
        recording, positions=positions, read_as=f"{recording.read_as}, ends judged for each attack"
    )
