"""Fixed-length windows of plays, resampled to one rate."""

from dataclasses import dataclass

import numpy as np

from sportsim.data.store import Store
from sportsim.errors import SportsimError

_ON_FRAME = 1e-6  # in source frames: nearer than this to a frame is that frame
_DIFFERENCES = np.array([[1, 0, 0, 0], [-1, 1, 0, 0], [1, -2, 1, 0], [-1, 3, -3, 1]], float)  # of four frames
# The share that best predicts real 25 Hz tracking from every third, fifth or tenth frame. For the ball it is about 0.
_LASTING_ACCELERATION = 0.65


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

    def read(
        self, numbers: np.ndarray | None = None, column: str = "positions", *, given: int | None = None
    ) -> np.ndarray:
        """(W, length, K, 2) positions, NaN where absent.

        Args:
            numbers: The windows to read. By default, all.
            column: May also be "ball_height", "clock" or "shot_clock", which give (W, length).
            given: For frames that a policy will see, the length of its burn-in. The burn-in then depends on no
                source frame after its end, and each later frame on none after itself. Without it, a frame that
                falls between the source's is interpolated from both sides, which is more accurate.
        """
        plays, starts = self.locate(np.arange(len(self)) if numbers is None else np.asarray(numbers))
        return resample(self.store, self.rows[plays], starts, self.length, self.hz, column, given)

    def read_truth(self, numbers: np.ndarray, burn_in: int) -> np.ndarray:
        """(W, length, K, 2) the burn-in as a policy is given it, and then the most accurate frames, to score it by."""
        plays, starts = self.locate(numbers)
        truth = self.read(numbers)
        truth[:, :burn_in] = resample(self.store, self.rows[plays], starts, burn_in, self.hz, given=burn_in)
        return truth

    def read_on(self, numbers: np.ndarray, more: int, given: int | None = None) -> np.ndarray:
        """(W, length + more, K, 2) the windows and what follows: after a play's final position, NaN."""
        plays, starts = self.locate(numbers)
        positions = resample(self.store, self.rows[plays], starts, self.length + more, self.hz, given=given)
        spans = _span(self.store, self.rows[plays], self.hz)
        positions[starts[:, None] + np.arange(self.length + more) >= spans[:, None] + 1] = np.nan
        return positions


def frames_at(store: Store, rows: np.ndarray, hz: float) -> np.ndarray:
    """(P,) how many frames each play has at `hz`."""
    return np.floor(_span(store, rows, hz) + _ON_FRAME).astype(np.int64) + 1


def _span(store: Store, rows: np.ndarray, hz: float) -> np.ndarray:
    return (store.index["length"].to_numpy()[rows] - 1) * hz / store.index["hz"].to_numpy()[rows]


def resample(
    store: Store,
    rows: np.ndarray,
    starts: np.ndarray,
    length: int,
    hz: float,
    column: str = "positions",
    given: int | None = None,
) -> np.ndarray:
    """(W, length, ...) frames at `hz`, from frame `starts[w]` of play `rows[w]`.

    A time on a source frame gives that frame exactly; one between frames takes the cubic through the
    four nearest. Past its end, a play repeats its last frame.

    The cubic reads ahead, so frames for a policy are read with `given`: the number that it receives at once, before
    it receives the rest one by one. No frame then depends on a source frame later than the moment it is received.
    """
    first, count, source_hz = (store.index[name].to_numpy()[rows, None] for name in ("start", "length", "hz"))
    store.check(rows)
    values = store.frames[column]
    at = np.minimum((starts[:, None] + np.arange(length)) * (source_hz / hz), count - 1)
    nearest = np.rint(at).astype(np.int64)
    result = values.take(first + nearest, 0)
    window, frame = np.nonzero(np.abs(at - nearest) > _ON_FRAME)
    if not len(window):
        return result
    times, first, known = at[window, frame], first[window, 0], count[window, 0]
    if given is not None:
        known = (at[window, np.maximum(frame, min(given, length) - 1)] + _ON_FRAME).astype(np.int64) + 1
    beyond = times > known - 1
    for estimate, where in (_interpolated, ~beyond), (_extrapolated, beyond):
        if where.any():
            result[window[where], frame[where]] = estimate(values, first[where], known[where], times[where])
    return result


def _interpolated(values: np.ndarray, first: np.ndarray, known: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The polynomial through the four nearest of a play's `known` frames, or through all if there are fewer."""
    left = np.clip(times.astype(np.int64) - 1, 0, np.maximum(known - 4, 0))
    near = values.take(first[:, None] + np.minimum(left[:, None] + np.arange(4), known[:, None] - 1), 0)
    u = times - left
    newton = [np.ones_like(u), u, u * (u - 1) / 2 * (known > 2), u * (u - 1) * (u - 2) / 6 * (known > 3)]
    weights = (np.stack(newton, -1) @ _DIFFERENCES).astype(np.float32)
    return (weights[:, None] @ near.reshape(len(near), 4, -1)).reshape(-1, *values.shape[1:])


def _extrapolated(values: np.ndarray, first: np.ndarray, known: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The last of a play's `known` frames, carried on at its velocity and, for players, some of its acceleration."""
    last, before, earlier = (values.take(first + np.maximum(known - back, 0), 0) for back in (1, 2, 3))
    u = (times - (known - 1)).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    step = last - before
    bend = step - (before - earlier)
    bend[known < 3] = 0
    bend[(slice(None), 0) if values.ndim > 1 else slice(None)] = (
        0  # the ball, or a column that is not positions
    )
    # An agent that has only just appeared has no velocity or acceleration yet.
    step[np.isnan(step)], bend[np.isnan(bend)] = 0, 0
    return last + u * step + _LASTING_ACCELERATION * u * (u + 1) / 2 * bend
