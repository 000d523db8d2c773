"""Choosing where in the replays episodes begin, and reading them from there."""

from typing import Any

import numpy as np

from sportsim.data.replays import Replays
from sportsim.data.windows import Windows, frames_at, resample
from sportsim.errors import SportsimError

_LEAST_CLOCK = 4.0  # seconds


class Starts:
    def __init__(self, replays: Replays, hz: float, burn_in: int) -> None:
        self.replays, self.hz, self.burn_in = replays, hz, burn_in
        self.lengths = frames_at(replays.store, replays.rows, hz)
        room = self.lengths[self.lengths > burn_in] - burn_in
        self._windows: Windows | None = None
        if not len(room):
            raise SportsimError(f"no play is longer than the burn-in of {burn_in} frames at {hz:.4g} Hz")
        self._usual_room = int(np.median(room))

    def draw(self, keys: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """For each random key, a play and a first frame with room for `steps`.

        It never asks for more room than the median play has, or long episodes would all come from a few plays.
        """
        steps = min(steps, self._usual_room)
        if self._windows is None or self._windows.length != self.burn_in + steps:
            self._windows = self.replays.windows(self.burn_in + steps, 1, self.hz)
        return self._windows.locate(keys % len(self._windows))

    def checked(self, play: Any, start: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
        """A caller's play and first frame, each one number or `count`, as (count,) arrays."""
        given = {"play": np.asarray(play), "start": np.asarray(start)}
        for name, values in given.items():
            if values.dtype.kind not in "iu" or values.shape not in ((), (count,)):
                each = f", or one for each of the {count} scenes" * (count > 1)
                raise SportsimError(f"the option {name!r} must be a whole number{each}, not {values}")
        plays, starts = (np.broadcast_to(values, count).astype(np.int64) for values in given.values())
        known = len(self.lengths)
        for play, start in zip(plays.tolist(), starts.tolist(), strict=True):
            if not -known <= play < known:
                raise SportsimError(f"there is no play {play}; they are numbered from 0 to {known - 1}")
            if not 0 <= start < self.lengths[play] - self.burn_in:
                raise SportsimError(
                    f"play {play} has {self.lengths[play]} frames, so "
                    f"a burn-in of {self.burn_in} from frame {start} leaves no step"
                )
        return plays % known, starts

    def read(
        self, plays: np.ndarray, starts: np.ndarray, frames: int, column: str = "positions"
    ) -> np.ndarray:
        """(B, frames, ...). Past its end, a play repeats its last frame."""
        return resample(self.replays.store, self.replays.rows[plays], starts, frames, self.hz, column)

    def clocks(self, plays: np.ndarray, starts: np.ndarray, full: float) -> np.ndarray:
        """(B,) the shot clock as the burn-in ends: the source's, or else counted down from the start of the play."""
        frames = starts + self.burn_in - 1
        known = self.read(plays, frames, 1, "shot_clock")[:, 0]
        return np.where(np.isnan(known), full - frames / self.hz, known).clip(_LEAST_CLOCK, full)
