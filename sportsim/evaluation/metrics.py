"""Errors of sampled futures, window by window.

Each function takes `samples` (W, S, T, K, 2) and `truth` (W, T, K, 2), both cut to the generated frames and
the scored agents, and gives one value a window. An agent counts where `truth` is not NaN. A sample that is
not finite there is infinitely wrong: it is never dropped. Only the padding that follows the end of a rollout
with `steps=None` is skipped, so such a sample is scored over the frames that it shares with the truth.
"""

import numpy as np

from sportsim.errors import SportsimError
from sportsim.sim.rollouts.padding import frames_played, is_padding


def _checked(samples: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    samples, truth = np.asarray(samples), np.asarray(truth)
    if samples.ndim != 5 or samples.shape[-1] != 2 or truth.shape != samples.shape[:1] + samples.shape[2:]:
        raise SportsimError(
            f"samples must be (W, S, T, K, 2) and truth (W, T, K, 2), not {samples.shape} and {truth.shape}"
        )
    return samples, truth


def distances(samples: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(W, S, T, K) how far off each sample is, NaN where the agent does not count."""
    samples, truth = _checked(samples, truth)
    distance = length(samples - truth[:, None])
    if (lost := np.isnan(distance)).any():
        distance[lost & ~is_padding(samples[..., 0])] = np.inf
    return np.where(np.isnan(truth[:, None, ..., 0]), np.nan, distance)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def mean(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """The mean of what is not NaN; NaN, with no warning, where there is nothing."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis, np.float64) / np.count_nonzero(~np.isnan(values), axis)


def l2(samples: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(W, S) each sample's distance from the truth, averaged over frames and agents."""
    return mean(distances(samples, truth), (2, 3))


def average_l2(samples: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return mean(l2(samples, truth), 1)


def best_l2(samples: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The best sample is chosen for the whole scene."""
    return np.fmin.reduce(l2(samples, truth), 1)


def best_max_l2(samples: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each agent's largest error, averaged over agents, in the sample where that is least."""
    return np.fmin.reduce(mean(np.fmax.reduce(distances(samples, truth), 2), 2), 1)


def miss_rate(samples: np.ndarray, truth: np.ndarray, threshold: float) -> np.ndarray:
    """The share of agent-frames more than `threshold` off, in the sample with the best L2."""
    distance = distances(samples, truth)
    best = distance[
        np.arange(len(distance)), mean(distance, (2, 3)).argsort(1, stable=True)[:, 0]
    ]  # NaN last
    return mean(np.where(np.isnan(best), np.nan, best > threshold), (1, 2))


def energy_score(samples: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The mean L2 to the truth, less half the mean L2 between two different samples.

    It is a proper score: neither too little spread nor too much improves it.
    """
    error, count = average_l2(samples, truth), samples.shape[1]
    counted = np.where(np.isnan(truth[:, None]), np.nan, samples)
    with np.errstate(invalid="ignore"):
        apart = sum(
            mean(length(counted[:, :i] - counted[:, i, None]), (2, 3)).sum(1) for i in range(1, count)
        )
        return np.where(np.isinf(error), np.inf, error - apart / max(1, count * (count - 1)))


def best_ade(samples: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(W, K) each agent's mean error, in the sample that is best for that agent."""
    return np.fmin.reduce(mean(distances(samples, truth), 2), 1)


def best_fde(samples: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(W, K) each agent's last error, in the sample that is best for that agent."""
    samples, truth = _checked(samples, truth)
    last = np.minimum(frames_played(samples), frames_played(truth)[:, None]) - 1
    window, sample = np.indices(last.shape).reshape(2, -1)
    ends = samples[window, sample, last.ravel()], truth[window, last.ravel()]
    errors = distances(ends[0][:, None, None], ends[1][:, None])
    return np.fmin.reduce(errors.reshape(*last.shape, -1), 1)


def non_finite(samples: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(W, S) which samples are not finite somewhere that counts."""
    return np.isinf(distances(samples, truth)).any((2, 3))
