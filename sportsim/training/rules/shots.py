"""Fitting the chance that a shot goes in, and that it draws a foul."""

from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from sportsim.data.readers.files.archives import read_file
from sportsim.games.basketball.fitted import Weights
from sportsim.games.basketball.shots import and_one_features, shot_features
from sportsim.sports import BASKETBALL
from sportsim.training.rules.logs import (
    FIRST_OF,
    FREE_THROW,
    Columns,
    in_split,
    moment,
    read_columns,
    rows_where,
)


def fit_logistic(
    features: dict[str, Tensor], happened: np.ndarray, weights: np.ndarray | None = None, ridge: float = 1.0
) -> Weights:
    values = torch.stack(list(features.values()), 1).double().numpy()
    model = LogisticRegression(alpha=ridge, solver="newton-cholesky", tol=1e-8).fit(values, happened, weights)
    return {"bias": float(model.intercept_[0]), **dict(zip(features, model.coef_[0].tolist(), strict=True))}


def read_shot_log(file: Path, held_out: bool = False) -> tuple[Tensor, Tensor, Tensor, np.ndarray]:
    """Each shot's distance, nearest defender, touch time and result. It names no games, so every fifth is held out."""
    log = read_columns(file, read_file(file), "SHOT_DIST CLOSE_DEF_DIST TOUCH_TIME FGM")
    kept = ((np.arange(len(log["FGM"])) % 5 == 0) == held_out) & (log["TOUCH_TIME"] >= 0)
    distance, defender, touch, made = rows_where(log, kept).values()
    return torch.tensor(distance), torch.tensor(defender), torch.tensor(touch), made > 0


def fit_made(shot_log: Path) -> Weights:
    *shots, made = read_shot_log(shot_log)
    return fit_logistic(shot_features(*shots), made)


def fit_fouls(shot_chart: Path, events: Columns) -> tuple[Weights, tuple[float, float]]:
    """The chance of a foul on a made shot and, for twos and threes, how many fouled misses come with each.

    Logs do not say where a fouled miss was taken from, so such fouls are taken to fall where and-ones do.
    """
    columns = "GAME_ID QUARTER MINS_LEFT SECS_LEFT LOC_X LOC_Y", "SHOT_MADE SHOT_TYPE"
    chart = read_columns(shot_chart, read_file(shot_chart), *columns)
    made = np.array([text.casefold() == "true" for text in chart["SHOT_MADE"]])
    chart = rows_where(
        chart, made & in_split(chart["GAME_ID"], "train") & np.isin(chart["GAME_ID"], events["game"])
    )
    moments = moment(events["game"], events["period"], events["clock"])
    awarded = (events["kind"] == FREE_THROW) & np.isin(moments, moments[events["shooting_foul"]])
    trips = {count: moments[awarded & (events["action"] == first)] for count, first in FIRST_OF.items()}
    fouled = np.isin(
        moment(chart["GAME_ID"], chart["QUARTER"], 60 * chart["MINS_LEFT"] + chart["SECS_LEFT"]), trips[1]
    )
    distance = torch.tensor(np.hypot(chart["LOC_X"], chart["LOC_Y"] - BASKETBALL.target[0]))
    three = np.array([text.startswith("3") for text in chart["SHOT_TYPE"]])
    misses = len(trips[2]) / (fouled & ~three).sum(), len(trips[3]) / max((fouled & three).sum(), 1)
    return fit_logistic(and_one_features(distance), fouled), misses
