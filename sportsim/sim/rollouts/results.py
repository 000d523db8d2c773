"""What a rollout gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import torch

from sportsim.data.replays import Replays
from sportsim.data.scene import GameRecord, Outcome, Scene
from sportsim.errors import SportsimError
from sportsim.sim.ball import BallEvents, BallState, ball_events
from sportsim.sim.rollouts.events import event_table
from sportsim.sim.rules import Rules
from sportsim.sim.state import IN_PLAY, GameState, map_scenes
from sportsim.sports import Sport


@dataclass(frozen=True, eq=False)
class Rollout:
    """S samples of W windows of T frames. Positions are NaN where an agent is absent, and after `lengths`."""

    replays: Replays
    hz: float
    burn_in: int
    positions: np.ndarray  # (W, S, T, K, 2)
    truth: np.ndarray  # (W, T, K, 2)
    driven: np.ndarray  # (W, S, K) bool: who did not follow the replay
    plays: np.ndarray  # (W,) each window's play among the replays
    starts: np.ndarray  # (W,) its first frame there, counted at `hz`
    lengths: np.ndarray  # (W, S) frames played, the burn-in included
    diagnostics: dict[str, np.ndarray] = field(default_factory=dict)  # each (W, S, steps, K, ...)
    rules: Rules | None = None
    # Under rules, their (W * S, steps + 1) states from the burn-in's last frame on.
    states: tuple[BallState, GameState] | None = None

    @property
    def sport(self) -> Sport:
        return self.replays.sport

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        windows, samples, frames = self.positions.shape[:3]
        return (
            f"Rollout({windows} windows, {samples} samples, {self.burn_in} + {frames - self.burn_in} frames)"
        )

    @cached_property
    def ball(self) -> BallEvents:
        """Who holds the ball, and its passes and shots: (W, S, T) arrays."""
        return ball_events(self.positions, self.sport, self.hz, self.states and self.states[0])

    @cached_property
    def events(self) -> pa.Table:
        """A row for each pass, catch, shot and turnover after the burn-in."""
        where = self.lengths, self.burn_in, self.sport, self.hz
        return event_table(self.positions, self.ball, *where, self.rules, self.states and self.states[1])

    @cached_property
    def points(self) -> np.ndarray:
        """(W, S) the shot's expected points. It is 0 after a turnover, and NaN if the possession was cut short."""
        return np.where(self._final("ending") == IN_PLAY, np.nan, self._final("points"))

    @cached_property
    def outcomes(self) -> np.ndarray:
        """(W, S) how each possession ended: "shot", a kind of turnover, or "unfinished"."""
        return np.array(self.rules.endings if self.rules else ())[self._final("ending")]

    @cached_property
    def clock(self) -> np.ndarray:
        """(W, S, T) the seconds left for the possession, NaN after its end."""
        frames = np.arange(self.positions.shape[2])
        left = self._final("clock")[..., None] + (self.lengths[..., None] - 1 - frames) / self.hz
        return np.where(
            frames < self.lengths[..., None], left.clip(0, self.rules and self.rules.clock), np.nan
        )

    @cached_property
    def broken(self) -> np.ndarray:
        """(W, S) the rollouts in which an agent that is present stopped being finite."""
        generated = self.driven & ~np.isnan(self.truth[:, None, self.burn_in - 1, :, 0])
        played = np.arange(self.burn_in, self.positions.shape[2]) < self.lengths[..., None]
        lost = ~np.isfinite(self.positions[:, :, self.burn_in :]).all(-1) & played[..., None]
        return (generated & lost.any(2)).any(-1)

    def scene(self, window: int = 0, sample: int = 0, title: str = "") -> Scene:
        """One sample, ready for `sportsim.save_video`."""
        play, start = self.replays[self.plays[window]], self.starts[window]
        driven, length = self.driven[window, sample], self.lengths[window, sample]
        height = None
        if play.ball_height is not None:
            frames = (start + np.arange(length)) * play.hz / self.hz
            height = np.interp(frames, np.arange(len(play)), play.ball_height)
            height[self.burn_in :] = np.nan if driven[0] else height[self.burn_in :]
        return Scene(
            self.sport,
            self.hz,
            self.positions[window, sample, :length],
            ghost=None if self.rules else self.truth[window, :length],
            burn_in=self.burn_in if driven.any() else 0,
            driven=driven,
            labels=play.jerseys,
            ball_height=height,
            title=title,
            subtitle=play.describe(round(start * play.hz / self.hz)),
            game=self.game_record(window, sample) if self.rules else None,
        )

    def game_record(self, window: int = 0, sample: int = 0) -> GameRecord:
        """What a scene shows of one sample's game."""
        window, sample = range(len(self))[window], range(self.lengths.shape[1])[sample]
        length, kind = self.lengths[window, sample], str(self.outcomes[window, sample])
        scene = (self.events["window"].to_numpy() == window) & (self.events["sample"].to_numpy() == sample)
        events = self.events.filter(scene).select(["event", "frame"]).to_pylist()
        thrown, caught = ([e["frame"] for e in events if e["event"] == name] for name in ("pass", "catch"))
        passes = [(frame - 1, next((c for c in caught if c >= frame), int(length) - 1)) for frame in thrown]
        points = float(self.points[window, sample])
        outcome = None if kind == "unfinished" else Outcome(kind, points if kind == "shot" else None)
        played = window, sample, slice(length)
        return GameRecord(self.ball.holder[played], self.clock[played], passes, outcome)

    @classmethod
    def join(cls, blocks: Sequence[Rollout]) -> Rollout:
        names = ("positions", "truth", "driven", "plays", "starts", "lengths")
        arrays = {name: np.concatenate([getattr(block, name) for block in blocks]) for name in names}
        notes = {
            name: np.concatenate([b.diagnostics[name] for b in blocks]) for name in blocks[0].diagnostics
        }
        states = map_scenes(lambda *parts: torch.cat(parts), *(block.states for block in blocks))
        return replace(blocks[0], **arrays, diagnostics=notes, states=states)

    def _final(self, name: str) -> np.ndarray:
        """(W, S) a field of the game's state at each rollout's last frame."""
        if self.states is None:
            raise SportsimError('only rules keep score; roll out with rules="possession"')
        values = getattr(self.states[1], name).numpy().reshape(*self.lengths.shape, -1)
        return np.take_along_axis(values, self.lengths[..., None] - self.burn_in, -1)[..., 0]
