"""Where agents go when the others are given: Yeh et al. (2019), Figures 4 and 8, Tables 2 and 4."""

import numpy as np
from scipy.special import rel_entr

from sportsim.evaluation import metrics
from sportsim.evaluation.motion import REAL
from sportsim.evaluation.protocols.evaluator import Evaluator, comparable, future, outfield
from sportsim.evaluation.results import Column, Table
from sportsim.evaluation.tally import POOLS, Estimate, pooled_distance
from sportsim.sim.drivers import Driver
from sportsim.sim.policy import Policy
from sportsim.sim.rollout import Rollout
from sportsim.sports import Sport

CELLS_ALONG = 47  # 2 ft on a basketball court, and 2.2 m on a soccer pitch
_SMOOTHING = 1e-3  # the share of each map spread evenly, which keeps the KL finite


def occupancy(positions: np.ndarray, sport: Sport) -> np.ndarray:
    """(X, Y) how many of the (..., 2) positions lie in each cell. Off the field counts at its edge."""
    points = positions.reshape(-1, 2)
    points = np.clip(points[~np.isnan(points).any(-1)], 0, sport.size)
    cells = [CELLS_ALONG, round(CELLS_ALONG * sport.width / sport.length)]
    return np.histogramdd(points, cells, [(0, side) for side in sport.size])[0]


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum()


def symmetric_kl(first: np.ndarray, second: np.ndarray) -> float:
    """The mean of the KL divergence each way between two maps of counts, in nats."""
    p, q = ((1 - _SMOOTHING) * _shares(counts) + _SMOOTHING / counts.size for counts in (first, second))
    return float((rel_entr(p, q).sum() + rel_entr(q, p).sum()) / 2)


def jensen_shannon(first: np.ndarray, second: np.ndarray) -> float:
    """The Jensen-Shannon divergence between two maps of counts, in nats."""
    p, q = _shares(first), _shares(second)
    return float((rel_entr(p, (p + q) / 2).sum() + rel_entr(q, (p + q) / 2).sum()) / 2)


class HeatMaps:
    def __init__(self, bench: Evaluator) -> None:
        self.bench = bench
        self.maps: dict[str, dict[str, np.ndarray]] = {}  # each (POOLS, X, Y)
        divergences = [
            Column(f"{who}_{key}", f"{who.title()} {key.upper()}", "nats", 4)
            for who in ("player", "ball")
            for key in ("skl", "js")
        ]
        self.table = Table(
            "heatmaps",
            "Locations given the other agents (Yeh et al., Tables 2 and 4)",
            [*divergences, Column("ball_l2", "Ball given all players, L2 best", bench.sport.unit)],
            "Each attacker in turn, and then the ball, is generated while everyone else is replayed. SKL is the "
            "mean of the KL divergence each way from the real map, and JS the Jensen-Shannon divergence.",
        )

    def add_real(self, block: Rollout) -> None:
        for who, group in {"player": "offense", "ball": "ball"}.items():
            self._count(REAL, who, block, future(block, block.sport.outfield(group))[1])

    def add(self, row: str, policy: Policy) -> None:
        bench, sport = self.bench, self.bench.sport
        broken = {"player": False, "ball": False}
        # One batch holds every leave-one-out case of a window, as its samples.
        cases: list[dict[str, Driver]] = [{agent: policy} for agent in outfield(sport, "offense")]
        for block in bench.blocks(f"{row}: leave one out", cases, samples=len(cases)):
            tracks = comparable(block).swapaxes(2, 3)[block.driven][:, block.burn_in :]
            self._count(row, "player", block, tracks.reshape(len(block), -1, 2))
            broken["player"] |= bool(block.broken.any())
        for block in bench.blocks(f"{row}: ball given players", {"ball": policy}):
            samples, truth = future(block, sport.select("ball"))
            self._count(row, "ball", block, comparable(block)[:, :, block.burn_in :, 0])
            bench.tally(self.table, row, block.plays, ball_l2=metrics.best_l2(samples, truth))
            broken["ball"] |= bool(block.broken.any())
        for who, counts in self.maps[row].items():
            if not self.maps[REAL][who].any():
                continue
            for key, divergence in {"skl": symmetric_kl, "js": jensen_shannon}.items():
                value = pooled_distance(divergence, counts, self.maps[REAL][who])
                self.table.set(row, **{f"{who}_{key}": Estimate(np.inf) if broken[who] else value})

    def _count(self, row: str, who: str, block: Rollout, positions: np.ndarray) -> None:
        maps = self.maps.setdefault(row, {})
        for pool, windows in self.bench.pools(block):
            counts = occupancy(positions[windows], block.sport)
            maps.setdefault(who, np.zeros((POOLS, *counts.shape)))[pool] += counts
