"""Set formations from which synthetic plays begin. No real frame goes into them."""

from collections.abc import Callable

import numpy as np

from sportsim.sports import BASKETBALL, SOCCER

type Opening = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]
"""A play's number gives everyone's (K, 2) place, and their (K, 2) displacement a frame."""

# Where the attackers stand, in feet. The first brings the ball up.
SETS = {
    "five out": [(42, 25), (25, 7), (25, 43), (5, 3), (5, 47)],
    "horns": [(42, 25), (20, 18), (20, 32), (5, 3), (5, 47)],
    "four out": [(42, 17), (31, 35), (18, 4), (6, 47), (8, 32)],
    "one-four high": [(44, 25), (21, 18), (21, 32), (21, 5), (21, 45)],
    "box": [(42, 30), (20, 18), (20, 32), (7, 17), (7, 33)],
    "early offense": [(66, 28), (58, 16), (40, 5), (38, 45), (34, 27)],
}
SYSTEMS = [(4, 4, 2), (4, 3, 3), (3, 5, 2), (4, 2, 3, 1), (5, 3, 2)]  # players in each line, from the back


def basketball(number: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Everyone drifts towards the hoop, the faster the further out; defenders stand goal-side."""
    hoop = np.array(BASKETBALL.target)
    offense = np.array(list(SETS.values())[number % len(SETS)]) + rng.normal(0, 1, (5, 2))
    if rng.random() < 0.5:
        offense[:, 1] = BASKETBALL.width - offense[:, 1]
    defense = offense + rng.uniform(0.2, 0.35, (5, 1)) * (hoop - offense)
    start = np.vstack([offense[0] + (-1, 1), offense, defense])
    return start, np.stack([-np.maximum(start[:, 0] - 15, 0) / 30, np.zeros(len(start))], -1)


def soccer(number: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One team builds up, from its back line or midfield, against a narrower block. Both jog towards x = 0."""
    back, middle = rng.uniform(55, 78), SOCCER.width / 2
    offense = _lines(SYSTEMS[number % len(SYSTEMS)], back, back - 32, 13) + rng.normal(0, 1.5, (10, 2))
    defense = _lines(SYSTEMS[rng.integers(len(SYSTEMS))], back - 35, back - 12, 9) + rng.normal(
        0, 1.5, (10, 2)
    )
    ball = offense[rng.integers(6)] - (0.6, 0)
    defense[:, 1] += 0.3 * (ball[1] - middle)
    start = np.vstack([ball, (78 + back / 4, middle), offense, (back / 8 - 2, middle), defense])
    speed = np.where(SOCCER.is_keeper, 0.4, rng.uniform(1, 2.5))
    return start, np.stack([-speed / SOCCER.hz, np.zeros(len(start))], -1)


def _lines(system: tuple[int, ...], back: float, front: float, gap: float) -> np.ndarray:
    """(10, 2) the lines from x = `back` to `front`, with `gap` between neighbours."""
    return np.array(
        [
            (x, SOCCER.width / 2 + gap * (place - (count - 1) / 2))
            for count, x in zip(system, np.linspace(back, front, len(system)), strict=True)
            for place in range(count)
        ]
    )


OPENINGS: dict[str, Opening] = {"basketball": basketball, "soccer": soccer}
