"""Cutting a recording into possessions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from sportsim.tracking.control import control_evidence, first_team_attacks_zero, team_in_control
from sportsim.tracking.play import Play, runs
from sportsim.tracking.recording import Recording

LONGEST_DROPOUT = 0.5  # seconds that are interpolated; a longer gap splits the play
SHORTEST_PLAY = 2.0  # seconds
CLOCK_SLACK = 0.25  # seconds by which a step of the game clock may differ from a frame's length
JUMP_SHARE = 0.9  # of the action scale; the rest is room for resampling to overshoot
RIM_RADIUS = 2.5  # ft around the hoop's centre in which a shot has arrived
RIM_HEIGHT = (8.5, 12.0)  # ft
LATE_SHOT = 1.5  # seconds by which a shot may arrive after its team seems to have lost the ball
REBOUND_HOLD = 1.0  # seconds of control after a shot that show the offense got the ball back

LOST = "tracking lost"
STOPPED = "clock stopped"
LOOSE = "nobody in control"
SHORT = f"shorter than {SHORTEST_PLAY:g} s"


@dataclass
class Cuts:
    """The plays kept from a source, and the seconds dropped for each reason."""

    plays: list[Play] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    def drop(self, reason: str, seconds: float) -> None:
        if seconds:
            self.dropped[reason] += seconds  # type: ignore[assignment]

    def keep(self, play: Play) -> None:
        """Add a possession, split wherever tracking jumps further than an action can follow."""
        step = np.abs(np.diff(play.positions, axis=0))
        jumps = (step > JUMP_SHARE * play.sport.action_scale[:, None] / play.hz).any(axis=(1, 2))
        for start, stop in _between(jumps):
            piece = play.cut(start, stop)
            if piece.seconds < SHORTEST_PLAY:
                self.drop(SHORT, piece.seconds)
            else:
                self.plays.append(piece)


def cut_possessions(recording: Recording) -> Cuts:
    """The stretches with the clock running, one line-up and one team in control."""
    cuts, hz = Cuts(), recording.hz
    complete = ~np.isnan(recording.positions).any(axis=(1, 2))
    if not complete.any():
        cuts.drop(LOST, len(complete) / hz)
        return cuts
    recording, broken, lost = _fill_dropouts(recording, complete)
    cuts.drop(LOST, lost / hz)

    running = np.ones(len(recording.time), bool)
    if recording.clock is not None:
        elapsed = -np.diff(recording.clock)
        ticking = (elapsed > 0) & (elapsed < 1 / hz + CLOCK_SLACK)
        running = np.append(ticking, False) | np.append(False, ticking)
        broken |= ~ticking
    cuts.drop(STOPPED, np.count_nonzero(~running) / hz)

    evidence = control_evidence(recording)
    ends = {
        period: first_team_attacks_zero(recording, running & (recording.period == period))
        for period in np.unique(recording.period[running])
    }
    for start, stop in _between(broken):
        if not running[start]:
            continue
        spans = list(_possessions(recording, evidence, start, stop, ends[recording.period[start]]))
        cuts.drop(LOOSE, (stop - start - sum(last - first for first, last, _, _ in spans)) / hz)
        for span in spans:
            cuts.keep(recording.play(*span))
    return cuts


def _between(breaks: np.ndarray) -> Iterator[tuple[int, int]]:
    """The (start, stop) of each piece, where `breaks[i]` parts frame i from frame i + 1."""
    return pairwise([0, *(np.flatnonzero(breaks) + 1).tolist(), len(breaks) + 1])


def _fill_dropouts(recording: Recording, complete: np.ndarray) -> tuple[Recording, np.ndarray, int]:
    """Evenly spaced complete frames, the breaks between them, and how many frames were given up."""
    kept = np.flatnonzero(complete)
    steps = np.maximum(np.rint(np.diff(recording.time[kept]) * recording.hz), 1).astype(int)
    joined = (
        (steps <= LONGEST_DROPOUT * recording.hz + 1)
        & (np.diff(recording.period[kept]) == 0)
        & (recording.ids[kept[1:]] == recording.ids[kept[:-1]]).all(-1)
    )
    steps[~joined] = 1
    slots = np.append(0, np.cumsum(steps))
    source = np.repeat(kept, np.append(steps, 1))
    time = np.interp(np.arange(len(source)), slots, recording.time[kept])
    missing = np.ones(len(source), bool)
    missing[slots] = False

    def fill(column: np.ndarray) -> np.ndarray:
        # Each coordinate has its own gaps, so a lost ball does not cost the players' true positions.
        filled = column[source].reshape(len(source), -1)
        for i, values in enumerate(column.reshape(len(column), -1).T if missing.any() else []):
            known = ~np.isnan(values)
            if known.any():
                between = np.interp(time[missing], recording.time[known], values[known])
                filled[missing, i] = np.where(np.isnan(filled[missing, i]), np.nan, between)
        return filled.reshape(len(source), *column.shape[1:])

    columns = {name: getattr(recording, name) for name in ("positions", "clock", "shot_clock", "ball_height")}
    filled: dict[str, Any] = {name: fill(column) for name, column in columns.items() if column is not None}
    broken = np.zeros(len(source) - 1, bool)
    broken[slots[:-1][~joined]] = True
    lost = np.count_nonzero(~complete) - (np.diff(kept) - 1)[joined].sum()
    even = replace(recording, time=time, ids=recording.ids[source], period=recording.period[source], **filled)
    return even, broken, int(lost)


def _possessions(
    recording: Recording, evidence: np.ndarray, start: int, stop: int, first_attacks_zero: bool
) -> Iterator[tuple[int, int, int, bool]]:
    """The (start, stop, offense, attacks_zero) of each possession in an unbroken stretch."""
    control = team_in_control(evidence[start:stop], recording.hz)
    free_from = start
    for begin, end in _between(np.diff(control) != 0):
        offense = int(control[begin])
        attacks_zero = first_attacks_zero == (offense == 0)
        begin, end = max(start + begin, free_from), start + end
        holds = begin + np.flatnonzero(evidence[begin:end] * (1 - 2 * offense) > 0)
        if not len(holds):
            continue
        horizon = min(stop, end + round(LATE_SHOT * recording.hz))
        arrivals = _rim_arrivals(recording, holds[0], horizon, attacks_zero)
        # A shot ends the possession unless the offense goes on to hold the ball again.
        final = [at for at in arrivals if np.count_nonzero(holds > at) < REBOUND_HOLD * recording.hz]
        in_time = [at for at in final if at < end]
        free_from = (in_time[-1] if in_time else final[0]) + 1 if final else end
        yield int(holds[0]), free_from, offense, attacks_zero


def _rim_arrivals(recording: Recording, start: int, stop: int, attacks_zero: bool) -> list[int]:
    """For each visit of the ball to the rim under attack, the frame at which it is nearest."""
    sport = recording.sport
    hoop = np.array(sport.target) if attacks_zero else sport.size - sport.target
    distance = np.linalg.norm(recording.positions[start:stop, 0] - hoop, axis=-1)
    there = distance < RIM_RADIUS
    if recording.ball_height is not None:
        height = recording.ball_height[start:stop]
        there &= (height > RIM_HEIGHT[0]) & (height < RIM_HEIGHT[1])
    return [start + a + int(distance[a:b].argmin()) for a, b in runs(there)]
