"""Choosing where in the replays episodes begin, and reading them from there."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from sportsim.data.replays import Replays
from sportsim.data.windows import Windows, frames_at, resample
from sportsim.errors import SportsimError
from sportsim.sim.drivers.expert import intent_labels
from sportsim.sim.noise import split_mix

_CLOCK_FRAMES = 4
_LEAST_CLOCK = 4.0  # seconds; a source's clock may still show the end of the previous possession


class Openings(NamedTuple):
    """What rules need to know of B scenes, besides positions."""

    clocks: np.ndarray  # (B,) seconds left as the burn-in ends
    intents: (
        np.ndarray
    )  # (B, steps + 1) the real passes and shots from then on, as `intent_labels` gives them


@dataclass(frozen=True, eq=False)
class WholePlays(Windows):
    """One window for each play that outlasts the burn-in, from frame `start`. `length` is the longest's."""

    start: int = 0

    @classmethod
    def of(cls, replays: Replays, hz: float, burn_in: int, start: int = 0) -> WholePlays:
        left = frames_at(replays.store, replays.rows, hz) - start
        first = np.append(0, np.cumsum(left > burn_in))
        return cls(replays.store, replays.rows, int(left.max(initial=burn_in + 1)), 1, hz, first, start)

    def locate(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        plays, starts = super().locate(numbers)
        return plays, starts + self.start


class Starts:
    """The plays of some replays, at the simulator's rate."""

    def __init__(self, replays: Replays, hz: float, burn_in: int) -> None:
        self.replays, self.hz, self.burn_in = replays, hz, burn_in
        self.lengths = frames_at(replays.store, replays.rows, hz)
        self._intents: dict[int, np.ndarray] = {}  # of the plays that have been labelled so far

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
        self,
        plays: np.ndarray,
        starts: np.ndarray,
        frames: int,
        column: str = "positions",
        hindsight: bool = False,
    ) -> np.ndarray:
        """(B, frames, ...). Past its end, a play repeats its last frame.

        With `hindsight`, a slow source's frames are more accurate, but must not be given to a policy.
        """
        rows, given = self.replays.rows[plays], None if hindsight else self.burn_in
        return resample(self.replays.store, rows, starts, frames, self.hz, column, given)

    def keys_for(self, keys: np.ndarray, plays: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Keys that also depend on where each scene starts, and not on its place in a selection or a batch."""
        where = (self.replays.rows[plays] << 20) + starts.astype(np.int64)
        return split_mix(torch.from_numpy(keys), torch.from_numpy(where)).numpy()

    def openings(self, plays: np.ndarray, starts: np.ndarray, steps: int, full_clock: float) -> Openings:
        """The shot clock is the source's, or else counted down from the start of the play."""
        handover = starts + self.burn_in - 1
        frames = min(self.burn_in, _CLOCK_FRAMES)
        shown = self.read(plays, handover - (frames - 1), frames, "shot_clock")
        # A clock that was not ticking in real time, and had not just been reset, is a fault in the source.
        ticking = np.isclose(shown[:, 0] - shown[:, -1], (frames - 1) / self.hz, rtol=0.5)
        clocks = np.where(
            ticking | (shown[:, -1] > full_clock - 1), shown[:, -1], full_clock - handover / self.hz
        )
        if new := sorted(set(plays.tolist()) - set(self._intents)):
            # One frame more than a play has, because its very end may fall between two of the simulator's frames.
            frames = self.lengths[new] + 1
            whole = self.read(np.array(new), np.zeros(len(new), int), int(frames.max()), hindsight=True)
            whole[np.arange(frames.max()) >= frames[:, None]] = np.nan
            labels = intent_labels(whole, self.replays.sport, self.hz).astype(np.int16)
            self._intents |= {play: row[:count] for play, row, count in zip(new, labels, frames, strict=True)}
        ahead = np.rint(handover).astype(int)[:, None] + np.arange(steps + 1)
        intents = [
            self._intents[play].take(at, mode="clip") for play, at in zip(plays.tolist(), ahead, strict=True)
        ]
        return Openings(clocks.clip(min(_LEAST_CLOCK, full_clock), full_clock), np.array(intents, np.int64))
