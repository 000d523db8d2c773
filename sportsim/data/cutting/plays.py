"""Cutting a recording into possessions."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from sportsim.data.cutting.control import control_evidence, first_team_attacks_zero
from sportsim.data.cutting.dropouts import fill_dropouts, usable_frames
from sportsim.data.cutting.keepers import find_keepers, keepers_first
from sportsim.data.cutting.possessions import possessions
from sportsim.data.cutting.stoppages import ball_in_play
from sportsim.data.play import Play, between
from sportsim.data.recording import Recording

SHORTEST_PLAY = 2.0  # seconds
CLOCK_SLACK = 0.25  # seconds by which a step of the game clock may differ from a frame's length
JUMP_SHARE = 0.9  # of the largest action; the margin is there because resampling can overshoot

LOST = "tracking lost"
STOPPED = "clock stopped"
DEAD = "ball out of play"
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
        for start, stop in between(jumps):
            piece = play.cut(start, stop)
            if piece.seconds < SHORTEST_PLAY:
                self.drop(SHORT, piece.seconds)
            else:
                self.plays.append(piece)

    def extend(self, other: Cuts) -> None:
        self.plays += other.plays
        self.dropped.update(other.dropped)


def cut_possessions(recording: Recording) -> Cuts:
    """Keep each stretch in which the ball is in play, nobody is substituted and one team is in control."""
    cuts, hz = Cuts(), recording.hz
    usable = usable_frames(recording)
    if not usable.any():
        cuts.drop(LOST, len(usable) / hz)
        return cuts
    recording, broken, lost = fill_dropouts(recording, usable)
    cuts.drop(LOST, lost / hz)

    running = np.ones(len(recording.time), bool)
    if recording.clock is not None:
        elapsed = -np.diff(recording.clock)
        ticking = (elapsed > 0) & (elapsed < 1 / hz + CLOCK_SLACK)
        running = np.append(ticking, False) | np.append(False, ticking)
        broken |= ~ticking
        cuts.drop(STOPPED, np.count_nonzero(~running) / hz)
    alive = recording.alive
    if alive is None and recording.sport.infer_stoppages:
        alive = ball_in_play(recording)
    if alive is not None:
        cuts.drop(DEAD, np.count_nonzero(running & ~alive) / hz)
        running &= alive
        broken |= np.diff(alive)

    stretches = [(start, stop) for start, stop in between(broken) if running[start]]
    evidence, ends = control_evidence(recording), _attacking_ends(recording, running, stretches)
    keepers = find_keepers(recording, ends, running)
    for start, stop in stretches:
        spans = list(possessions(recording, evidence, start, stop, bool(ends[start])))
        cuts.drop(LOOSE, (stop - start - sum(last - first for first, last, _, _ in spans)) / hz)
        for span in spans:
            play = recording.play(*span)
            cuts.keep(keepers_first(play, keepers) if play.sport.has_keeper else play)
    return cuts


def _attacking_ends(
    recording: Recording, running: np.ndarray, stretches: list[tuple[int, int]]
) -> np.ndarray:
    """(N,) whether `teams[0]` attacks x = 0. This is decided per period, or per stretch if there are none."""
    ends = np.zeros(len(running), bool)
    for period in set(recording.period[running].tolist()) - {0}:
        frames = running & (recording.period == period)
        ends[frames] = first_team_attacks_zero(recording, frames)
    for start, stop in stretches:
        if not recording.period[start]:
            ends[start:stop] = first_team_attacks_zero(recording, slice(start, stop))
    return ends
