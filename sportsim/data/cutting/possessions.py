"""Where one team's possession ends and the other's begins, in an unbroken stretch of play."""

from collections.abc import Iterator

import numpy as np

from sportsim.data.cutting.control import last_in_control, team_in_control
from sportsim.data.play import between, runs
from sportsim.data.recording import Recording
from sportsim.sports import Hoop

LATE_SHOT = 1.5  # seconds by which a shot may arrive after its team seems to have lost the ball
REBOUND_HOLD = 1.0  # seconds of control after a shot that show the offense got the ball back

type Span = tuple[int, int, int, bool]  # start, stop, offense, and whether it attacks x = 0


def possessions(
    recording: Recording, evidence: np.ndarray, start: int, stop: int, first_attacks_zero: bool
) -> Iterator[Span]:
    """The possessions in one stretch. The source's own labels are used where it has them, else `evidence`."""
    if recording.possession is None and (hoop := recording.sport.hoop):
        yield from _until_shots(recording, hoop, evidence, start, stop, first_attacks_zero)
        return
    control = last_in_control(evidence[start:stop], recording.hz)
    if recording.possession is not None:
        labels = recording.possession[start:stop]
        control = np.where(labels >= 0, labels, control)
    for begin, end in between(np.diff(control) != 0):
        if (offense := int(control[begin])) >= 0:
            yield start + begin, start + end, offense, first_attacks_zero == (offense == 0)


def _until_shots(
    recording: Recording, hoop: Hoop, evidence: np.ndarray, start: int, stop: int, first_attacks_zero: bool
) -> Iterator[Span]:
    """Possessions that last from the first hold until the other team has the ball or a shot reaches the hoop."""
    control = team_in_control(evidence[start:stop], recording.hz)
    free_from = start
    for begin, end in between(np.diff(control) != 0):
        offense = int(control[begin])
        attacks_zero = first_attacks_zero == (offense == 0)
        begin, end = max(start + begin, free_from), start + end
        holds = begin + np.flatnonzero(evidence[begin:end] * (1 - 2 * offense) > 0)
        if not len(holds):
            continue
        horizon = min(stop, end + round(LATE_SHOT * recording.hz))
        arrivals = _rim_arrivals(recording, hoop, holds[0], horizon, attacks_zero)
        # A shot ends the possession unless the offense goes on to hold the ball again.
        final = [at for at in arrivals if np.count_nonzero(holds > at) < REBOUND_HOLD * recording.hz]
        in_time = [at for at in final if at < end]
        free_from = (in_time[-1] if in_time else final[0]) + 1 if final else end
        yield int(holds[0]), free_from, offense, attacks_zero


def _rim_arrivals(recording: Recording, hoop: Hoop, start: int, stop: int, attacks_zero: bool) -> list[int]:
    """For each visit of the ball to the rim under attack, the frame at which it is nearest."""
    sport = recording.sport
    centre = np.array(sport.target) if attacks_zero else sport.size - sport.target
    distance = np.linalg.norm(recording.positions[start:stop, 0] - centre, axis=-1)
    there = distance < hoop.radius
    if recording.ball_height is not None:
        height = recording.ball_height[start:stop]
        there &= (height > hoop.heights[0]) & (height < hoop.heights[1])
    return [start + a + int(distance[a:b].argmin()) for a, b in runs(there)]
