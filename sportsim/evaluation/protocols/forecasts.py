"""Tables 1 and 3 of Yeh et al. (2019): likelihood and errors of forecasts."""

from collections.abc import Sequence

import numpy as np
import torch

from sportsim.evaluation import metrics
from sportsim.evaluation.protocols.evaluator import Evaluator, everyone, future, outfield
from sportsim.evaluation.protocols.matchups import Entrant
from sportsim.evaluation.results import NON_FINITE, Column, ResultTable
from sportsim.games.references import YEH_TABLES
from sportsim.sim.devices import checked_device
from sportsim.sim.drivers.policy_driver import ready
from sportsim.sim.noise import seeded
from sportsim.sim.policy import Clip, Policy
from sportsim.sim.rollouts.results import Rollout

SCORED = ("ball", "offense")
_LIKELIHOOD_BLOCK = 16


def negative_log_likelihood(
    policy: Policy, windows: np.ndarray, given: int, generator: torch.Generator
) -> np.ndarray:
    """(W,) nats for each agent and frame after the given ones, of (W, T, K, 2) real windows.

    It is over every agent that the policy models, since a variational bound does not hold for a subset of them.
    """
    assert policy.sport is not None
    clip = Clip.of(windows, generator.device)
    with torch.no_grad():
        terms = policy.clip_log_prob(clip, given, policy.draw_noise(*clip.present.shape, generator=generator))
    moved = clip.present[:, given:] & clip.present[:, given - 1 : -1]
    counted = moved[..., policy.sport.select(policy.drives)].sum((1, 2))
    nll = (-terms.sum((1, 2)) / counted).nan_to_num(np.inf, np.inf)
    return nll.masked_fill(counted == 0, np.nan).cpu().numpy()


class Forecasts:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, sport, unit = evaluator, evaluator.sport, evaluator.sport.unit
        scored = "The offense without its keeper, and the ball," if sport.has_keeper else "Offense and ball"
        self.table = ResultTable(
            "yeh",
            f"Forecasts (Yeh et al., {YEH_TABLES[sport]})"
            if sport in YEH_TABLES
            else "Forecasts (Yeh et al.)",
            [
                Column("nll", "NLL", "nats"),
                Column("nll_kind", "NLL is"),
                Column("average_l2", "L2 avg", unit),
                Column("best_l2", "L2 best", unit),
                Column("max_l2", "Max-L2 best", unit),
                Column("miss_rate", "Miss", "%", 1),
                Column("conditional_l2", "Cond. L2 best", unit),
                Column("energy_score", "Energy", unit),
                NON_FINITE,
            ],
            f"{evaluator.describe()} {scored} are scored, with the best of {evaluator.config.samples} samples. "
            f"NLL is for one agent and frame, with positions in {unit}; a bound is an upper bound. "
            "Non-finite counts rollouts.",
        )

    def add(self, row: str, block: Rollout) -> None:
        """Score rollouts in which everyone is generated."""
        pair = self._futures(row, block, SCORED)
        errors = {
            "average_l2": metrics.average_l2(*pair),
            "best_l2": metrics.best_l2(*pair),
            "max_l2": metrics.best_max_l2(*pair),
            "miss_rate": 100 * metrics.miss_rate(*pair, block.sport.reach),
            "energy_score": metrics.energy_score(*pair),
        }
        self.evaluator.tally(self.table, row, block.plays, errors)

    def add_conditional(self, row: str, policy: Entrant) -> None:
        """Score the ball given the offense's true path. The defense is still generated."""
        drivers = everyone(policy, self.evaluator.sport, but=outfield(self.evaluator.sport, "offense"))
        for block in self.evaluator.blocks(f"{row}: ball given offense", drivers):
            errors = metrics.best_l2(*self._futures(row, block, ["ball"]))
            self.evaluator.tally(self.table, row, block.plays, {"conditional_l2": errors})

    def add_likelihood(self, row: str, policy: Policy) -> None:
        if policy.likelihood is None:
            return
        evaluator, device = self.evaluator, checked_device(self.evaluator.device)
        policy = ready(policy, device)
        self.table.set(row, nll_kind=policy.likelihood)
        for first, numbers in evaluator.batches(_LIKELIHOOD_BLOCK):
            windows = evaluator.windows.read(numbers, given=evaluator.config.given)
            generator = seeded(device, evaluator.seed, first)
            nll = negative_log_likelihood(policy, windows, evaluator.config.given, generator)
            evaluator.tally(self.table, row, evaluator.windows.locate(numbers)[0], {"nll": nll})
            evaluator.progress(f"{row}: likelihood", first + len(numbers), len(evaluator.numbers))

    def _futures(self, row: str, block: Rollout, scored: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Those agents' samples and truth. The samples that are not finite are counted in the table."""
        pair = future(block, block.sport.outfield(scored))
        self.table.count(row, "non_finite", metrics.non_finite(*pair).sum())
        return pair
