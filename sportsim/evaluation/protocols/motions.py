"""Generated motion against real motion: Yeh et al. (2019), Figures 3 and 7."""

from collections import defaultdict

import numpy as np

from sportsim.evaluation.motion import Distribution, motion_statistics
from sportsim.evaluation.protocols.evaluator import REAL, Evaluator, comparable
from sportsim.evaluation.results import Column, ResultTable
from sportsim.evaluation.tally import Estimate
from sportsim.sim.rollouts.results import Rollout

_AT_REST = 1 / 6  # in the sport's reach a second: 0.5 ft/s


class Motions:
    """The eight distributions, of the offense and of the ball, for real play and each policy."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        unit = evaluator.sport.unit
        units = {"speed": f"{unit}/s", "acceleration": f"{unit}/s²"}
        units |= {"angular_velocity": "rad/s", "angular_acceleration": "rad/s²"}
        self.columns = [
            Column(f"{who}_{key}", f"{who.title()} {key.replace('_', ' ')}", units[key])
            for who in ("player", "ball")
            for key in units
        ]
        self.found: dict[str, dict[str, Distribution]] = {}
        self._broken: set[str] = set()

    def add(self, row: str, block: Rollout) -> None:
        sport, tracks = block.sport, comparable(block)[:, :, block.burn_in - 1 :]
        if block.broken.any():
            self._broken.add(row)
        found = self.found.setdefault(row, defaultdict(Distribution))
        for who, group in {"player": "offense", "ball": "ball"}.items():
            own = tracks[..., sport.outfield(group), :]
            for key, values in motion_statistics(own, block.hz, _AT_REST * sport.reach).items():
                for pool, windows in self.evaluator.pools(block):
                    found[f"{who}_{key}"].add(values[windows], pool)

    def table(self) -> ResultTable:
        note = (
            "The Wasserstein-1 distance from the real distribution. An agent at rest has no angular values."
        )
        table = ResultTable("motion", "Motion statistics (Yeh et al., Figures 3 and 7)", self.columns, note)
        for row, found in self.found.items():
            for column in self.columns if row != REAL else []:
                distance = found[column.key].distance(self.found[REAL][column.key])
                table.set(row, **{column.key: Estimate(np.inf) if row in self._broken else distance})
        return table
