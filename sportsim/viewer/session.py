"""The viewer's state, and every change to it. Needs no pygame."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sportsim.data.replays import Replays
from sportsim.errors import SportsimError
from sportsim.models.matchups import shared_hz
from sportsim.sports import OFFENSE
from sportsim.viewer.edits import Edits
from sportsim.viewer.game import GameHistory
from sportsim.viewer.panel import Panel
from sportsim.viewer.playlist import Playlist
from sportsim.viewer.playthrough import Playthrough

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True, eq=False)
class SampledFutures:
    version: int  # the session's version when they were requested
    frame: int  # the frame that they start from
    positions: tuple[np.ndarray | None, ...]  # for each panel, from `Playthrough.sample_futures`


class Session:
    """Times are in frames. `jobs` does the simulating, and the playhead waits for frames that are not ready."""

    def __init__(
        self,
        replays: Replays,
        panels: Sequence[Panel],
        *,
        play: int | None = None,
        split: str = "all",
        burn_in: int = 10,
        seed: int = 0,
        futures: int = 16,
    ) -> None:
        if not 1 <= len(panels) <= 2:
            raise SportsimError(f"the viewer shows one policy, or two side by side, not {len(panels)}")
        self.sport, self.panels, self.seed, self.future_count = replays.sport, tuple(panels), seed, futures
        policies = [policy for panel in panels for policy in panel.policies]
        self.hz = shared_hz(policies, self.sport, any(panel.rules for panel in panels))
        self.playlist = Playlist(replays, self.hz, burn_in, split)
        self.speed, self.direction = 1.0, (0, 0)
        self.layers = {"plans"}  # of "futures", "ghost" and "plans"
        self.keyboard_player: int | None = None  # whom `direction` steers
        self.futures: SampledFutures | None = None
        self.version = 0  # rises with each change that makes running jobs out of date
        self.open(self.playlist.numbers[0] if play is None else play)

    @property
    def limit(self) -> int:
        """The frame at the timeline's end. Under rules, a possession usually ends before it."""
        return max(playthrough.limit for playthrough in self.playthroughs)

    @property
    def finished(self) -> bool:
        return all(playthrough.finished for playthrough in self.playthroughs)

    @property
    def last(self) -> int:
        """Where the playhead stops, once any outcome has been shown. It is known when all have `finished`."""
        if self.finished:
            return max(playthrough.scene.end for playthrough in self.playthroughs)
        return self.limit

    @property
    def ready(self) -> int:
        """The last frame that every panel can show. One that has finished waits for the other."""
        if self.finished:
            return self.last
        return min(playthrough.scene.last for playthrough in self.playthroughs if not playthrough.finished)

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
        if self.finished:
            self.at = min(self.at, self.last)
            self.playing &= self.at < self.last
        if not any(playthrough.is_open_at(int(self.shown)) for playthrough in self.playthroughs):
            self.keyboard_player = None

    def play_or_pause(self) -> None:
        if self.at == self.last:
            self.at = 0.0
        self.playing = not self.playing

    def seek(self, at: float) -> None:
        self.release()
        self.at = float(min(max(at, 0), self.last))

    def step(self, frames: int) -> None:
        self.playing = False
        self.seek((math.floor(self.at) if frames > 0 else math.ceil(self.at)) + frames)

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + notches, 0), len(SPEEDS) - 1)]

    def toggle(self, layer: str) -> None:
        self.layers = self.layers ^ {layer}

    def select_next(self) -> None:
        positions = self.playthroughs[0].scene.positions[: int(self.shown) + 1][-1]
        present = np.flatnonzero(np.isfinite(positions[:, 0]))
        self.selected = next((int(k) for k in present if k > (self.selected or 0)), None)

    def resample(self) -> None:
        """Draw another future from the last change, under the same edits."""
        self.seed, self.keyboard_player = self.seed + 1, None
        self._branch(self.changed_at, lambda playthrough, edits: edits)
        self.at, self.playing = float(self.changed_at), True

    def hand_over_here(self) -> None:
        """Follow the real play up to the playhead."""
        self._hand_over(min(max(round(self.shown), self.playlist.burn_in - 1), self.real.last - 1))
        self.at = float(self.handover)

    def undo_all(self) -> None:
        self._hand_over(self.playlist.burn_in - 1)
        self.at = float(min(self.at, self.handover))

    def pass_to(self, player: int) -> None:
        def change(playthrough: Playthrough, edits: Edits) -> Edits:
            if playthrough.game:
                playthrough.check_present(player, self.frame)
            else:
                playthrough.check_movable(0, self.frame)
            return edits.with_pass(player, playthrough.until(self.frame))

        self._edit(change)

    def send(self, player: int, place: np.ndarray) -> None:
        """Give a player a goal, which is held within the field."""
        goal = np.clip(place, 0, self.sport.size).astype(np.float32)

        def change(playthrough: Playthrough, edits: Edits) -> Edits:
            playthrough.check_movable(player, self.frame)
            if player == self.keyboard_player:
                raise SportsimError("you are steering that player")
            scripted = not playthrough.panel.policy_for(player).takes_goals
            return edits.with_goal(player, goal, playthrough.until(self.frame), scripted)

        self._edit(change)

    def take_over(self) -> None:
        """Steer the player in focus by `direction`."""
        player = self.focus

        def change(playthrough: Playthrough, edits: Edits) -> Edits:
            playthrough.check_movable(player, self.frame)
            return edits.with_keyboard_player(player)

        self._edit(change)
        self.keyboard_player = player
        self.at, self.playing = float(max(self.at, self.handover)), True

    def release(self) -> None:
        if self.keyboard_player is not None:
            self.keyboard_player = None
            if not self.finished:
                self._branch(self.ready, lambda playthrough, edits: edits)

    def _hand_over(self, frame: int) -> None:
        self.handover = self.changed_at = frame
        self.keyboard_player = None
        playthroughs = []
        for number, panel in enumerate(self.panels):
            rules = panel.rules
            game = GameHistory.opening(self.playlist, self.play, self.real, frame, rules) if rules else None
            playthroughs.append(
                Playthrough.of(panel, self.real, self.playlist.burn_in, frame, self._key(number), game)
            )
        self.playthroughs = tuple(playthroughs)
        self.version += 1

    def _edit(self, change: Callable[[Playthrough, Edits], Edits]) -> None:
        if not any(panel.movers for panel in self.panels):
            raise SportsimError("the real play cannot be changed; open the viewer with a policy")
        frame = self.frame
        if not any(playthrough.is_open_at(frame) for playthrough in self.playthroughs):
            raise SportsimError("the play is over; go back first")
        self._branch(frame, change)
        self.at = min(self.at, frame) if self.playing else float(frame)

    def _branch(self, frame: int, change: Callable[[Playthrough, Edits], Edits]) -> None:
        """Apply `change` to every playthrough that is open at that frame or, if it raises for one, to none."""
        changed = list(self.playthroughs)
        for number, playthrough in enumerate(changed):
            if playthrough.is_open_at(frame):
                edits = change(
                    playthrough, playthrough.edits[frame].with_keyboard_player(self.keyboard_player)
                )
                changed[number] = playthrough.branched(frame, edits, self._key(number))
        self.playthroughs = tuple(changed)
        self.changed_at, self.version = frame, self.version + 1

    def _key(self, panel: int) -> int:
        """Each panel has its own noise, so that a policy compared with itself shows two samples."""
        return 2 * self.seed + panel
