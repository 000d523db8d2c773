"""The plays on offer, at the policies' rate."""

import numpy as np

from sportsim.data.replays import Replays
from sportsim.data.scene import Scene
from sportsim.data.windows import frames_at, resample
from sportsim.errors import SportsimError


class Playlist:
    """The plays of a split that outlast the burn-in. They keep their numbers among the replays."""

    def __init__(self, replays: Replays, hz: float, burn_in: int, split: str = "all") -> None:
        self.replays, self.hz, self.burn_in = replays, hz, burn_in
        self._lengths = frames_at(replays.store, replays.rows, hz)
        chosen = np.isin(replays.rows, replays.split(split).rows)
        self._wanted = f"{'' if split == 'all' else f'in the {split} split and '}longer than {burn_in} frames"
        self.numbers: list[int] = np.flatnonzero(chosen & (self._lengths > burn_in)).tolist()
        if not self.numbers:
            raise SportsimError(f"no play is {self._wanted}, the burn-in")

    def after(self, number: int, places: int) -> int:
        return self.numbers[(self.numbers.index(number) + places) % len(self.numbers)]

    def scene(self, number: int) -> Scene:
        replays = self.replays
        if not 0 <= number < len(replays):
            raise SportsimError(f"there is no play {number}; they are numbered from 0 to {len(replays) - 1}")
        if number not in self.numbers:
            raise SportsimError(f"play {number} is not {self._wanted}, the burn-in")
        play, rows, length = replays[number], replays.rows[[number]], int(self._lengths[number])

        def read(column: str) -> np.ndarray:
            return resample(replays.store, rows, np.zeros(1), length, self.hz, column)[0]

        return Scene(
            replays.sport,
            self.hz,
            read("positions"),
            labels=play.jerseys,
            ball_height=None if play.ball_height is None else read("ball_height"),
            subtitle=f"{play.describe()}  ·  play {number}, {replays[[number]].column('split')[0]} split",
        )
