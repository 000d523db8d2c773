"""The eight motion statistics of Yeh et al. (2019), Figures 3 and 7, and their distributions."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from sportsim.evaluation.metrics import length
from sportsim.evaluation.protocols.evaluator import Evaluator, comparable
from sportsim.evaluation.results import Column, Table
from sportsim.evaluation.tally import POOLS, Estimate, pooled_distance
from sportsim.sim.rollout import Rollout

QUANTITIES = {
    "speed": ("speed", "{unit}/s"),
    "acceleration": ("acceleration", "{unit}/s²"),
    "angular_velocity": ("angular velocity", "rad/s"),
    "angular_acceleration": ("angular acceleration", "rad/s²"),
}
REAL = "real"
_AT_REST = 1 / 6  # in the sport's reach a second: 0.5 ft/s
# Bins 1% wide, so that quantiles are that exact whatever the number of windows.
_EDGES = np.append(0, np.geomspace(1e-3, 1e5, 1852))
_CENTRES = np.append(0, np.sqrt(_EDGES[1:-1] * _EDGES[2:]))


def motion_statistics(positions: np.ndarray, hz: float, at_rest: float) -> dict[str, np.ndarray]:
    """The magnitudes of `QUANTITIES` along (..., T, K, 2) tracks, each (..., fewer than T, K).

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
    """A histogram of magnitudes that stands in for keeping them all."""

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
    return float(np.abs(_cumulative(first) - _cumulative(second))[:-1] @ np.diff(_CENTRES))


class Motions:
    """The eight distributions, of the offense and of the ball, for real play and each policy."""

    def __init__(self, bench: Evaluator) -> None:
        self.bench = bench
        self.columns = [
            Column(f"{who}_{key}", f"{who.title()} {label}", unit.format(unit=bench.sport.unit))
            for who in ("player", "ball")
            for key, (label, unit) in QUANTITIES.items()
        ]
        self.found: dict[str, dict[str, Distribution]] = {}
        self._broken: set[str] = set()

    def add(self, row: str, block: Rollout) -> None:
        sport, tracks = block.sport, comparable(block)[:, :, block.burn_in - 1 :]
        if block.broken.any():
            self._broken.add(row)
        found = self.found.setdefault(row, defaultdict(Distribution))
        for who, group in {"player": "offense", "ball": "ball"}.items():
            statistics = motion_statistics(
                tracks[..., sport.outfield(group), :], block.hz, _AT_REST * sport.reach
            )
            for key, values in statistics.items():
                for pool, windows in self.bench.pools(block):
                    found[f"{who}_{key}"].add(values[windows], pool)

    def table(self) -> Table:
        note = (
            "The Wasserstein-1 distance from the real distribution. An agent at rest has no angular values."
        )
        table = Table("motion", "Motion statistics (Yeh et al., Figures 3 and 7)", self.columns, note)
        for row, found in self.found.items():
            for column in self.columns if row != REAL else []:
                distance = found[column.key].distance(self.found[REAL][column.key])
                table.set(row, **{column.key: Estimate(np.inf) if row in self._broken else distance})
        return table
