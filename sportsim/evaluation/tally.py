"""Running means, with uncertainty by bootstrap over whole games or possessions.

Windows overlap and plays of one game are alike, so resampling single windows would understate the error.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

RESAMPLES = 1000
_DRAWS_A_BATCH = 20_000
POOLS = 40  # for histograms, groups are merged into this many pools, so that memory does not grow with them


@dataclass(frozen=True)
class Estimate:
    """A value, its standard error and its 95% interval. The value is not finite if a rollout was not."""

    value: float
    se: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, value: float, replicates: np.ndarray) -> Estimate:
        replicates = replicates[np.isfinite(replicates)]
        if not np.isfinite(value) or len(replicates) < 2:
            return cls(float(value))
        low, high = np.percentile(replicates, [2.5, 97.5]).tolist()
        return cls(float(value), float(replicates.std(ddof=1)), low, high)


@dataclass(frozen=True, eq=False)
class Tally:
    """One measure's sum and count in each of G groups. Its size does not grow with the windows added."""

    sums: np.ndarray
    counts: np.ndarray

    @classmethod
    def empty(cls, groups: int) -> Tally:
        return cls(np.zeros(groups), np.zeros(groups))

    def add(self, groups: np.ndarray, values: np.ndarray) -> None:
        """Add (W, ...) values of windows that lie in (W,) groups. NaN means that there was nothing to measure."""
        values = np.asarray(values, float).reshape(len(groups), -1)
        np.add.at(self.sums, groups, np.nansum(values, 1))
        np.add.at(self.counts, groups, np.count_nonzero(~np.isnan(values), 1))

    @property
    def mean(self) -> float:
        with np.errstate(invalid="ignore"):
            return float(self.sums.sum() / self.counts.sum())

    def estimate(self) -> Estimate | None:
        """None if nothing was measured."""
        return Estimate.of(self.mean, self._replicates(self.counts > 0)) if self.counts.any() else None

    def minus(self, other: Tally) -> Estimate | None:
        """The paired difference: both are resampled on the same groups."""
        if not (self.counts.any() and other.counts.any()):
            return None
        used = (self.counts > 0) | (other.counts > 0)
        with np.errstate(invalid="ignore"):
            return Estimate.of(self.mean - other.mean, self._replicates(used) - other._replicates(used))

    def _replicates(self, used: np.ndarray) -> np.ndarray:
        sums, counts = self.sums[used], self.counts[used]
        with np.errstate(invalid="ignore"):
            means = [sums[at].sum(1) / counts[at].sum(1) for at in _resample_batches(len(sums), RESAMPLES)]
        return np.concatenate([[], *means])


def resamples(groups: int, count: int = RESAMPLES) -> Iterator[np.ndarray]:
    """Draws of the groups with replacement, always the same ones; none if there is only one group."""
    return chain.from_iterable(_resample_batches(groups, count))


def _resample_batches(groups: int, count: int) -> Iterator[np.ndarray]:
    rng, rows = np.random.default_rng(0), max(1, _DRAWS_A_BATCH // max(groups, 1))
    for first in range(0, count if groups > 1 else 0, rows):
        yield rng.integers(groups, size=(min(rows, count - first), groups))


def bootstrap(values: np.ndarray, groups: np.ndarray) -> Estimate | None:
    """The mean of (W, ...) values, with the uncertainty from resampling their (W,) groups."""
    labels, numbers = np.unique(groups, return_inverse=True)
    tally = Tally.empty(len(labels))
    tally.add(numbers, values)
    return tally.estimate()


def pooled_distance(
    distance: Callable[[np.ndarray, np.ndarray], float], first: np.ndarray, second: np.ndarray
) -> Estimate:
    """The distance between two histograms, each given as (POOLS, ...) counts.

    A resampled histogram is noisier, which biases its distance upwards, so the replicates are recentred.
    """
    used = (first + second).reshape(len(first), -1).any(1)
    first, second = first[used], second[used]
    value = distance(first.sum(0), second.sum(0))
    with np.errstate(invalid="ignore"):
        replicates = np.array(
            [distance(first[drawn].sum(0), second[drawn].sum(0)) for drawn in resamples(len(first), 200)]
        )
    replicates = replicates[np.isfinite(replicates)]
    return Estimate.of(value, replicates - replicates.sum() / max(len(replicates), 1) + value)
