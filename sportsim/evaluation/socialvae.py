"""The `socialvae` protocol: the NBA benchmark of Xu, Hayet and Karamouzas (2022)."""

from collections.abc import Mapping

import numpy as np

from sportsim.data.readers.published.scoring import HZ
from sportsim.evaluation import metrics
from sportsim.evaluation.protocols.evaluator import Evaluator, Shape, everyone, future
from sportsim.evaluation.results import Column, Table
from sportsim.evaluation.tally import Estimate
from sportsim.sim.policy import Policy

SHAPE = Shape(given=8, steps=12, stride=1, samples=20, hz=HZ)
SCORED = ("offense", "defense")
_CLUSTER_ROUNDS = 8


def cluster_forecasts(samples: np.ndarray, count: int) -> np.ndarray:
    """(W, count, T, K, 2) the k-means centres of each agent's tracks among (W, S, T, K, 2) samples."""
    windows, drawn, frames, agents, _ = samples.shape
    tracks = np.nan_to_num(
        samples.transpose(0, 3, 1, 2, 4).reshape(windows * agents, drawn, -1).astype(float), nan=np.inf
    )
    centres = tracks[:, :count]
    with np.errstate(invalid="ignore"):
        for _ in range(_CLUSTER_ROUNDS):
            nearest = (np.square(centres).sum(-1)[:, None] - 2 * tracks @ centres.mT).argmin(-1)
            members = (nearest[:, None] == np.arange(count)[:, None]).astype(float)
            sizes = members.sum(-1, keepdims=True)
            centres = np.where(sizes > 0, members @ tracks / np.maximum(sizes, 1), centres)
    return centres.reshape(windows, agents, count, frames, 2).transpose(0, 2, 3, 1, 4)


def socialvae(bench: Evaluator, policies: Mapping[str, Policy], oversample: int | None = None) -> Table:
    """With `oversample`, that many samples are drawn and clustered to the protocol's number of forecasts."""
    sport, forecasts = bench.sport, bench.shape.samples
    how = (
        f"{forecasts} forecasts clustered from {oversample} samples"
        if oversample
        else f"{forecasts} plain samples"
    )
    table = Table(
        "socialvae",
        "NBA benchmark (SocialVAE)",
        [
            Column("ade", "ADE", sport.unit, 3),
            Column("fde", "FDE", sport.unit, 3),
            Column("player_windows", "Player-windows", digits=0),
            Column("non_finite", "Non-finite", digits=0),
        ],
        f"{bench.describe()} The best of {how} is chosen for each player, apart for ADE and FDE.",
    )
    drawing = bench.with_samples(oversample) if oversample else bench
    for row, policy in policies.items():
        table.set(row)
        if not bench.drivable(policy, SCORED):
            continue
        counted = broken = 0
        for block in drawing.blocks(f"{row}: socialvae", everyone(policy, sport)):
            samples, truth = future(block, sport.select(SCORED))
            if samples.shape[1] > forecasts:
                samples = cluster_forecasts(samples, forecasts)
            ade = metrics.best_ade(samples, truth)
            bench.tally(table, row, block.plays, ade=ade, fde=metrics.best_fde(samples, truth))
            counted += int(np.count_nonzero(~np.isnan(ade)))
            broken += int(block.broken.sum())
        table.set(row, player_windows=Estimate(counted), non_finite=Estimate(broken))
    return table
