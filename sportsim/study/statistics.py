"""The statistics of paired comparisons. Every interval is at 95%, and every test is two-sided."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse, special, stats

type Interval = tuple[float, float]
LEVEL = 0.95
_Z = stats.norm.ppf((1 + LEVEL) / 2)
_NEWTON_STEPS = 25


def sign_test(wins: int, losses: int) -> float:
    """The exact p-value of so uneven a split, were wins and losses equally likely. Ties are left out."""
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def share_interval(count: int, total: int) -> Interval:
    low, high = stats.binomtest(count, total).proportion_ci(LEVEL, "wilson")
    return float(low), float(high)


def gain_interval(wins: int, ties: int, losses: int) -> Interval:
    """Tango's score interval for (wins - losses) / cases. A bootstrap's has no width after a clean sweep."""
    n = wins + ties + losses

    def lower(wins: int, losses: int) -> float:
        def excess(gain: float) -> float:
            b, c = (2 * n - wins + losses) * gain - wins - losses, -losses * gain * (1 - gain)
            losing = (np.sqrt(max(b * b - 8 * n * c, 0)) - b) / (4 * n)  # its likeliest rate at that gain
            return wins - losses - n * gain - _Z * np.sqrt(max(n * (2 * losing + gain * (1 - gain)), 0))

        return -1.0 if losses == n else float(optimize.brentq(excess, -1, (wins - losses) / n - 1e-9))

    return lower(wins, losses), -lower(losses, wins)


def agreement(answers: Sequence[Sequence[int]]) -> tuple[float | None, float | None]:
    """How often two judges of a question agree, and Krippendorff's nominal alpha, from each question's answers.

    Both are None if no question has two answers, and alpha is if every answer is the same.
    """
    shared = [given for given in answers if len(given) > 1]
    if not shared:
        return None, None

    def same(given: Sequence[int] | np.ndarray) -> float:
        counts = np.unique(given, return_counts=True)[1]
        return float(counts @ (counts - 1)) / (len(given) * (len(given) - 1))

    observed = float(np.average([same(given) for given in shared], weights=[len(given) for given in shared]))
    chance = same(np.concatenate(shared))
    return observed, (observed - chance) / (1 - chance) if chance < 1 else None


def bradley_terry(wins: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Scores (S,) in log-odds that sum to zero, and their (S, 2) intervals.

    `wins[case, i, j]` counts the votes for source i over j, a tie being half for each. It gives None if
    the votes do not link every source to the rest.
    """
    met = (wins + wins.swapaxes(1, 2)).any(0)
    if sparse.csgraph.connected_components(met)[0] > 1:
        return None
    # One more tie for each two sources that met keeps the score of one that never lost finite.
    total, scores = wins.sum(0) + met / 2, np.zeros(len(met))
    for _ in range(_NEWTON_STEPS):
        chance = special.expit(scores[:, None] - scores)
        weights = (total + total.T) * chance * (1 - chance)
        # The votes leave the sum of the scores free, and this inverse holds it at zero.
        covariance = np.linalg.inv(np.diag(weights.sum(1)) - weights + 1 / len(met)) - 1 / len(met)
        scores += covariance @ (total - (total + total.T) * chance).sum(1)
    # Votes on one case tend to agree, so they say less than independent votes would. The sandwich
    # estimate allows for that, but is too small with few cases or a clean sweep: take the larger.
    pulls = (wins - (wins + wins.swapaxes(1, 2)) * chance).sum(2) @ covariance
    error = np.sqrt(np.maximum(np.square(pulls).sum(0), covariance.diagonal()))
    return scores, scores[:, None] + _Z * error[:, None] * (-1, 1)
