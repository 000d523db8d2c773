"""The viewer's state, and every change to it. Needs no pygame."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sportsim.data.replays import Replays
from sportsim.errors import SportsimError
from sportsim.sports import OFFENSE
from sportsim.viewer.orders import Orders
from sportsim.viewer.playlist import Playlist
from sportsim.viewer.takes import Side, Take

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True, eq=False)
class Fan:
    version: int  # the session's, when it was asked for
    frame: int  # where it spreads from
    futures: tuple[np.ndarray | None, ...]  # for each side, as `Take.futures` gives them


class Session:
    """Times are in frames. Nothing here simulates: `jobs` does, and until it has the playhead waits."""

    def __init__(
        self,
        replays: Replays,
        sides: Sequence[Side],
        *,
        play: int | None = None,
        split: str = "all",
        burn_in: int = 10,
        seed: int = 0,
        futures: int = 16,
    ) -> None:
        if not 1 <= len(sides) <= 2:
            raise SportsimError(f"the viewer shows one policy, or two side by side, not {len(sides)}")
        self.sport, self.sides, self.seed, self.futures = replays.sport, tuple(sides), seed, futures
        self.hz = next((side.policy.hz for side in sides if side.policy and side.policy.hz), self.sport.hz)
        self.playlist = Playlist(replays, self.hz, burn_in, split)
        self.speed, self.direction = 1.0, (0, 0)
        self.layers = {"plans"}  # of "fan", "ghost" and "plans"
        self.pilot: int | None = None  # whom `direction` steers
        self.fan: Fan | None = None
        self.version = 0  # counts the changes that void what was being simulated
        self.open(self.playlist.numbers[0] if play is None else play)

    @property
    def ready(self) -> int:
        """The last frame that every side has reached."""
        return min(take.scene.last for take in self.takes)

    @property
    def shown(self) -> float:
        return min(self.at, self.ready)

    @property
    def frame(self) -> int:
        """The first frame at which the play can still be changed."""
        return max(math.ceil(self.shown), self.handover)

    @property
    def focus(self) -> int:
        """The selected player, or else the attacker who was nearest the ball at the handover."""
        if self.selected is not None:
            return self.selected
        positions, attackers = self.real.positions[self.handover], np.flatnonzero(self.sport.types == OFFENSE)
        distance = np.linalg.norm(positions[attackers] - np.nan_to_num(positions[0]), axis=-1)
        return int(attackers[np.nan_to_num(distance, nan=np.inf).argmin()])

    def open(self, play: int) -> None:
        self.real, self.play = self.playlist.scene(play), play
        self.at, self.playing = 0.0, True
        self.selected: int | None = None
        self._hand_over(self.playlist.burn_in - 1)

    def skip(self, plays: int) -> None:
        self.open(self.playlist.after(self.play, plays))

    def tick(self, seconds: float) -> None:
        if self.playing and self.at < self.ready:
            self.at = min(self.at + seconds * self.speed * self.hz, self.ready)
        if self.shown == self.real.last:
            self.playing, self.pilot = False, None

    def play_or_pause(self) -> None:
        if self.at == self.real.last:
            self.at = 0.0
        self.playing = not self.playing

    def seek(self, at: float) -> None:
        self.release()
        self.at = float(min(max(at, 0), self.real.last))

    def step(self, frames: int) -> None:
        self.playing = False
        self.seek((math.floor(self.at) if frames > 0 else math.ceil(self.at)) + frames)

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + notches, 0), len(SPEEDS) - 1)]

    def toggle(self, layer: str) -> None:
        self.layers = self.layers ^ {layer}

    def select_next(self) -> None:
        present = np.flatnonzero(np.isfinite(self.takes[0].scene.positions[int(self.shown), 1:, 0])) + 1
        self.selected = next((int(k) for k in present if k > (self.selected or 0)), None)

    def resample(self) -> None:
        """Draw another future from the last change, under the same orders."""
        self.seed, self.pilot = self.seed + 1, None
        self._branch(self.changed_at, lambda take, orders: orders)
        self.at, self.playing = float(self.changed_at), True

    def hand_over_here(self) -> None:
        """Follow the real play up to the playhead."""
        self._hand_over(min(max(round(self.shown), self.playlist.burn_in - 1), self.real.last - 1))
        self.at = float(self.handover)

    def undo_all(self) -> None:
        self._hand_over(self.playlist.burn_in - 1)
        self.at = float(min(self.at, self.handover))

    def pass_to(self, player: int) -> None:
        def change(take: Take, orders: Orders) -> Orders:
            take.check_movable(0, self.frame)
            return orders.with_pass(player, take.until(self.frame))

        self._order(change)

    def send(self, player: int, place: np.ndarray) -> None:
        """Give a player a goal, which is held within the field."""
        goal = np.clip(place, 0, self.sport.size).astype(np.float32)

        def change(take: Take, orders: Orders) -> Orders:
            take.check_movable(player, self.frame)
            if player == self.pilot:
                raise SportsimError("you are steering that player")
            scripted = not (take.side.policy and take.side.policy.takes_goals)
            return orders.with_goal(player, goal, take.until(self.frame), scripted)

        self._order(change)

    def take_over(self) -> None:
        """Steer the player in focus by `direction`."""
        player = self.focus

        def change(take: Take, orders: Orders) -> Orders:
            take.check_movable(player, self.frame)
            return orders.with_pilot(player)

        self._order(change)
        self.pilot = player
        self.at, self.playing = float(max(self.at, self.handover)), True

    def release(self) -> None:
        if self.pilot is not None:
            self.pilot = None
            if self.ready < self.real.last:
                self._branch(self.ready, lambda take, orders: orders)

    def _hand_over(self, frame: int) -> None:
        self.handover = self.changed_at = frame
        self.pilot = None
        self.takes = tuple(
            Take.of(side, self.real, self.playlist.burn_in, frame, self._key(number))
            for number, side in enumerate(self.sides)
        )
        self.version += 1

    def _order(self, change: Callable[[Take, Orders], Orders]) -> None:
        if not any(side.policy for side in self.sides):
            raise SportsimError("the real play cannot be changed; open the viewer with a policy")
        frame = self.frame
        if frame == self.real.last:
            raise SportsimError("the play is over; go back first")
        self._branch(frame, change)
        self.at = min(self.at, frame) if self.playing else float(frame)

    def _branch(self, frame: int, change: Callable[[Take, Orders], Orders]) -> None:
        """Change every policy's take or, if one refuses, none."""
        self.takes = tuple(
            take.branched(frame, change(take, take.orders[frame].with_pilot(self.pilot)), self._key(number))
            if take.side.policy
            else take
            for number, take in enumerate(self.takes)
        )
        self.changed_at, self.version = frame, self.version + 1

    def _key(self, side: int) -> int:
        """So that a policy set beside itself shows two samples."""
        return 2 * self.seed + side
