"""Maps of where agents were, and the divergences between two maps."""

import numpy as np
from scipy.spatial.distance import jensenshannon
from scipy.special import rel_entr

from sportsim.sports import Sport

CELLS_ALONG = 47  # 2 ft on a basketball court, and 2.2 m on a soccer pitch
_SMOOTHING = 1e-3  # the share of each map spread evenly, which keeps the KL finite


def occupancy(positions: np.ndarray, sport: Sport) -> np.ndarray:
    """(X, Y) how many of the (..., 2) positions lie in each cell. Off the field counts at its edge."""
    points = positions.reshape(-1, 2)
    points = np.clip(points[~np.isnan(points).any(-1)], 0, sport.size)
    cells = [CELLS_ALONG, round(CELLS_ALONG * sport.width / sport.length)]
    return np.histogramdd(points, cells, [(0, side) for side in sport.size])[0]


def symmetric_kl(first: np.ndarray, second: np.ndarray) -> float:
    """The mean of the KL divergence each way between two maps of counts, in nats."""
    p, q = ((1 - _SMOOTHING) * (n / n.sum()) + _SMOOTHING / n.size for n in (first, second))
    return float((rel_entr(p, q).sum() + rel_entr(q, p).sum()) / 2)


def jensen_shannon(first: np.ndarray, second: np.ndarray) -> float:
    """The Jensen-Shannon divergence between two maps of counts, in nats."""
    return float(jensenshannon(first.ravel(), second.ravel()) ** 2)
