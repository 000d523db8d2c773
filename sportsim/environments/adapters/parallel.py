"""One scene of the arena as a PettingZoo parallel env."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space
from pettingzoo import ParallelEnv

from sportsim.data.scene import Scene
from sportsim.environments.adapters.actions import Actions, observation_space
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.recorder import Episode, Recorder, metadata
from sportsim.errors import SportsimError
from sportsim.sim.ball import BallEvents, ball_events

type Arrays = dict[str, np.ndarray]
type Infos = dict[str, dict[str, Any]]


class SportsParallelEnv(ParallelEnv):
    """Make one with `sportsim.parallel_env`.

    Observation: a vector centred on the agent (see `Observer`). Action: a velocity, in [-1, 1] each way.
    Reward: the scenario's terms. Ending: truncation after `max_cycles` steps or when the replay runs out, and
    termination by the scenario's rules.
    """

    def __init__(self, arena: BatchedEnv, render_mode: str | None = None) -> None:
        self.arena, self.recorder, self.render_mode = arena, Recorder(arena, 0, render_mode), render_mode
        self.metadata = metadata(arena)
        self.sport, self.replays, self.burn_in = arena.sport, arena.starts.replays, arena.starts.burn_in
        self.possible_agents = [self.sport.agents[i] for i in arena.controlled]
        self.agents: list[str] = []
        self.actions = Actions(arena)
        self.observation_spaces = {a: observation_space(arena.observation_size) for a in self.possible_agents}
        self.action_spaces = {agent: self.actions.space() for agent in self.possible_agents}
        self.state_space = observation_space(arena.state_size)

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    @property
    def max_cycles(self) -> int:
        return self.arena.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self.arena.max_cycles = steps

    @property
    def episode(self) -> Episode:
        return self.recorder.episode

    @property
    def positions(self) -> np.ndarray:
        """(K, 2) where everyone is now, in the sport's units; NaN where absent."""
        return self.recorder.trajectory(self.burn_in + len(self.episode.frames) - 1)[0]

    @property
    def trajectory(self) -> np.ndarray:
        """(T, K, 2) the episode so far, burn-in included."""
        return self.recorder.trajectory()

    @property
    def ball(self) -> BallEvents:
        """Who has held the ball, and its passes and shots: (T,) arrays over `trajectory`."""
        return ball_events(self.trajectory, self.sport, self.arena.simulator.hz)

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[Arrays, Infos]:
        """Options: "play" picks the play, and "start" its first frame (0 by default). Others are ignored."""
        self.arena.reset([seed], options or {})
        self.agents = self.possible_agents[:]
        return self._report({})

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Arrays, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        agents = self.agents
        if not agents:
            raise SportsimError("no episode is running; call reset()")
        outcome = self.arena.step(self.actions.tensor(self.actions.of_agents(agents, actions)))
        observations, infos = self._report({name: term.tolist()[0] for name, term in outcome.terms.items()})
        terminated, truncated = outcome.terminated.item(), outcome.truncated.item()
        if terminated or truncated:
            self.agents = []
        return (
            observations,
            dict(zip(agents, outcome.rewards.tolist()[0], strict=True)),
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            infos,
        )

    def state(self) -> np.ndarray:
        return self.arena.state(self.arena.scenes).cpu().numpy()[0]

    def scene(self) -> Scene:
        """The episode so far, ready for `sportsim.save_video`."""
        return self.recorder.scene()

    def render(self) -> np.ndarray | None:
        return self.recorder.render()

    def close(self) -> None:
        self.recorder.close()

    def _report(self, terms: dict[str, list]) -> tuple[Arrays, Infos]:
        self.recorder.follow()
        arena, play = self.arena, self.episode.play
        experts = arena.expert_actions.cpu().numpy().reshape(-1, *self.actions.shape)
        infos = [{"expert_action": expert, "play": play} for expert in experts]
        for name, values in terms.items():
            for info, value in zip(infos, values, strict=True):
                info[name] = value
        observations = arena.observations.cpu().numpy()[0]
        return dict(zip(self.agents, observations, strict=True)), dict(zip(self.agents, infos, strict=True))
