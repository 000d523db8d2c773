"""What if the pass had gone to someone else? Yeh et al. (2019), Figure 6."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sportsim.evaluation.metrics import length
from sportsim.evaluation.protocols.evaluator import Evaluator, everyone
from sportsim.evaluation.results import Column, ResultTable
from sportsim.sim.drivers.assignment import Handover
from sportsim.sim.drivers.paths import pass_path
from sportsim.sim.policy import Policy
from sportsim.sim.rollouts.results import Rollout
from sportsim.sports import Sport

MEASURED_SECONDS = 2.0
_WINDOWS_A_BATCH = 640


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
    evaluator: Evaluator, policy: Policy, numbers: np.ndarray, seed: int
) -> tuple[np.ndarray, Rollout, Rollout] | None:
    """Of those windows that allow one: the new receivers, and rollouts without and with the pass to them.

    Both use the same random draws, so all that differs is the pass and the reactions to it.
    """
    sport, given = evaluator.sport, evaluator.config.given
    truth = evaluator.windows.read(numbers, given=given)
    receivers = other_receivers(truth, given, sport, evaluator.hz, np.random.default_rng(seed))
    able = receivers >= 0
    if not able.any():
        return None
    path = pass_path(truth[able, :given], receivers[able], sport, evaluator.hz, evaluator.config.steps)
    free = everyone(policy, sport)
    options: dict[str, Any] = {"numbers": numbers[able], "samples": 1, "seed": seed}
    without, changed = (
        Rollout.join(list(evaluator.blocks("counterfactuals", drivers, **options)))
        for drivers in (free, free | {"ball_0": Handover(path, policy)})
    )
    return receivers[able], without, changed


def counterfactual_table(evaluator: Evaluator, policies: Mapping[str, Policy]) -> ResultTable:
    labels = {"without": "From the ball without the pass", "changed": "With it", "nearer": "Nearer by"}
    labels["reaction"] = "Of which his own reaction"
    columns = [Column(key, label, evaluator.sport.unit) for key, label in labels.items()]
    note = (
        "The ball is thrown to an attacker who did not really get it, then left to the policy; distances are "
        f"his, {MEASURED_SECONDS:g} s later. His reaction is how much nearer he is to the redirected ball than "
        "he would be on his unchanged path: exactly 0 when agents do not see each other."
    )
    table = ResultTable("counterfactual", "Passing to another player", columns, note)
    for row, policy in policies.items():
        for first, numbers in evaluator.batches(_WINDOWS_A_BATCH):
            if found := redirected(evaluator, policy, numbers, evaluator.seed + first):
                evaluator.tally(table, row, found[1].plays, _distances(*found))
    return table


def _distances(receivers: np.ndarray, without: Rollout, changed: Rollout) -> dict[str, np.ndarray]:
    """The table's measures for each window: infinite where either rollout is not finite."""
    at = without.burn_in - 1 + round(MEASURED_SECONDS * without.hz)
    before, after = without.positions[:, 0, at], changed.positions[:, 0, at]
    old, new, unreacting = (
        length(players[np.arange(len(receivers)), receivers] - ball[:, 0])
        for players, ball in [(before, before), (after, after), (before, after)]
    )
    values = {"without": old, "changed": new, "nearer": old - new, "reaction": unreacting - new}
    return {
        key: np.where(without.broken[:, 0] | changed.broken[:, 0], np.inf, v) for key, v in values.items()
    }
