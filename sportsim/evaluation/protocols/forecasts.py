"""Tables 1 and 3 of Yeh et al. (2019): likelihood and errors of forecasts."""

import numpy as np
import torch

from sportsim.evaluation import metrics
from sportsim.evaluation.protocols.evaluator import Evaluator, everyone, future, outfield
from sportsim.evaluation.results import Column, Table
from sportsim.evaluation.tally import Estimate
from sportsim.sim.devices import checked_device
from sportsim.sim.noise import seeded
from sportsim.sim.policy import Clip, Policy
from sportsim.sim.rollout import Rollout
from sportsim.sim.simulator import ready

SCORED = ("ball", "offense")
_LIKELIHOOD_BLOCK = 16


def negative_log_likelihood(
    policy: Policy, windows: np.ndarray, given: int, generator: torch.Generator
) -> np.ndarray:
    """(W,) nats for each agent and frame after the given ones, of (W, T, K, 2) real windows.

    It is over every agent that the policy models, since a variational bound does not hold for a part.
    """
    assert policy.sport is not None
    clip = Clip.of(windows, generator.device)
    with torch.no_grad():
        terms = policy.clip_log_prob(clip, given, policy.draw_noise(*clip.present.shape, generator=generator))
    counted = (clip.present[:, given:] & clip.present[:, given - 1 : -1])[
        ..., policy.sport.select(policy.drives)
    ]
    nll = (-terms.sum((1, 2)) / counted.sum((1, 2))).nan_to_num(np.inf, np.inf)
    return nll.masked_fill(counted.sum((1, 2)) == 0, np.nan).cpu().numpy()


class Forecasts:
    def __init__(self, bench: Evaluator) -> None:
        self.bench, unit = bench, bench.sport.unit
        scored = (
            "The offense without its keeper, and the ball," if bench.sport.has_keeper else "Offense and ball"
        )
        self.table = Table(
            "yeh",
            f"Forecasts (Yeh et al., Table {3 if bench.sport.name == 'soccer' else 1})",
            [
                Column("nll", "NLL", "nats"),
                Column("nll_kind", "NLL is"),
                Column("average_l2", "L2 avg", unit),
                Column("best_l2", "L2 best", unit),
                Column("max_l2", "Max-L2 best", unit),
                Column("miss_rate", "Miss", "%", 1),
                Column("conditional_l2", "Cond. L2 best", unit),
                Column("energy_score", "Energy", unit),
                Column("non_finite", "Non-finite", digits=0),
            ],
            f"{bench.describe()} {scored} are scored, with the best of {bench.shape.samples} samples. "
            f"NLL is for one agent and frame, with positions in {unit}; a bound is an upper bound. "
            "Non-finite counts rollouts.",
        )
        self._non_finite: dict[str, int] = {}

    def add(self, row: str, block: Rollout) -> None:
        """Score rollouts in which everyone is generated."""
        pair = self._counted(row, block, SCORED)
        self.bench.tally(
            self.table,
            row,
            block.plays,
            average_l2=metrics.average_l2(*pair),
            best_l2=metrics.best_l2(*pair),
            max_l2=metrics.best_max_l2(*pair),
            miss_rate=100 * metrics.miss_rate(*pair, block.sport.reach),
            energy_score=metrics.energy_score(*pair),
        )

    def add_conditional(self, row: str, policy: Policy) -> None:
        """The ball given the offense's true path. The defense is still generated."""
        bench = self.bench
        for block in bench.blocks(
            f"{row}: ball given offense", everyone(policy, bench.sport, but=outfield(bench.sport, "offense"))
        ):
            errors = metrics.best_l2(*self._counted(row, block, ["ball"]))
            bench.tally(self.table, row, block.plays, conditional_l2=errors)

    def add_likelihood(self, row: str, policy: Policy) -> None:
        if policy.likelihood is None:
            return
        bench, device = self.bench, checked_device(self.bench.device)
        policy = ready(policy, device)
        self.table.set(row, nll_kind=policy.likelihood)
        for first, numbers in bench.rounds(_LIKELIHOOD_BLOCK):
            generator = seeded(device, bench.seed, first)
            nll = negative_log_likelihood(policy, bench.windows.read(numbers), bench.shape.given, generator)
            bench.tally(self.table, row, bench.windows.locate(numbers)[0], nll=nll)
            bench.progress(f"{row}: likelihood", first + len(numbers), len(bench.numbers))

    def _counted(
        self, row: str, block: Rollout, scored: tuple[str, ...] | list[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        pair = future(block, block.sport.outfield(scored))
        self._non_finite[row] = self._non_finite.get(row, 0) + int(metrics.non_finite(*pair).sum())
        self.table.set(row, non_finite=Estimate(self._non_finite[row]))
        return pair
