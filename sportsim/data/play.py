"""One possession, in the array convention."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sportsim.sports import Sport

type Id = int | str
FRAME_FIELDS = ("positions", "ball_height", "clock", "shot_clock")


@dataclass(frozen=True, eq=False)
class Play:
    """Agents are the ball, the offense, then the defense. Whatever the source lacks is None."""

    sport: Sport
    hz: float
    positions: np.ndarray  # (T, K, 2) float32, NaN where an agent is absent
    ball_height: np.ndarray | None = None  # (T,)
    clock: np.ndarray | None = None  # (T,) seconds left in the period; negative in added time
    shot_clock: np.ndarray | None = None  # (T,) NaN while it is off
    game_id: str | None = None
    date: str | None = None
    period: int | None = None
    offense_team: Id | None = None
    defense_team: Id | None = None
    offense_name: str | None = None
    defense_name: str | None = None
    player_ids: tuple[Id, ...] | None = None  # (K,) the ball's is -1
    player_names: tuple[str, ...] | None = None  # (K,)
    jerseys: tuple[str, ...] | None = None  # (K,)
    source: str | None = None
    given_split: str | None = None  # the split that the user put it in, as by importing it from test.npz

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"Play({self.describe()}, {len(self)} frames at {self.hz:.4g} Hz)"

    @property
    def present(self) -> np.ndarray:
        """(T, K) bool."""
        return ~np.isnan(self.positions[..., 0])

    @property
    def seconds(self) -> float:
        return len(self) / self.hz

    @property
    def fingerprint(self) -> int:
        """A 63-bit hash of the positions, which identifies a play that has no ids."""
        return int.from_bytes(hashlib.sha256(self.positions.tobytes()).digest()[:8]) >> 1

    def cut(self, start: int, stop: int) -> Play:
        """The frames from `start` up to `stop`."""
        columns = {name: getattr(self, name) for name in FRAME_FIELDS}
        return replace(self, **{name: v[start:stop] for name, v in columns.items() if v is not None})

    def describe(self, frame: int = 0) -> str:
        """Who and when, such as 'LAC v GSW, period 2, 1:50'."""
        parts = [f"{self.offense_name} v {self.defense_name}"] if self.offense_name else []
        if self.period is not None and self.clock is not None:
            minutes, seconds = divmod(int(abs(self.clock[frame])), 60)
            added = "+" if self.clock[frame] < 0 else ""
            parts.append(f"period {self.period}, {added}{minutes}:{seconds:02d}")
        return ", ".join(parts) or f"{self.source or self.sport.name} play"


def runs(mask: np.ndarray) -> list[tuple[int, int]]:
    """The (start, stop) of each stretch of True in a (T,) mask."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def between(breaks: np.ndarray) -> Iterator[tuple[int, int]]:
    """The (start, stop) of each piece, where `breaks[i]` separates frame i from frame i + 1."""
    return pairwise([0, *(np.flatnonzero(breaks) + 1).tolist(), len(breaks) + 1])
