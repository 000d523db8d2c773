"""Gymnasium envs, single and vector. Several controlled agents are one agent, who gets their mean reward."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from torch import Tensor

from sportsim.environments.adapters.spaces import ActionFormat, observation_space
from sportsim.environments.batched import BatchedEnv, StepResult
from sportsim.environments.episode import Episode, Renderer, metadata
from sportsim.errors import SportsimError
from sportsim.sports import OFFENSE


class _JointAgent:
    """What the single env and the vector env share."""

    def __init__(self, batch: BatchedEnv, render_mode: str | None) -> None:
        self.batch, self.sport, self._renderer = batch, batch.sport, Renderer(batch, render_mode)
        self._name = "the team" if batch.joint else batch.sport.agents[batch.controlled[0]]
        self._actions = ActionFormat(batch, len(batch.controlled))
        self._observation_space = observation_space(
            batch.state_size if batch.joint else batch.observation_size
        )
        # Under rules the teams' rewards cancel out, so an agent that plays both sides gets the offense's.
        attackers = int((batch.sport.types[batch.controlled] == OFFENSE).sum())
        self._paid = slice(attackers) if batch.simulator.rules and attackers else None

    def _shared(self, outcome: StepResult) -> tuple[Tensor, dict[str, Tensor]]:
        """(N,) the reward, and each of its terms."""
        rewards, terms = outcome.rewards, outcome.terms
        if self._paid is not None:
            rewards, terms = (
                rewards[:, self._paid],
                {name: term[:, self._paid] for name, term in terms.items()},
            )
        return rewards.mean(1), {
            name: v.mean(1) if v.is_floating_point() else v[:, 0] for name, v in terms.items()
        }


class SportsEnv(_JointAgent, Episode, gymnasium.Env):
    """Make one with `gymnasium.make`."""

    def __init__(self, batch: BatchedEnv, render_mode: str | None = None) -> None:
        _JointAgent.__init__(self, batch, render_mode)
        Episode.__init__(self, batch)
        self.render_mode, self.metadata, self._running = render_mode, metadata(batch), False
        self.observation_space, self.action_space = self._observation_space, self._actions.space()

    def reset(
        self, *, seed: int | None = None, options: dict | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.batch.reset([seed], options or {})
        self._running = True
        return self._report({})

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise SportsimError("no episode is running; call reset()")
        outcome = self.batch.step(self._actions.tensor(self._actions.checked(self._name, action)))
        reward, terms = self._shared(outcome)
        observation, info = self._report(terms)
        terminated, truncated = outcome.terminated.item(), outcome.truncated.item()
        self._running = not (terminated or truncated)
        return observation, reward.item(), terminated, truncated, info

    def render(self) -> Any:
        return self._renderer.render()[0]

    def close(self) -> None:
        self._renderer.close()

    def actions_from(self, values: Tensor) -> Any:
        """The batch's (1, A, size) actions, as `step` takes them."""
        return values.cpu().numpy().reshape(self._actions.shape)[()]

    def _report(self, terms: dict[str, Tensor]) -> tuple[np.ndarray, dict[str, Any]]:
        self._renderer.update_window()
        batch = self.batch
        info = {name: value.item() for name, value in (batch.labels() | terms).items()}
        return batch.observations.cpu().numpy().ravel(), {
            "expert_action": self.actions_from(batch.expert_actions)
        } | info


class SportsVectorEnv(_JointAgent, VectorEnv):
    """Make one with `gymnasium.make_vec`. A scene that ends restarts at the next step, which ignores its action.

    With `tensors`, it takes and gives torch tensors on the env's device.
    """

    def __init__(self, batch: BatchedEnv, render_mode: str | None = None, tensors: bool = False) -> None:
        _JointAgent.__init__(self, batch, render_mode)
        self.num_envs, self.render_mode, self.tensors = batch.count, render_mode, tensors
        self.metadata = metadata(batch) | {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = (
            self._observation_space,
            self._actions.space(),
        )
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(self.num_envs, bool)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Env i gets `seed + i`. Options: "reset_mask", and "play" and "start", for all or for each."""
        options, count = options or {}, self.num_envs
        seeds: Sequence[int | None] = [None] * count
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seeds = range(seed, seed + count)
        elif seed is not None:
            seeds = seed
        wanted = np.asarray(options["reset_mask"]) if "reset_mask" in options else None
        if len(seeds) != count or (wanted is not None and (wanted.shape, wanted.dtype) != ((count,), bool)):
            raise SportsimError(
                f"a list of seeds, or a boolean `reset_mask`, needs one value for each of {count} envs"
            )
        self.batch.reset(seeds, options, wanted)
        begun = np.ones(count, bool) if wanted is None else wanted
        self._ended &= ~begun
        return self._report({}, begun)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        batch, actions = self.batch, self._actions.checked_batch(self._name, actions, self.num_envs)
        outcome = batch.step_on_device(actions) if batch.restarts_on_device else batch.step(actions)
        (rewards, terms), terminated, truncated = self._shared(outcome), outcome.terminated, outcome.truncated
        if not batch.restarts_on_device:
            going = ~self._ended
            if self._ended.any():
                batch.restart(self._ended)
                counts = torch.from_numpy(going).to(rewards.device)
                rewards, terms = rewards * counts, {name: term * counts for name, term in terms.items()}
            terminated, truncated = terminated & going, truncated & going
            self._ended = terminated | truncated
        observations, infos = self._report(terms, np.ones(self.num_envs, bool))
        return observations, self._given(rewards), self._given(terminated), self._given(truncated), infos

    def render(self) -> Any:
        return tuple(self._renderer.render())

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def actions_from(self, values: Tensor) -> Any:
        """The batch's (N, A, size) actions, as `step` takes them."""
        return self._given(values.reshape(self.num_envs, *self._actions.shape))

    def _given(self, values: Tensor | np.ndarray) -> Any:
        """A copy that the caller may change. A clone, unlike a tensor made in inference mode, suits autograd."""
        if isinstance(values, Tensor):
            return values.clone() if self.tensors else values.cpu().numpy()
        return torch.tensor(values, device=self.batch.simulator.device) if self.tensors else values.copy()

    def _report(self, terms: dict[str, Tensor], moved: np.ndarray) -> tuple[Any, dict[str, Any]]:
        self._renderer.update_window()
        batch = self.batch
        infos = {"expert_action": self.actions_from(batch.expert_actions)}
        infos |= {name: self._given(values) for name, values in (batch.labels() | terms).items()}
        return self._given(batch.observations.flatten(1)), infos | {
            f"_{n}": self._given(moved) for n in infos
        }
