"""The simulator as a PettingZoo parallel env."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from sportsim.adapters.actions import checked_actions
from sportsim.errors import SportsimError
from sportsim.sim.ball import BallEvents, ball_events
from sportsim.sim.drivers import CALLER
from sportsim.sim.observations import BOUND, Observer
from sportsim.sim.policy import Clip
from sportsim.sim.rewards import reward
from sportsim.sim.simulator import Scenes, Simulator
from sportsim.sim.starts import Starts
from sportsim.tracking.scene import Scene

if TYPE_CHECKING:
    from sportsim.render.painter import Painter
    from sportsim.render.window import Window

Arrays = dict[str, np.ndarray]
Infos = dict[str, dict[str, Any]]


@dataclass(eq=False)
class Episode:
    play: int
    start: int
    seed: int
    replay: np.ndarray  # (T, K, 2) from `start` to the end of the play
    scenes: Scenes
    frames: list[tuple[torch.Tensor, torch.Tensor]]  # (1, K, 2) positions and (1, K) presence so far


class SportsParallelEnv(ParallelEnv):
    """Make one with `sportsim.parallel_env`.

    Observation: a vector centred on the agent (see `Observer`). Action: a velocity, in [-1, 1] each way.
    Reward: the scenario's terms. Ending: truncation after `max_cycles` steps, or when the replay runs out.
    """

    render_modes: ClassVar = ["human", "rgb_array"]

    def __init__(
        self,
        name: str,
        simulator: Simulator,
        starts: Starts,
        rewards: Mapping[str, float],
        max_cycles: int,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, *self.render_modes):
            raise SportsimError(f"render_mode must be None, 'human' or 'rgb_array', not {render_mode!r}")
        self.metadata: dict[str, Any] = {
            "name": name,
            "render_modes": self.render_modes,
            "render_fps": simulator.hz,
        }
        self.simulator, self.starts, self.reward_weights = simulator, starts, dict(rewards)
        self.sport, self.replays, self.burn_in = simulator.sport, starts.replays, starts.burn_in
        self.max_cycles, self.render_mode = max_cycles, render_mode
        self.controlled = np.flatnonzero(simulator.cast.codes[0] == CALLER)
        self.possible_agents = [self.sport.agents[i] for i in self.controlled]
        self.agents: list[str] = []
        self._observer = Observer(simulator, self.controlled.tolist())
        self.observation_spaces = {
            agent: Box(-BOUND, BOUND, (self._observer.size,)) for agent in self.possible_agents
        }
        self.action_spaces = {agent: Box(-1, 1, (2,)) for agent in self.possible_agents}
        self.state_space = Box(-BOUND, BOUND, (self._observer.state_size,))
        # Made at the first reset, so that copies of a fresh env do not share one stream.
        self._rng: np.random.Generator | None = None
        self._episode: Episode | None = None
        self._painter: Painter | None = None
        self._window: Window | None = None

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise SportsimError("call reset() first")
        return self._episode

    @property
    def positions(self) -> np.ndarray:
        """(K, 2) where everyone is now, in the sport's units; NaN where absent."""
        return self._positions_from(-1)[0]

    @property
    def trajectory(self) -> np.ndarray:
        """(T, K, 2) the episode so far, burn-in included."""
        return self._positions_from(0)

    @property
    def ball(self) -> BallEvents:
        """Who has held the ball, and its passes and shots: (T,) arrays over `trajectory`."""
        return ball_events(self.trajectory, self.sport, self.simulator.hz)

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[Arrays, Infos]:
        """Options: "play" picks the play, and "start" its first frame (0 by default). Others are ignored."""
        options = options or {}
        rng = np.random.default_rng(seed) if seed is not None or self._rng is None else self._rng
        if "play" in options:
            play, start = options["play"], options.get("start", 0)
        elif "start" in options:
            raise SportsimError("the option 'start' needs the option 'play'")
        else:
            play, start = self.starts.draw(rng, self.max_cycles)
        replay = self.starts.read(play, start)
        episode_seed = int(rng.integers(2**63))
        scenes = self.simulator.reset(replay[None], self.burn_in, np.array([episode_seed]))
        given = Clip.of(replay[: self.burn_in, None], self.simulator.device)
        frames = list(zip(given.positions, given.present, strict=True))
        self._rng, self._episode = (
            rng,
            Episode(int(play), int(start), episode_seed, replay, scenes, frames),
        )
        self.agents = self.possible_agents[:]
        return self._report()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Arrays, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        episode, agents = self.episode, self.agents
        if not agents:
            raise SportsimError("the episode is over; call reset()")
        everyone = np.zeros((1, *episode.replay.shape[1:]), np.float32)
        everyone[0, self.controlled] = checked_actions(agents, actions).clip(-1, 1)
        scenes = self.simulator.step(episode.scenes, torch.from_numpy(everyone).to(self.simulator.device))
        episode.scenes = scenes
        episode.frames.append((scenes.positions, scenes.present))
        rewards = reward(scenes, self.sport, self.reward_weights).cpu().numpy()[0, self.controlled]
        over = bool(len(episode.frames) >= self._frame_count())
        observations, infos = self._report()
        if over:
            self.agents = []
        return (
            observations,
            dict(zip(agents, rewards.tolist(), strict=True)),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, over),
            infos,
        )

    def state(self) -> np.ndarray:
        return self._observer.state(self.episode.scenes)[0].cpu().numpy()

    def scene(self) -> Scene:
        """The episode so far, ready for `sportsim.save_video`."""
        episode, positions = self.episode, self.trajectory
        play = self.replays[episode.play]
        return Scene(
            self.sport,
            self.simulator.hz,
            positions,
            ghost=episode.replay[: len(positions)],
            burn_in=self.burn_in,
            driven=self.simulator.cast.departs[0],
            labels=play.jerseys,
            title=self.metadata["name"],
            subtitle=play.describe(round(episode.start * play.hz / self.simulator.hz)),
            frames=self._frame_count(),
        )

    def render(self) -> np.ndarray | None:
        # pygame is imported only by those who draw.
        if self.render_mode == "rgb_array":
            from sportsim.render.painter import Painter

            self._painter = self._painter or Painter(self.sport)
            return self._painter.array(self.scene())
        if self.render_mode == "human":
            from sportsim.render.window import Window

            self._window = self._window or Window(self.sport)
            self._window.show(self.scene())
            return None
        raise SportsimError("to render, make the env with render_mode='human' or 'rgb_array'")

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window = None

    def _frame_count(self) -> int:
        return min(self.burn_in + self.max_cycles, len(self.episode.replay))

    def _positions_from(self, first: int) -> np.ndarray:
        positions, present = (torch.cat(column) for column in zip(*self.episode.frames[first:], strict=True))
        return positions.masked_fill(~present[..., None], torch.nan).cpu().numpy()

    def _report(self) -> tuple[Arrays, Infos]:
        episode = self.episode
        observations = self._observer.observe(episode.scenes).cpu().numpy()[0]
        experts = self.simulator.expert_actions(episode.scenes).cpu().numpy()[0, self.controlled]
        if self.render_mode == "human":
            self.render()
        infos = {
            agent: {"expert_action": expert, "play": episode.play}
            for agent, expert in zip(self.agents, experts, strict=True)
        }
        return dict(zip(self.agents, observations, strict=True)), infos
