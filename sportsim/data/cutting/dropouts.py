"""Bridging short gaps in tracking, and breaking the recording at long ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from sportsim.data.play import FRAME_FIELDS, runs
from sportsim.data.recording import Recording

LONGEST_DROPOUT = 0.5  # seconds that are interpolated


def usable_frames(recording: Recording) -> np.ndarray:
    """(N,) the frames with the ball and every player or, where players may be absent, someone of each team."""
    seen = ~(np.isnan(recording.positions[..., 0]) | np.isnan(recording.positions[..., 1]))
    if not recording.absences:
        return seen.all(-1)
    return seen[:, 0] & seen[:, 1:].reshape(len(seen), 2, -1).any(-1).all(-1)


def fill_dropouts(recording: Recording, usable: np.ndarray) -> tuple[Recording, np.ndarray, int]:
    """Interpolate short gaps. Returns the recording, an (N - 1,) mask of long gaps, and the frames lost."""
    kept = np.flatnonzero(usable)
    steps = np.clip(np.rint(np.diff(recording.time[kept]) * recording.hz), 1, 1e9).astype(int)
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
    broken = np.zeros(len(source) - 1, bool)
    broken[slots[:-1][~joined]] = True

    def fill(column: np.ndarray) -> np.ndarray:
        # Each coordinate is filled separately, so players keep their measured positions when the ball is lost.
        filled = column[source].reshape(len(source), -1)
        for i, values in enumerate(column.reshape(len(column), -1).T if missing.any() else []):
            known = ~np.isnan(values)
            if known.any():
                between = np.interp(time[missing], recording.time[known], values[known])
                filled[missing, i] = np.where(np.isnan(filled[missing, i]), np.nan, between)
        return filled.reshape(len(source), *column.shape[1:])

    columns = {
        name: getattr(recording, name) for name in (*FRAME_FIELDS, "ids", "period", "alive", "possession")
    }
    even: dict[str, Any] = {
        name: fill(column) if name in FRAME_FIELDS else column[source]
        for name, column in columns.items()
        if column is not None
    }
    if recording.absences:
        # Adding NaN marks a player as absent throughout a gap if he is absent after it.
        resumed = kept[np.searchsorted(slots, np.flatnonzero(missing))]
        even["positions"][missing] += 0 * recording.positions[resumed]
        _bridge_players(even["positions"], broken, LONGEST_DROPOUT * recording.hz)
    lost = np.count_nonzero(~usable) - (np.diff(kept) - 1)[joined].sum()
    return replace(recording, time=time, **even), broken, int(lost)


def _bridge_players(positions: np.ndarray, broken: np.ndarray, longest: float) -> None:
    """Interpolate, in place, each absence of up to `longest` frames that has the player on both sides of it."""
    for track in positions.swapaxes(0, 1):
        for start, stop in runs(np.isnan(track[:, 0])):
            if start and stop < len(track) and stop - start <= longest and not broken[start - 1 : stop].any():
                track[start:stop] = np.linspace(track[start - 1], track[stop], stop - start + 2)[1:-1]
