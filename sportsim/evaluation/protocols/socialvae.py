"""The `socialvae` protocol: the NBA benchmark of Xu, Hayet and Karamouzas (2022)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sportsim.data.readers.published.scoring import HZ
from sportsim.evaluation import metrics
from sportsim.evaluation.protocols.evaluator import Evaluator, ProtocolConfig, everyone, future
from sportsim.evaluation.protocols.matchups import Entrant
from sportsim.evaluation.results import NON_FINITE, Column, ResultTable
from sportsim.evaluation.socialvae import cluster_forecasts

CONFIG = ProtocolConfig(given=8, steps=12, stride=1, samples=20, hz=HZ, sport="basketball")
SCORED = ("offense", "defense")


def socialvae(
    evaluator: Evaluator, policies: Mapping[str, Entrant], oversample: int | None = None
) -> ResultTable:
    """With `oversample`, that many samples are drawn and clustered to the protocol's number of forecasts."""
    sport, forecasts = evaluator.sport, evaluator.config.samples
    how = f"forecasts clustered from {oversample} samples" if oversample else "plain samples"
    columns = [Column("ade", "ADE", sport.unit, 3), Column("fde", "FDE", sport.unit, 3)]
    columns += [Column("player_windows", "Player-windows", digits=0), NON_FINITE]
    note = f"{evaluator.describe()} The best of {forecasts} {how} is chosen for each player, apart for ADE and FDE."
    table = ResultTable("socialvae", "NBA benchmark (SocialVAE)", columns, note)
    drawing = replace(evaluator, config=replace(evaluator.config, samples=oversample or forecasts))
    for row, policy in policies.items():
        table.set(row)
        if not evaluator.drivable(policy, SCORED):
            continue
        for block in drawing.blocks(f"{row}: socialvae", everyone(policy, sport)):
            samples, truth = future(block, sport.select(SCORED))
            if samples.shape[1] > forecasts:
                samples = cluster_forecasts(samples, forecasts)
            errors = {"ade": metrics.best_ade(samples, truth), "fde": metrics.best_fde(samples, truth)}
            evaluator.tally(table, row, block.plays, errors)
            table.count(row, "player_windows", np.count_nonzero(~np.isnan(errors["ade"])))
            table.count(row, "non_finite", block.broken.sum())
    return table
