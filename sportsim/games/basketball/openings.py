"""Set formations from which synthetic basketball plays begin."""

import numpy as np

from sportsim.sports import BASKETBALL

# Where the attackers stand, in feet. The first brings the ball up.
SETS = {
    "five out": [(42, 25), (25, 7), (25, 43), (5, 3), (5, 47)],
    "horns": [(42, 25), (20, 18), (20, 32), (5, 3), (5, 47)],
    "four out": [(42, 17), (31, 35), (18, 4), (6, 47), (8, 32)],
    "one-four high": [(44, 25), (21, 18), (21, 32), (21, 5), (21, 45)],
    "box": [(42, 30), (20, 18), (20, 32), (7, 17), (7, 33)],
    "early offense": [(66, 28), (58, 16), (40, 5), (38, 45), (34, 27)],
}


def opening(number: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Everyone drifts towards the hoop, faster from further out. Defenders stand between their man and it."""
    hoop = np.array(BASKETBALL.target)
    offense = np.array(list(SETS.values())[number % len(SETS)]) + rng.normal(0, 1, (5, 2))
    if rng.random() < 0.5:
        offense[:, 1] = BASKETBALL.width - offense[:, 1]
    defense = offense + rng.uniform(0.2, 0.35, (5, 1)) * (hoop - offense)
    start = np.vstack([offense[0] + (-1, 1), offense, defense])
    return start, np.stack([-np.maximum(start[:, 0] - 15, 0) / 30, np.zeros(len(start))], -1)
