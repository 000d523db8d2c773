"""One scene's episode so far: its positions, its ball, and its picture."""

import math
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import torch

from sportsim.data.scene import Scene
from sportsim.environments.batched import BatchedEnv
from sportsim.errors import SportsimError
from sportsim.sim.ball import BallEvents
from sportsim.sim.policy import blanked
from sportsim.sim.rollouts.results import Rollout
from sportsim.sim.state import map_scenes

if TYPE_CHECKING:
    from sportsim.render.painter import Painter
    from sportsim.render.window import Window

RENDER_MODES = ["human", "rgb_array"]


def metadata(batch: BatchedEnv) -> dict[str, Any]:
    return {"name": batch.name, "render_modes": RENDER_MODES, "render_fps": batch.simulator.hz}


class Episode:
    """A view of whichever episode one scene of a batch is playing."""

    def __init__(self, batch: BatchedEnv, number: int = 0) -> None:
        self._batch, self._number = batch, number

    @property
    def replay(self) -> np.ndarray:
        """(T, K, 2) the real play, from the episode's first frame to the last that it can reach."""
        batch, number = self._batch, self._number
        return batch.replay(np.array([number]), batch.starts.burn_in + batch.episodes["steps"][number])[0]

    @property
    def positions(self) -> np.ndarray:
        """(K, 2) where everyone is now, in the sport's units; NaN where absent."""
        return blanked(self._batch.state.positions[self._number], self._batch.state.present[self._number])

    @property
    def trajectory(self) -> np.ndarray:
        """(T, K, 2) the episode so far, burn-in included."""
        given = self._batch.replay(np.array([self._number]), self._batch.starts.burn_in)[0]
        steps = self._steps("positions", "present")
        return np.concatenate([given, blanked(*_stacked(steps))[0]]) if steps else given

    @property
    def ball(self) -> BallEvents:
        """Who has held the ball, and its passes and shots: (T,) arrays over `trajectory`."""
        return BallEvents(*(values[0, 0] for values in vars(self._rollout().ball).values()))

    @property
    def events(self) -> pa.Table:
        """A row for each pass, catch, shot and turnover so far, as in a rollout's `events`."""
        return self._rollout().events.drop_columns(["window", "sample"])

    def scene(self) -> Scene:
        """The episode so far, ready for `sportsim.save_video`."""
        batch, scene = self._batch, self._rollout().scene(title=self._batch.name)
        episode = batch.episodes[[self._number]]
        labels = scene.labels and [scene.labels[agent] for agent in batch.draws.order(episode["player"])[0]]
        return replace(scene, labels=labels, frames=batch.starts.burn_in + episode["steps"].item())

    def _rollout(self) -> Rollout:
        batch, number, positions = self._batch, self._number, self.trajectory
        simulator, episode, states = batch.simulator, batch.episodes[[number]], None
        if simulator.rules:
            opening = batch.opening(number)
            states = _stacked([(opening.ball, opening.game), *self._steps("ball", "game")])
        return Rollout(
            batch.starts.replays,
            simulator.hz,
            batch.starts.burn_in,
            positions[None, None],
            batch.replay(np.array([number]), len(positions)),
            simulator.driver_map.departs[None],
            episode["play"],
            episode["start"],
            np.array([[len(positions)]]),
            rules=simulator.rules,
            states=states,
        )

    def _steps(self, *fields: str) -> list[tuple]:
        """Those fields of this scene at each step of its episode, as batches of one."""
        self._batch.sync()
        history, scene = list(self._batch.history), slice(self._number, self._number + 1)
        steps = history[len(history) - self._batch.steps_taken[self._number] :]
        return map_scenes(itemgetter(scene), [attrgetter(*fields)(step) for step in steps])


def _stacked(steps: list[tuple]) -> Any:
    return map_scenes(lambda *values: torch.stack(values, 1).cpu(), *steps)


class Renderer:
    """Draws the scenes of a batch. A window shows only the first."""

    def __init__(self, batch: BatchedEnv, render_mode: str | None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise SportsimError(f"render_mode must be None, 'human' or 'rgb_array', not {render_mode!r}")
        self._batch, self._mode = batch, render_mode
        self._painter: Painter | None = None
        self._window: Window | None = None

    def update_window(self) -> None:
        """Call it after each step or reset."""
        if self._mode == "human":
            self.render()

    def render(self) -> list[np.ndarray | None]:
        # pygame is imported only by those who draw.
        batch = self._batch
        if self._mode == "rgb_array":
            from sportsim.render.painter import Painter

            width = 32 * max(10, 40 // math.ceil(math.sqrt(batch.count)))  # wrappers tile a batch's pictures
            self._painter = painter = self._painter or Painter(batch.sport, width)
            return [painter.array(Episode(batch, number).scene()) for number in range(batch.count)]
        if self._mode == "human":
            from sportsim.render.window import Window

            self._window = self._window or Window(batch.sport)
            self._window.show(Episode(batch).scene())
            return [None]
        raise SportsimError("to render, make the env with render_mode='human' or 'rgb_array'")

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window = None
