"""Reducing many samples to a few forecasts, as SocialVAE (Xu, Hayet and Karamouzas 2022) does."""

import numpy as np

_CLUSTER_ROUNDS = 8


def cluster_forecasts(samples: np.ndarray, count: int) -> np.ndarray:
    """(W, count, T, K, 2) the k-means centres of each agent's tracks among (W, S, T, K, 2) samples."""
    # All the tracks of a block are clustered at once; a library's k-means would take one call for each.
    windows, drawn, frames, agents, _ = samples.shape
    tracks = samples.transpose(0, 3, 1, 2, 4).reshape(windows * agents, drawn, -1)
    tracks = np.nan_to_num(tracks.astype(float), nan=np.inf)
    centres = tracks[:, :count]
    with np.errstate(invalid="ignore"):
        for _ in range(_CLUSTER_ROUNDS):
            nearest = (np.square(centres).sum(-1)[:, None] - 2 * tracks @ centres.mT).argmin(-1)
            members = (nearest[:, None] == np.arange(count)[:, None]).astype(float)
            sizes = members.sum(-1, keepdims=True)
            centres = np.where(sizes > 0, members @ tracks / np.maximum(sizes, 1), centres)
    return centres.reshape(windows, agents, count, frames, 2).transpose(0, 2, 3, 1, 4)
