"""Where agents go when the others are replayed: Yeh et al. (2019), Figures 4 and 8, Tables 2 and 4."""

import numpy as np

from sportsim.evaluation import metrics
from sportsim.evaluation.heatmaps import jensen_shannon, occupancy, symmetric_kl
from sportsim.evaluation.protocols.evaluator import REAL, Evaluator, comparable, future, outfield
from sportsim.evaluation.results import Column, ResultTable
from sportsim.evaluation.tally import POOLS, Estimate, pooled_distance
from sportsim.sim.drivers.assignment import Driver
from sportsim.sim.policy import Policy
from sportsim.sim.rollouts.results import Rollout


class Locations:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.maps: dict[str, dict[str, np.ndarray]] = {}  # each (POOLS, X, Y)
        divergences = [
            Column(f"{who}_{key}", f"{who.title()} {key.upper()}", "nats", 4)
            for who in ("player", "ball")
            for key in ("skl", "js")
        ]
        self.table = ResultTable(
            "heatmaps",
            "Locations given the other agents (Yeh et al., Tables 2 and 4)",
            [*divergences, Column("ball_l2", "Ball given all players, L2 best", evaluator.sport.unit)],
            "Each attacker in turn, and then the ball, is generated while everyone else is replayed. SKL is the "
            "mean of the KL divergence each way from the real map, and JS the Jensen-Shannon divergence.",
        )

    def add_real(self, block: Rollout) -> None:
        for who, group in {"player": "offense", "ball": "ball"}.items():
            self._count(REAL, who, block, future(block, block.sport.outfield(group))[1])

    def add(self, row: str, policy: Policy) -> None:
        evaluator, sport = self.evaluator, self.evaluator.sport
        broken = {"player": False, "ball": False}
        # One batch holds every leave-one-out case of a window, as its samples.
        cases: list[dict[str, Driver]] = [{agent: policy} for agent in outfield(sport, "offense")]
        for block in evaluator.blocks(f"{row}: leave one out", cases, samples=len(cases)):
            tracks = comparable(block).swapaxes(2, 3)[block.driven][:, block.burn_in :]
            self._count(row, "player", block, tracks.reshape(len(block), -1, 2))
            broken["player"] |= bool(block.broken.any())
        for block in evaluator.blocks(f"{row}: ball given players", {"ball": policy}):
            errors = metrics.best_l2(*future(block, sport.select("ball")))
            self._count(row, "ball", block, comparable(block)[:, :, block.burn_in :, 0])
            evaluator.tally(self.table, row, block.plays, {"ball_l2": errors})
            broken["ball"] |= bool(block.broken.any())
        for who, counts in self.maps[row].items():
            if not self.maps[REAL][who].any():
                continue
            for key, divergence in {"skl": symmetric_kl, "js": jensen_shannon}.items():
                value = pooled_distance(divergence, counts, self.maps[REAL][who])
                self.table.set(row, **{f"{who}_{key}": Estimate(np.inf) if broken[who] else value})

    def _count(self, row: str, who: str, block: Rollout, positions: np.ndarray) -> None:
        maps = self.maps.setdefault(row, {})
        for pool, windows in self.evaluator.pools(block):
            counts = occupancy(positions[windows], block.sport)
            maps.setdefault(who, np.zeros((POOLS, *counts.shape)))[pool] += counts
