"""The arena as a Stable-Baselines3 VecEnv."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from sportsim.environments.adapters.actions import Actions, observation_space
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.recorder import batch_recorders, metadata
from sportsim.errors import SportsimError


class SportsVecEnv(VecEnv):
    """Make one with `sportsim.sb3_env`. Each controlled agent of each scene is one of SB3's envs, scene by scene."""

    def __init__(self, arena: BatchedEnv, render_mode: str | None = None) -> None:
        self.arena, self.render_mode, self._agents = arena, render_mode, len(arena.controlled)
        self._actions, self._recorders = Actions(arena), batch_recorders(arena, render_mode)
        self._whose = "/".join(arena.sport.agents[agent] for agent in arena.controlled)
        super().__init__(
            arena.count * self._agents, observation_space(arena.observation_size), self._actions.space()
        )
        self.metadata = metadata(arena)

    def reset(self) -> np.ndarray:
        """Scene i gets `seed + i`, as in Gymnasium's vector env."""
        arena, options = self.arena, self._options[:: self._agents]
        chosen: dict[str, Any] = {
            name: [each.get(name) for each in options] for name in ("play", "start") if name in options[0]
        }
        arena.reset(self._seeds[: arena.count], chosen)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._infos({})
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._next = self._actions.tensor(self._actions.checked(self._whose, actions, (self.num_envs,)))

    def step_wait(self) -> VecEnvStepReturn:
        outcome = self.arena.step(self._next)
        infos = self._infos({name: term.flatten().tolist() for name, term in outcome.terms.items()})
        ended = outcome.terminated | outcome.truncated
        dones, observations = ended.repeat(self._agents), self._observe()
        if ended.any():
            self.arena.restart(ended)
            last, observations, begun = observations, self._observe(ended), self._infos({})
            for env in np.flatnonzero(dones):
                infos[env]["terminal_observation"] = last[env]
                infos[env]["TimeLimit.truncated"] = bool(outcome.truncated[env // self._agents])
                self.reset_infos[env] = begun[env]
        return observations, outcome.rewards.cpu().numpy().flatten(), dones, infos

    def get_images(self) -> list[np.ndarray | None]:
        """A picture of each scene."""
        return [recorder.render() for recorder in self._recorders]

    def close(self) -> None:
        for recorder in self._recorders:
            recorder.close()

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
        return self.arena if attribute == "max_cycles" else self

    def _observe(self, moved: np.ndarray | None = None) -> np.ndarray:
        for recorder in self._recorders:
            if moved is None or moved[recorder.number]:
                recorder.follow()
        return self.arena.observations.flatten(0, 1).cpu().numpy()

    def _infos(self, terms: dict[str, list]) -> list[dict[str, Any]]:
        arena = self.arena
        columns = {"play": arena.episodes["play"].repeat(self._agents).tolist(), **terms}
        if not arena.steered:
            experts = arena.expert_actions.cpu().numpy()
            columns["expert_action"] = list(experts.reshape(-1, *self._actions.shape))
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
