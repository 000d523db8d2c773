"""What is to be drawn, and where things are between frames. Needs no pygame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sportsim.errors import SportsimError
from sportsim.sports import Sport

SHOT_SECONDS = 0.8  # for which a shot is shown flying, after the last frame
OUTCOME_SECONDS = 2.4  # for which an outcome is shown, that flight included


@dataclass(frozen=True)
class Outcome:
    kind: str  # "shot", or the kind of turnover
    points: float | None = None  # a shot's expected points

    @property
    def words(self) -> tuple[str, str]:
        """A heading and its detail."""
        if self.points is None:
            return "Turnover", self.kind.replace("_", " ")
        return "Shot", f"{self.points:.2f} expected points"


@dataclass(frozen=True)
class GameRecord:
    """What the rules say happened in a scene of T frames."""

    holder: np.ndarray  # (T,) the index of the player who has the ball, or -1
    clock: np.ndarray  # (T,) the seconds left for the possession
    passes: Sequence[tuple[int, int]] = ()  # the passer's last frame with the ball, and the flight's last
    outcome: Outcome | None = None  # what happened at the last frame, if it ended the possession


@dataclass(frozen=True)
class Scene:
    """One play of T frames and K agents, to be drawn.

    Args:
        sport: The sport, whose unit the positions are in.
        hz: Frames per second.
        positions: (T, K, 2), NaN where an agent is absent.
        ghost: (T, K, 2) the real play, which is drawn in outline for driven agents after the burn-in.
        burn_in: How many of the first frames were replayed.
        driven: (K,) whether each agent is simulated. By default, none is.
        labels: (K,) jersey numbers, "" for none.
        ball_height: (T,), NaN where it is unknown.
        title: The heading.
        subtitle: Smaller text beside the heading.
        frames: The play's full length, if `positions` is only the play so far.
        game: For a play under rules, its holders, clock, passes and outcome.
    """

    sport: Sport
    hz: float
    positions: np.ndarray
    ghost: np.ndarray | None = None
    burn_in: int = 0
    driven: np.ndarray | None = None
    labels: Sequence[str] | None = None
    ball_height: np.ndarray | None = None
    title: str = ""
    subtitle: str = ""
    frames: int | None = None
    game: GameRecord | None = None

    def __post_init__(self) -> None:
        shape, agents = self.positions.shape, len(self.sport.types)
        if shape[1:] != (agents, 2) or not shape[0]:
            raise SportsimError(f"a scene's positions must have shape (time, {agents}, 2), not {shape}")
        shapes = {"ghost": shape, "driven": (agents,), "labels": (agents,), "ball_height": shape[:1]}
        for name, expected in shapes.items():
            value = getattr(self, name)
            if value is not None and np.shape(value) != expected:
                raise SportsimError(f"a scene's {name} must have shape {expected}, not {np.shape(value)}")
        if self.game and not len(self.game.holder) == len(self.game.clock) == shape[0]:
            raise SportsimError(f"a scene's game must have a holder and a clock for its {shape[0]} frames")
        if not 0 < self.hz < np.inf:
            raise SportsimError(f"a scene's hz must be positive, not {self.hz}")

    @property
    def last(self) -> int:
        """The index of the last frame on hand."""
        return len(self.positions) - 1

    @property
    def end(self) -> int:
        """The frame at which showing it ends. An outcome is held on screen after the last frame."""
        return self.last + (math.ceil(OUTCOME_SECONDS * self.hz) if self.game and self.game.outcome else 0)

    @property
    def handover(self) -> int:
        """The index of the last given frame, from which the drivers take over."""
        return max(self.burn_in - 1, 0)

    @property
    def driven_agents(self) -> list[int]:
        return [] if self.driven is None else np.flatnonzero(self.driven).tolist()


def interpolate(track: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Read `track` (T, ...) at fractional frames `times` (N,), on a Catmull-Rom spline: (N, ...).

    The curve passes through every frame. It is NaN between two frames of which one is not finite.
    """
    whole = np.floor(times).astype(int)
    part = (times - whole).reshape(-1, *[1] * (track.ndim - 1))
    near = track[np.clip(whole + np.arange(-1, 3)[:, None], 0, len(track) - 1)]
    before, start, end, after = np.where(np.isfinite(near), near, np.nan).astype(float)
    step = end - start
    # Where the track begins or breaks off, the slope is that of the step itself.
    first, last = (whole < 1).reshape(part.shape), (whole + 2 >= len(track)).reshape(part.shape)
    leave = np.where(first | np.isnan(before), step, (end - before) / 2)
    arrive = np.where(last | np.isnan(after), step, (after - start) / 2)
    bend = (1 - part) * ((leave - step) * (1 - part) - (arrive - step) * part)
    return np.where(part == 0, start, start + part * (step + bend))
