"""Can a small classifier tell generated windows from real ones?"""

import warnings

import numpy as np
import torch
from scipy.stats import rankdata

from sportsim.evaluation.metrics import length
from sportsim.evaluation.statistics import frame_measures
from sportsim.evaluation.tally import Estimate, resamples
from sportsim.sim.rollouts.padding import frames_played
from sportsim.sports import Sport

FEWEST_WINDOWS = 20  # of each kind, below which the score would be noise
_FOLDS, _HIDDEN, _STEPS = 5, 32, 150
_QUANTILES = [0.05, 0.5, 0.95]


def window_features(positions: np.ndarray, sport: Sport, hz: float) -> np.ndarray:
    """(N, F) summaries of (N, T, K, 2) windows that do not depend on the order of the players."""
    played = frames_played(positions)
    if (played < positions.shape[1]).any():  # they end at different frames, so each is summarised alone
        return np.vstack(
            [window_features(one[None, :n], sport, hz) for one, n in zip(positions, played, strict=True)]
        )
    measures = frame_measures(positions, sport, hz)
    jerk = length(np.diff(positions, 3, axis=1)) * hz**3
    travel = length(positions[:, -1:] - positions[:, :1])
    measures |= {"jerk": jerk[..., 1:], "ball_jerk": jerk[..., :1]}
    measures |= {"travel": travel[..., 1:], "ball_travel": travel[..., :1]}
    columns = []
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # for agents absent throughout
        for values in measures.values():
            flat, late = values.reshape(len(values), -1), values[:, values.shape[1] // 2 :]
            quantile = np.nanquantile if np.isnan(flat).any() else np.quantile
            columns += [np.nanmean(flat, 1), np.nanstd(flat, 1), np.nanmean(late, (1, 2))]
            columns += list(quantile(flat, _QUANTILES, 1))
    # A window that is not finite gets extreme features, and so is easily caught.
    return np.arcsinh(np.nan_to_num(np.stack(columns, -1), nan=1e6, posinf=1e6, neginf=-1e6))


def auc(scores: np.ndarray, labels: np.ndarray) -> float:
    """The chance that a window labelled True scores above one labelled False; ties count a half."""
    positives, negatives = labels.sum(), (~labels).sum()
    if not (positives and negatives):
        return np.nan
    return float((rankdata(scores)[labels].sum() - positives * (positives + 1) / 2) / (positives * negatives))


def classifier_auc(
    features: np.ndarray, labels: np.ndarray, plays: np.ndarray, seed: int = 0
) -> Estimate | None:
    """The cross-validated AUC of a small network on (N, F) features with (N,) bool labels.

    Windows of one play overlap, so each of the (N,) plays lies wholly in one fold. None if there are too few.
    """
    names, play = np.unique(plays, return_inverse=True)
    if min(labels.sum(), (~labels).sum()) < FEWEST_WINDOWS or len(names) < _FOLDS:
        return None
    fold = (np.random.default_rng(seed).permutation(len(names)) % _FOLDS)[play]
    scores = np.zeros(len(labels))
    for held in (fold == number for number in range(_FOLDS)):
        scores[held] = _fit(features[~held], labels[~held], features[held], seed)
    members = np.split(np.argsort(play, kind="stable"), np.cumsum(np.bincount(play))[:-1])
    draws = (np.concatenate([members[i] for i in drawn]) for drawn in resamples(len(names), 200))
    return Estimate.of(auc(scores, labels), np.array([auc(scores[rows], labels[rows]) for rows in draws]))


@torch.enable_grad()
def _fit(features: np.ndarray, labels: np.ndarray, unseen: np.ndarray, seed: int) -> np.ndarray:
    centre, spread = features.mean(0), features.std(0) + 1e-6
    x, others = (torch.tensor((v - centre) / spread, dtype=torch.float32) for v in (features, unseen))
    y, generator = torch.tensor(labels, dtype=torch.float32), torch.Generator().manual_seed(seed)
    inner = (torch.randn(x.shape[1], _HIDDEN, generator=generator) / x.shape[1] ** 0.5).requires_grad_()
    bias, outer, direct = (torch.zeros(size, requires_grad=True) for size in (_HIDDEN, _HIDDEN, x.shape[1]))
    optimiser = torch.optim.Adam([inner, bias, outer, direct], 0.02, weight_decay=5e-3)

    def score(rows: torch.Tensor) -> torch.Tensor:
        return (rows @ inner + bias).relu() @ outer + rows @ direct

    # Both kinds weigh the same, so that folds with more of one do not shift their scores.
    weights = torch.where(y > 0, 0.5 / y.mean(), 0.5 / (1 - y.mean()))
    for _ in range(_STEPS):
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(score(x), y, weights).backward()
        optimiser.step()
    return score(others).detach().numpy()
