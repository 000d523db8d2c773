"""The motion statistics of Yeh et al. (2019), and their distributions."""

from dataclasses import dataclass, field

import numpy as np

from sportsim.evaluation.metrics import length
from sportsim.evaluation.tally import POOLS, Estimate, pooled_distance

# Bins 1% wide, so that quantiles are that exact whatever the number of windows.
_EDGES = np.append(0, np.geomspace(1e-3, 1e5, 1852))
_CENTRES = np.append(0, np.sqrt(_EDGES[1:-1] * _EDGES[2:]))


def motion_statistics(positions: np.ndarray, hz: float, at_rest: float) -> dict[str, np.ndarray]:
    """Speed, acceleration and their angular forms along (..., T, K, 2) tracks, each (..., fewer than T, K).

    An agent slower than `at_rest` has no heading, so its angular values are NaN. Turns wrap at half a circle.
    """
    velocity = np.diff(positions, axis=-3) * hz
    speed = length(velocity)
    heading = np.where(speed > at_rest, np.arctan2(velocity[..., 1], velocity[..., 0]), np.nan)
    turning = ((np.diff(heading, axis=-2) + np.pi) % (2 * np.pi) - np.pi) * hz
    return {
        "speed": speed,
        "acceleration": length(np.diff(velocity, axis=-3)) * hz,
        "angular_velocity": np.abs(turning),
        "angular_acceleration": np.abs(np.diff(turning, axis=-2)) * hz,
    }


@dataclass(eq=False)
class Distribution:
    """A histogram of magnitudes with a row for each pool of games, so that its size does not grow with the data."""

    counts: np.ndarray = field(default_factory=lambda: np.zeros((POOLS, len(_CENTRES))))

    def add(self, values: np.ndarray, pool: int = 0) -> Distribution:
        """NaN is no value; anything past the last edge goes in the last bin."""
        self.counts[pool] += np.histogram(np.minimum(values[~np.isnan(values)], _CENTRES[-1]), _EDGES)[0]
        return self

    @property
    def mean(self) -> float:
        return float(self.counts.sum(0) @ _CENTRES / self.counts.sum())

    def quantiles(self, shares: list[float]) -> np.ndarray:
        return _CENTRES[np.searchsorted(_cumulative(self.counts.sum(0)), shares)]

    def distance(self, other: Distribution) -> Estimate | None:
        """The Wasserstein-1 distance, in the values' own unit; None if either is empty."""
        if not (self.counts.any() and other.counts.any()):
            return None
        return pooled_distance(_wasserstein, self.counts, other.counts)


def _cumulative(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts) / counts.sum()


def _wasserstein(first: np.ndarray, second: np.ndarray) -> float:
    # The bins are shared and in order. scipy's would sort them again for each bootstrap draw.
    return float(np.abs(_cumulative(first) - _cumulative(second))[:-1] @ np.diff(_CENTRES))
