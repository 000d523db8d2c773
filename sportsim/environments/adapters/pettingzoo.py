"""One scene as a PettingZoo env, parallel or turn by turn."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from torch import Tensor

from sportsim.environments.adapters.spaces import ActionFormat, observation_space
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.episode import Episode, Renderer, metadata
from sportsim.errors import SportsimError

type Arrays = dict[str, np.ndarray]
type Infos = dict[str, dict[str, Any]]


class SportsParallelEnv(ParallelEnv, Episode):
    """Make one with `sportsim.parallel_env`. docs/envs.md describes its observations, actions and endings."""

    def __init__(self, batch: BatchedEnv, render_mode: str | None = None) -> None:
        Episode.__init__(self, batch)
        self.batch, self._renderer, self.render_mode = batch, Renderer(batch, render_mode), render_mode
        self.metadata, self.actions = metadata(batch), ActionFormat(batch)
        self.sport, self.replays, self.burn_in = batch.sport, batch.starts.replays, batch.starts.burn_in
        self.possible_agents = [self.sport.agents[i] for i in batch.controlled]
        self.agents: list[str] = []
        self.observation_spaces = {a: observation_space(batch.observation_size) for a in self.possible_agents}
        self.action_spaces = {agent: self.actions.space() for agent in self.possible_agents}
        self.state_space = observation_space(batch.state_size)

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    @property
    def max_cycles(self) -> int:
        return self.batch.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self.batch.max_cycles = steps

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[Arrays, Infos]:
        """Options: "play" picks the play, and "start" its first frame (0 by default). Others are ignored."""
        self.batch.reset([seed], options or {})
        self.agents = self.possible_agents[:]
        return self._report({})

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Arrays, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        agents = self.agents
        if not agents:
            raise SportsimError("no episode is running; call reset()")
        outcome = self.batch.step(self.actions.tensor(self.actions.of_agents(agents, actions)))
        observations, infos = self._report(outcome.terms)
        terminated, truncated = outcome.terminated.item(), outcome.truncated.item()
        if terminated or truncated:
            self.agents = []
        rewards = dict(zip(agents, outcome.rewards.tolist()[0], strict=True))
        return (
            observations,
            rewards,
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            infos,
        )

    def state(self) -> np.ndarray:
        return self.batch.whole_scene(self.batch.state).cpu().numpy()[0]

    def render(self) -> np.ndarray | None:
        return self._renderer.render()[0]

    def close(self) -> None:
        self._renderer.close()

    def actions_from(self, values: Tensor) -> Arrays:
        """The batch's (1, A, size) actions, as `step` takes them."""
        return dict(zip(self.agents, values.cpu().numpy().reshape(-1, *self.actions.shape), strict=False))

    def _report(self, terms: dict[str, Tensor]) -> tuple[Arrays, Infos]:
        self._renderer.update_window()
        batch, labels = self.batch, {name: value.item() for name, value in self.batch.labels().items()}
        experts = batch.expert_actions.cpu().numpy().reshape(-1, *self.actions.shape)
        infos = [dict(labels, expert_action=action) for action in experts]
        for name, values in terms.items():
            for info, value in zip(infos, values.tolist()[0], strict=True):
                info[name] = value
        observations = batch.observations.cpu().numpy()[0]
        return dict(zip(self.agents, observations, strict=True)), dict(zip(self.agents, infos, strict=True))


class SportsAecEnv(parallel_to_aec_wrapper):
    """Agents choose in turn, and all move together once the last has chosen. Make one with `sportsim.env`."""

    env: SportsParallelEnv

    def __init__(self, parallel_env: SportsParallelEnv) -> None:
        super().__init__(parallel_env)
        self.agents: list[str] = []

    @property
    def max_cycles(self) -> int:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self.env.max_cycles = steps

    def __getattr__(self, name: str) -> Any:
        if name in ("sport", "replays") or (hasattr(Episode, name) and not name.startswith("_")):
            return getattr(self.env, name)
        raise AttributeError(name)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise SportsimError("no episode is running; call reset()")
        agent = self.agent_selection
        # Check now: by the time the parallel env saw a bad action, other agents would have had their turns.
        done = self.truncations[agent] or self.terminations[agent]
        super().step(action if done else self.env.actions.checked(agent, action))
