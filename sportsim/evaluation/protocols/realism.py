"""The `realism` protocol: does generated play look like real play?"""

from collections import Counter

import numpy as np

from sportsim.evaluation.classifier import classifier_auc, window_features
from sportsim.evaluation.protocols.evaluator import REAL, Evaluator, comparable
from sportsim.evaluation.results import NON_FINITE, Column, ResultTable
from sportsim.evaluation.statistics import BALL_LOST, COLLISION, play_statistics
from sportsim.evaluation.tally import Estimate, Tally
from sportsim.sim.rollouts.results import Rollout

HALVES = "gap between halves of real"
_CLASSIFIER_WINDOWS = 4000  # of each kind, evenly spaced: more would only cost memory


class Realism:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, unit, reach = evaluator, evaluator.sport.unit, evaluator.sport.reach
        columns = [
            Column("speed", "Speed", f"{unit}/s"),
            Column("acceleration", "Accel.", f"{unit}/s²"),
            Column("distance_run", "Distance run", unit, 1),
            Column("out_of_bounds", "Out of bounds", "%", 1),
            Column("collisions", "Collisions", "%", 1),
            Column("ball_distance", "Ball to nearest", unit),
            Column("ball_near", f"Ball within {reach:g} {unit}", "%", 1),
            Column("ball_lost", f"Ball over {BALL_LOST * reach:.3g} {unit}", "%", 1),
            Column("passes", "Passes a possession"),
            Column("marking", "Marking", unit),
            Column("spacing", "Spacing", unit),
            Column("auc", "Classifier AUC", digits=3),
            NON_FINITE,
        ]
        self._possession = evaluator.replays.seconds / len(evaluator.replays)
        note = (
            f"{evaluator.describe()} Everyone is generated. A collision is another player within "
            f"{COLLISION * reach:.2g} {unit}. Passes are scaled to the mean possession, {self._possession:.1f} s. "
            "Marking is an attacker's distance to the nearest defender, and spacing to the nearest team-mate. "
            "An AUC of 0.5 means that a classifier cannot tell the two apart."
        )
        self._table = ResultTable("realism", "Realism", columns, note)
        self._halves = ResultTable("halves", "", columns)  # real play again, as two random halves
        self._half = np.random.default_rng(evaluator.seed).permutation(len(evaluator.replays)) % 2 == 1
        self._every = -(-len(evaluator.numbers) // _CLASSIFIER_WINDOWS)
        self._features: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
        self._windows = Counter[str]()  # how many each row has had

    def add(self, row: str, block: Rollout) -> None:
        """Add a block of rollouts; those of the row `REAL` come first."""
        positions = comparable(block)
        windows, samples = positions.shape[:2]
        flat = positions.reshape(-1, *block.truth.shape[1:])
        found = play_statistics(flat, block.sport, block.hz, block.burn_in)
        found["passes"] = found.pop("passes_a_second") * self._possession
        values = {k: np.where(block.broken, np.inf, v.reshape(windows, samples)) for k, v in found.items()}
        self.evaluator.tally(self._table, row, block.plays, values)
        self._table.count(row, "non_finite", block.broken.sum())
        for half in (False, True) if row == REAL else ():
            inside = (self._half[block.plays] == half)[:, None]
            own = {key: np.where(inside, v, np.nan) for key, v in values.items()}
            self.evaluator.tally(self._halves, str(half), block.plays, own)

        kept = (self._windows[row] + np.arange(windows)) % self._every == 0
        self._windows[row] += windows
        if kept.any():
            features = window_features(positions[kept, 0, block.burn_in - 1 :], block.sport, block.hz)
            self._features.setdefault(row, []).append((features, block.plays[kept]))

    def table(self) -> ResultTable:
        table, seed = self._table, self.evaluator.seed
        real, plays = self._kept(REAL)
        labels = np.repeat([False, True], len(real))
        for row in self._features.keys() - {REAL}:
            features = np.vstack([real, self._kept(row)[0]])
            table.set(row, auc=classifier_auc(features, labels, np.tile(plays, 2), seed))
        first, second = self._halves.rows["False"], self._halves.rows["True"]
        for key, one in first.items():
            other = second[key]
            assert isinstance(one, Tally) and isinstance(other, Tally)
            gap = abs(one.mean - other.mean)
            table.set(HALVES, **{key: None if np.isnan(gap) else Estimate(gap)})
        table.set(HALVES, auc=classifier_auc(real, self._half[plays], plays, seed))
        table.rows = {row: table.rows[row] for row in (REAL, HALVES)} | table.rows
        return table

    def _kept(self, row: str) -> tuple[np.ndarray, np.ndarray]:
        features, plays = zip(*self._features[row], strict=True)
        return np.concatenate(features), np.concatenate(plays)
