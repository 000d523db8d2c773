"""Fixed-length windows of plays, resampled to one rate."""

from dataclasses import dataclass

import numpy as np

from sportsim.data.store import Store
from sportsim.errors import SportsimError

_ON_FRAME = 1e-6  # in source frames: nearer than this to a frame is that frame


@dataclass(frozen=True, eq=False)
class Windows:
    """Every window of `length` frames at `hz`, `stride` frames apart, in play order.

    Windows are numbered, not listed, so a season's take no more memory than its index.
    """

    store: Store
    rows: np.ndarray  # (P,) the plays' rows in the store
    length: int
    stride: float
    hz: float
    first: np.ndarray  # (P + 1,) the number of each play's first window

    @classmethod
    def over(cls, store: Store, rows: np.ndarray, length: int, stride: float, hz: float) -> Windows:
        if length < 1 or not stride > 0 or not hz > 0:
            raise SportsimError(f"length, stride and hz must be positive, not {length}, {stride} and {hz}")
        spare = _span(store, rows, hz) - (length - 1)
        counts = np.maximum(np.floor(spare / stride + _ON_FRAME) + 1, 0).astype(np.int64)
        return cls(store, rows, length, stride, hz, np.append(0, np.cumsum(counts)))

    def __len__(self) -> int:
        return int(self.first[-1])

    def locate(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each window's play, and its first frame there, counted at `hz`."""
        if len(numbers) and not (
            numbers.dtype.kind in "iu" and 0 <= numbers.min() <= numbers.max() < len(self)
        ):
            raise SportsimError(f"there are {len(self)} windows of {self.length} frames, numbered from 0")
        plays = np.searchsorted(self.first, numbers, side="right") - 1
        return plays, (numbers - self.first[plays]) * self.stride

    def read(self, numbers: np.ndarray | None = None, column: str = "positions") -> np.ndarray:
        """(W, length, K, 2) positions, NaN where absent, of the numbered windows or of all.

        `column` may also be "ball_height", "clock" or "shot_clock", which give (W, length).
        """
        plays, starts = self.locate(np.arange(len(self)) if numbers is None else np.asarray(numbers))
        return resample(self.store, self.rows[plays], starts, self.length, self.hz, column)

    def read_on(self, numbers: np.ndarray, more: int) -> np.ndarray:
        """(W, length + more, K, 2) the windows and what follows: after a play's final position, NaN."""
        plays, starts = self.locate(numbers)
        positions = resample(self.store, self.rows[plays], starts, self.length + more, self.hz)
        spans = _span(self.store, self.rows[plays], self.hz)
        positions[starts[:, None] + np.arange(self.length + more) >= spans[:, None] + 1] = np.nan
        return positions


def frames_at(store: Store, rows: np.ndarray, hz: float) -> np.ndarray:
    """(P,) how many frames each play has at `hz`."""
    return np.floor(_span(store, rows, hz) + _ON_FRAME).astype(np.int64) + 1


def _span(store: Store, rows: np.ndarray, hz: float) -> np.ndarray:
    return (store.index["length"].to_numpy()[rows] - 1) * hz / store.index["hz"].to_numpy()[rows]


def resample(
    store: Store, rows: np.ndarray, starts: np.ndarray, length: int, hz: float, column: str = "positions"
) -> np.ndarray:
    """(W, length, ...) frames at `hz`, from frame `starts[w]` of play `rows[w]`.

    A time on a source frame gives that frame exactly; one between frames takes the cubic through the
    four nearest. Past its end, a play repeats its last frame.
    """
    first, count, source_hz = (store.index[name].to_numpy()[rows, None] for name in ("start", "length", "hz"))
    store.check(rows)
    values = store.frames[column]
    at = np.minimum((starts[:, None] + np.arange(length)) * (source_hz / hz), count - 1)
    nearest = np.rint(at).astype(np.int64)
    result = values[first + nearest]
    between = np.abs(at - nearest) > _ON_FRAME
    if between.any():
        window = np.nonzero(between)[0]
        at, first, count = at[between], first[window, 0], count[window, 0]
        left = np.clip(at.astype(np.int64) - 1, 0, np.maximum(count - 4, 0))
        taps = np.minimum(left[:, None] + np.arange(4), count[:, None] - 1)
        u = at - left
        lagrange = [
            (1 - u) * (2 - u) * (3 - u),
            3 * u * (2 - u) * (3 - u),
            3 * u * (u - 1) * (3 - u),
            u * (u - 1) * (u - 2),
        ]
        weights = (np.stack(lagrange, -1) / 6).astype(np.float32)
        near = values[first[:, None] + taps]
        result[between] = (weights[:, None] @ near.reshape(len(near), 4, -1)).reshape(-1, *values.shape[1:])
    return result
