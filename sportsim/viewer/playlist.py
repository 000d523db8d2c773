"""The plays that the viewer can show, at the policies' rate."""

import math

import numpy as np

from sportsim.data.replays import Replays
from sportsim.data.scene import Scene
from sportsim.errors import SportsimError
from sportsim.sim.rollouts.starts import Openings, Starts
from sportsim.sim.rules import Rules


class Playlist:
    """The plays of a split that outlast the burn-in. They keep their numbers among the replays."""

    def __init__(self, replays: Replays, hz: float, burn_in: int, split: str = "all") -> None:
        self.burn_in, self._starts = burn_in, Starts(replays, hz, burn_in)
        chosen = np.isin(replays.rows, replays.split(split).rows) & (self._starts.lengths > burn_in)
        self._wanted = f"{'' if split == 'all' else f'in the {split} split and '}longer than {burn_in} frames"
        self.numbers: list[int] = np.flatnonzero(chosen).tolist()
        if not self.numbers:
            raise SportsimError(f"no play is {self._wanted}, the burn-in")

    def after(self, number: int, places: int) -> int:
        return self.numbers[(self.numbers.index(number) + places) % len(self.numbers)]

    @property
    def replays(self) -> Replays:
        return self._starts.replays

    def openings(self, number: int, handover: int, rules: Rules) -> Openings:
        """What rules need to take over a play after that frame."""
        start, steps = np.array([handover + 1 - self.burn_in]), math.ceil(rules.clock * self._starts.hz)
        return self._starts.openings(np.array([number]), start, steps, rules.clock)

    def scene(self, number: int) -> Scene:
        starts, replays = self._starts, self._starts.replays
        if number not in self.numbers:
            raise SportsimError(f"there is no play {number} among the {len(replays)} that is {self._wanted}")
        play, whole = replays[number], (np.array([number]), np.zeros(1), int(starts.lengths[number]))
        return Scene(
            replays.sport,
            starts.hz,
            starts.read(*whole)[0],
            labels=play.jerseys,
            ball_height=None if play.ball_height is None else starts.read(*whole, "ball_height")[0],
            subtitle=f"{play.describe()}  ·  play {number}, {replays[[number]].column('split')[0]} split",
        )
