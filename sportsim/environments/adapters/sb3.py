"""The batched env as a Stable-Baselines3 VecEnv."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn
from torch import Tensor

from sportsim.environments.adapters.spaces import ActionFormat, observation_space
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.episode import Renderer, metadata
from sportsim.errors import SportsimError


class SportsVecEnv(VecEnv):
    """Make one with `sportsim.sb3_env`. Each controlled agent of each scene is one of SB3's envs, scene by scene."""

    def __init__(self, batch: BatchedEnv, render_mode: str | None = None) -> None:
        self.batch, self.render_mode, self._agents = batch, render_mode, len(batch.controlled)
        self._actions, self._renderer = ActionFormat(batch), Renderer(batch, render_mode)
        self._whose = "/".join(batch.sport.agents[agent] for agent in batch.controlled)
        super().__init__(
            batch.count * self._agents, observation_space(batch.observation_size), self._actions.space()
        )
        self.metadata = metadata(batch)

    def reset(self) -> np.ndarray:
        """Scene i gets `seed + i`, as in Gymnasium's vector env."""
        batch, options = self.batch, self._options[:: self._agents]
        chosen: dict[str, Any] = {
            name: [each.get(name) for each in options] for name in ("play", "start") if name in options[0]
        }
        batch.reset(self._seeds[: batch.count], chosen)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._infos({})
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._next = self._actions.checked_batch(self._whose, actions, self.num_envs)

    def step_wait(self) -> VecEnvStepReturn:
        outcome = self.batch.step(self._next)
        infos = self._infos(outcome.terms)
        ended = outcome.terminated | outcome.truncated
        dones, observations = ended.repeat(self._agents), self._observe()
        if ended.any():
            self.batch.restart(ended)
            last, observations, envs = observations, self._observe(), np.flatnonzero(dones)
            for env, info in zip(envs, self._infos({}, envs), strict=True):
                infos[env]["terminal_observation"] = last[env]
                infos[env]["TimeLimit.truncated"] = bool(outcome.truncated[env // self._agents])
                self.reset_infos[env] = info
        return observations, outcome.rewards.cpu().numpy().flatten(), dones, infos

    def get_images(self) -> list[np.ndarray | None]:
        """A picture of each scene."""
        return self._renderer.render()

    def close(self) -> None:
        self._renderer.close()

    def actions_from(self, values: Tensor) -> np.ndarray:
        """The batch's (N, A, size) actions, as `step` takes them."""
        return values.cpu().numpy().reshape(-1, *self._actions.shape)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._owner(attr_name), attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(list(self._get_indices(indices))) != self.num_envs:
            raise SportsimError("the scenes of one batch share their settings, so set them for all")
        setattr(self._owner(attr_name), attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "render":
            raise SportsimError(f"the batch has no separate envs on which to call {method_name}")
        return self.get_images()

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _owner(self, attribute: str) -> Any:
        return self.batch if attribute == "max_cycles" else self

    def _observe(self) -> np.ndarray:
        self._renderer.update_window()
        return self.batch.observations.flatten(0, 1).cpu().numpy()

    def _infos(
        self, terms: dict[str, Tensor], envs: np.ndarray | slice = slice(None)
    ) -> list[dict[str, Any]]:
        columns = {name: v.repeat(self._agents)[envs].tolist() for name, v in self.batch.labels().items()}
        columns |= {name: term.flatten().tolist() for name, term in terms.items()}
        if not self.batch.steered:
            columns["expert_action"] = list(self.actions_from(self.batch.expert_actions)[envs])
        return [dict(zip(columns, values, strict=False)) for values in zip(*columns.values(), strict=True)]
