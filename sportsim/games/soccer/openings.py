"""Set formations from which synthetic soccer plays begin."""

import numpy as np

from sportsim.sports import SOCCER

SYSTEMS = [(4, 4, 2), (4, 3, 3), (3, 5, 2), (4, 2, 3, 1), (5, 3, 2)]  # players in each line, from the back


def opening(number: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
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
