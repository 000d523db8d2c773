"""Drawing a study's cases by seed, and continuing each with a source."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from sportsim.data.windows import Windows
from sportsim.errors import SportsimError
from sportsim.sim.drivers.assignment import Driver
from sportsim.sim.rollouts.results import Rollout
from sportsim.sim.rollouts.run import rollout_blocks
from sportsim.sim.rules import Rules
from sportsim.sports import Sport
from sportsim.study.folder import Case
from sportsim.study.presets import Design
from sportsim.study.sources import drivers_of


def candidates(sport: Sport, design: Design) -> list[int]:
    """The agents that a policy may be asked to drive."""
    return sport.select(design.drive) or sport.outfield("offense")


def draw_cases(windows: Windows, design: Design, count: int, rng: np.random.Generator) -> dict[int, Case]:
    """Up to `count` cases, by window number. They are drawn at random among windows that track a mover."""
    return dict(islice(_cases(windows, design, rng), count))


def _cases(windows: Windows, design: Design, rng: np.random.Generator) -> Iterator[tuple[int, Case]]:
    able = np.array(candidates(windows.store.sport, design))
    shuffled = rng.permutation(len(windows))
    plays, starts = windows.locate(shuffled)
    # No play gives a second case until all have given one, so a long play is no likelier than a short one.
    by_play = np.argsort(plays, kind="stable")
    turns = np.arange(len(plays)) - windows.first[plays[by_play]]
    for i in by_play[np.lexsort((rng.permutation(len(windows.rows))[plays[by_play]], turns))]:
        tracked = able[np.isfinite(windows.read(shuffled[[i]])[0][:, able]).all((0, 2))]
        if len(tracked):
            moving = able if design.drive else rng.choice(tracked, 1)
            yield int(shuffled[i]), Case(int(windows.rows[plays[i]]), int(starts[i]), moving.tolist())


def continuations(
    name: str,
    drivers: dict[str, Driver],
    windows: Windows,
    cases: Sequence[tuple[int, Case]],
    burn_in: int,
    rules: Rules | None,
    seed: int,
    device: str,
) -> list[np.ndarray]:
    """(T, K, 2) one sample of each case, to its end. Policies see the others as they really moved."""
    movers = sorted({tuple(case.moving) for _, case in cases})
    blocks = rollout_blocks(
        windows,
        [drivers_of(moving, drivers, windows.store.sport) for moving in movers],
        burn_in=burn_in,
        seed=seed,
        numbers=np.array([number for number, _ in cases]),
        choice=np.array([[movers.index(tuple(case.moving))] for _, case in cases]),
        rules=rules,
        limits=rules.limits if rules else None,
        contact=bool(rules and rules.contact),
        device=device,
    )
    result = Rollout.join(list(blocks))
    if result.broken.any():  # to leave those cases out would flatter it
        raise SportsimError(f"{name} gave positions that are not finite in {result.broken.sum()} cases")
    return [
        track[:length] for track, length in zip(result.positions[:, 0], result.lengths[:, 0], strict=True)
    ]


def scrambled(real: np.ndarray, burn_in: int, sport: Sport, rng: np.random.Generator) -> np.ndarray:
    """(T, K, 2) the wrong answer of an attention check: agents that leap about the field."""
    leaps = rng.uniform(0.05, 0.95, real[burn_in:].shape) * sport.size
    return np.concatenate([real[:burn_in], leaps.astype(np.float32)])


def as_shown(track: np.ndarray, real: np.ndarray, case: Case, burn_in: int) -> np.ndarray:
    """(T, K, 2) a source's `track` with all but the moving agents held still after the burn-in.

    If the others moved on, they would follow only the real clip's players. And only real tracking loses
    and finds players, so a moving agent is hidden in every source whenever it is in the real play.
    """
    shown = real.copy()
    shown[burn_in:] = real[burn_in - 1]
    hidden = np.isnan(real[burn_in:] + real[burn_in - 1])
    shown[burn_in:, case.moving] = np.where(hidden, np.nan, track[burn_in:])[:, case.moving]
    return shown
