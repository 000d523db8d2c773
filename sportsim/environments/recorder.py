"""Keeping one scene's episode as it is played, and drawing it."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from sportsim.data.scene import Scene
from sportsim.environments.batched import BatchedEnv
from sportsim.errors import SportsimError
from sportsim.sim.policy import blanked

if TYPE_CHECKING:
    from sportsim.render.painter import Painter
    from sportsim.render.window import Window

RENDER_MODES = ["human", "rgb_array"]


def metadata(arena: BatchedEnv) -> dict[str, Any]:
    return {"name": arena.name, "render_modes": RENDER_MODES, "render_fps": arena.simulator.hz}


@dataclass(eq=False)
class Episode:
    play: int
    start: int
    key: int
    replay: np.ndarray  # (T, K, 2) from `start` to where the episode must end
    frames: list[
        tuple[torch.Tensor, torch.Tensor]
    ]  # (1, K, 2) positions and (1, K) presence, after the burn-in


class Recorder:
    """Follows one scene of an arena."""

    def __init__(self, arena: BatchedEnv, scene: int = 0, render_mode: str | None = None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise SportsimError(f"render_mode must be None, 'human' or 'rgb_array', not {render_mode!r}")
        self.arena, self.number, self.render_mode = arena, scene, render_mode
        self._episode: Episode | None = None
        self._painter: Painter | None = None
        self._window: Window | None = None

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise SportsimError("call reset() first")
        return self._episode

    def follow(self) -> None:
        """Call it after each step or restart of the scene."""
        arena, scenes = self.arena, self.arena.scenes
        if arena.steps_taken[self.number] == 0:
            play, start, key, steps = arena.episodes[self.number].tolist()
            replay = arena.starts.read(np.array([play]), np.array([start]), arena.starts.burn_in + steps)[0]
            self._episode = Episode(play, start, key, replay, [])
        elif arena.count == 1:
            self.episode.frames.append((scenes.positions, scenes.present))
        else:
            self.episode.frames.append((scenes.positions[[self.number]], scenes.present[[self.number]]))
        if self.render_mode == "human":
            self.render()

    def trajectory(self, first: int = 0) -> np.ndarray:
        """(T, K, 2) the episode from frame `first` on, burn-in included; NaN where absent."""
        episode, burn_in = self.episode, self.arena.starts.burn_in
        parts = [episode.replay[first:burn_in]]
        if frames := episode.frames[max(0, first - burn_in) :]:
            positions, present = (torch.cat(column) for column in zip(*frames, strict=True))
            parts.append(blanked(positions, present))
        return np.concatenate(parts)

    def scene(self) -> Scene:
        arena, episode, positions = self.arena, self.episode, self.trajectory()
        play, hz = arena.starts.replays[episode.play], arena.simulator.hz
        return Scene(
            arena.sport,
            hz,
            positions,
            ghost=None if arena.rules else episode.replay[: len(positions)],
            burn_in=arena.starts.burn_in,
            driven=arena.simulator.cast.departs[0],
            labels=play.jerseys,
            title=arena.name,
            subtitle=play.describe(round(episode.start * play.hz / hz)),
            frames=len(episode.replay),
        )

    def render(self) -> np.ndarray | None:
        # pygame is imported only by those who draw.
        if self.render_mode == "rgb_array":
            from sportsim.render.painter import Painter

            width = 32 * max(
                10, 40 // math.ceil(math.sqrt(self.arena.count))
            )  # wrappers tile a batch's pictures
            self._painter = self._painter or Painter(self.arena.sport, width)
            return self._painter.array(self.scene())
        if self.render_mode == "human":
            from sportsim.render.window import Window

            self._window = self._window or Window(self.arena.sport)
            self._window.show(self.scene())
            return None
        raise SportsimError("to render, make the env with render_mode='human' or 'rgb_array'")

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window = None


def batch_recorders(arena: BatchedEnv, render_mode: str | None) -> list[Recorder]:
    """A batch is followed only to be drawn, and a window shows only its first scene."""
    shown = {None: 0, "human": 1}.get(render_mode, arena.count)
    return [Recorder(arena, scene, render_mode) for scene in range(shown)]
