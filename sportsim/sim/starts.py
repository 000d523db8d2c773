"""Choosing where in the replays an episode begins."""

import numpy as np

from sportsim.errors import SportsimError
from sportsim.tracking.replays import Replays
from sportsim.tracking.windows import Windows, frames_at, resample


class Starts:
    def __init__(self, replays: Replays, hz: float, burn_in: int) -> None:
        self.replays, self.hz, self.burn_in = replays, hz, burn_in
        self.lengths = frames_at(replays.store, replays.rows, hz)
        self._usable = np.flatnonzero(self.lengths > burn_in)
        self._windows: Windows | None = None
        if not len(self._usable):
            raise SportsimError(f"no play is longer than the burn-in of {burn_in} frames at {hz:.4g} Hz")

    def draw(self, rng: np.random.Generator, steps: int) -> tuple[int, int]:
        """A play and a first frame that leave room for `steps`; if none does, the start of any play."""
        if self._windows is None or self._windows.length != self.burn_in + steps:
            self._windows = self.replays.windows(self.burn_in + steps, 1, self.hz)
        if not len(self._windows):
            return int(rng.choice(self._usable)), 0
        plays, starts = self._windows.locate(rng.integers(len(self._windows), size=1))
        return int(plays[0]), int(starts[0])

    def read(self, play: int, start: int, column: str = "positions") -> np.ndarray:
        """(T, K, 2) the play from frame `start` to its end."""
        if not isinstance(play, int | np.integer) or not -len(self.lengths) <= play < len(self.lengths):
            raise SportsimError(
                f"there is no play {play!r}; they are numbered from 0 to {len(self.lengths) - 1}"
            )
        length = int(self.lengths[play])
        if not isinstance(start, int | np.integer) or not 0 <= start < length - self.burn_in:
            raise SportsimError(
                f"play {play} has {length} frames, so a burn-in of {self.burn_in} from frame {start!r} leaves no step"
            )
        rows = self.replays.rows[[play]]
        return resample(self.replays.store, rows, np.array([start]), length - start, self.hz, column)[0]
