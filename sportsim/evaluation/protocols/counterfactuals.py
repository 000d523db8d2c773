"""What if the pass had gone to someone else? Yeh et al. (2019), Figure 6."""

from collections.abc import Iterator

import numpy as np

from sportsim.evaluation.metrics import length
from sportsim.evaluation.protocols.evaluator import Evaluator, everyone
from sportsim.evaluation.results import Column, Table
from sportsim.sim.drivers import Handover
from sportsim.sim.paths import pass_path
from sportsim.sim.policy import Policy
from sportsim.sim.rollout import Rollout
from sportsim.sports import Sport

MEASURED_SECONDS = 2.0
_WINDOWS_A_ROUND = 640


def other_receivers(
    truth: np.ndarray, given: int, sport: Sport, hz: float, rng: np.random.Generator
) -> np.ndarray:
    """(W,) for each (T, K, 2) window, a random attacker in passing range who does not really get the ball.

    It is -1 where there is none, or where no attacker has the ball to pass.
    """
    offense, (near, far) = np.array(sport.outfield("offense")), sport.ball.pass_range
    frames = truth[:, given - 1 : given + round(MEASURED_SECONDS * hz)]
    distance = length(frames[:, :, offense] - frames[:, :, :1]) / sport.reach
    able = (distance[:, 0] > near) & (distance[:, 0] < far) & (distance > sport.ball.take).all(1)
    able &= (distance[:, 0] < sport.ball.take).any(-1, keepdims=True)
    return np.where(able.any(-1), offense[(able * (1 + rng.random(able.shape))).argmax(-1)], -1)


def redirected(
    bench: Evaluator, policy: Policy, numbers: np.ndarray, seed: int
) -> tuple[np.ndarray, Rollout, Rollout] | None:
    """Of those windows that allow one: the new receivers, and rollouts without and with the pass to them.

    Both use the same random draws, so all that differs is the pass and the reactions to it.
    """
    sport, given = bench.sport, bench.shape.given
    truth = bench.windows.read(numbers)
    receivers = other_receivers(truth, given, sport, bench.hz, np.random.default_rng(seed))
    able = receivers >= 0
    if not able.any():
        return None
    path = pass_path(truth[able, :given], receivers[able], sport, bench.hz, bench.shape.steps)
    free = everyone(policy, sport)
    runs = (
        Rollout.join(
            list(bench.blocks("counterfactuals", drivers, numbers=numbers[able], samples=1, seed=seed))
        )
        for drivers in (free, free | {"ball_0": Handover(path, policy)})
    )
    return receivers[able], next(runs), next(runs)


class Counterfactuals:
    def __init__(self, bench: Evaluator) -> None:
        self.bench, unit = bench, bench.sport.unit
        self.table = Table(
            "counterfactual",
            "Passing to another player",
            [
                Column("without", "From the ball without the pass", unit),
                Column("changed", "With it", unit),
                Column("nearer", "Nearer by", unit),
                Column("reaction", "Of which his own reaction", unit),
            ],
            f"The ball is thrown to an attacker who did not really get it, then left to the policy; distances are "
            f"his, {MEASURED_SECONDS:g} s later. His reaction is how much nearer he is to the redirected ball than "
            "he would be on his unchanged path: exactly 0 when agents do not see each other.",
        )

    def add(self, row: str, policy: Policy) -> None:
        for receivers, without, changed in self._rounds(policy):
            at = without.burn_in - 1 + round(MEASURED_SECONDS * without.hz)
            before, after, windows = (
                without.positions[:, 0, at],
                changed.positions[:, 0, at],
                np.arange(len(receivers)),
            )
            gaps = [
                length(players[windows, receivers] - ball[:, 0])
                for players, ball in [(before, before), (after, after), (before, after)]
            ]
            values = {
                "without": gaps[0],
                "changed": gaps[1],
                "nearer": gaps[0] - gaps[1],
                "reaction": gaps[2] - gaps[1],
            }
            broken = without.broken[:, 0] | changed.broken[:, 0]
            self.bench.tally(
                self.table, row, without.plays, **{k: np.where(broken, np.inf, v) for k, v in values.items()}
            )

    def _rounds(self, policy: Policy) -> Iterator[tuple[np.ndarray, Rollout, Rollout]]:
        for first, numbers in self.bench.rounds(_WINDOWS_A_ROUND):
            if found := redirected(self.bench, policy, numbers, self.bench.seed + first):
                yield found
