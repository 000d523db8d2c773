"""The arena as a Gymnasium vector env."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sportsim.environments.adapters.team import Team
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.recorder import batch_recorders
from sportsim.errors import SportsimError


class SportsVectorEnv(VectorEnv):
    """Make one with `gymnasium.make_vec`. A scene that ends restarts at the next step, which ignores its action.

    With `tensors`, it takes and gives torch tensors on the arena's device.
    """

    def __init__(self, arena: BatchedEnv, render_mode: str | None = None, tensors: bool = False) -> None:
        self.arena, self.num_envs, self.render_mode, self.tensors = arena, arena.count, render_mode, tensors
        self._team, self._recorders = Team(arena), batch_recorders(arena, render_mode)
        self.metadata = self._team.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space = self._team.observation_space
        self.single_action_space = self._team.actions.space()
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
        self.arena.reset(seeds, options, wanted)
        begun = np.ones(count, bool) if wanted is None else wanted
        self._ended &= ~begun
        return self._report({}, begun)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        outcome = self.arena.step(self._checked(actions))
        (rewards, terms), going = self._team.shared(outcome), ~self._ended
        if self._ended.any():
            self.arena.restart(self._ended)
            counts = torch.from_numpy(going).to(rewards.device, non_blocking=True)
            rewards, terms = rewards * counts, {name: term * counts for name, term in terms.items()}
        terminated, truncated = outcome.terminated & going, outcome.truncated & going
        self._ended = terminated | truncated
        observations, infos = self._report(terms, np.ones(self.num_envs, bool))
        return observations, self._given(rewards), self._given(terminated), self._given(truncated), infos

    def render(self) -> Any:
        if not self._recorders:
            raise SportsimError("to render, make the env with render_mode='human' or 'rgb_array'")
        return tuple(recorder.render() for recorder in self._recorders)

    def close_extras(self, **kwargs: Any) -> None:
        for recorder in self._recorders:
            recorder.close()

    def _checked(self, actions: Any) -> torch.Tensor:
        team, batch = self._team, (self.num_envs,)
        if not isinstance(actions, torch.Tensor):
            return team.actions.tensor(team.actions.checked(team.name, actions, batch))
        return team.actions.checked_on_device(team.name, actions, batch)

    def _given(self, values: torch.Tensor | np.ndarray) -> Any:
        if isinstance(values, torch.Tensor):
            return values.clone() if self.tensors else values.cpu().numpy()  # a clone is fit for autograd
        return (
            torch.from_numpy(values).to(self.arena.simulator.device, non_blocking=True)
            if self.tensors
            else values
        )

    def _report(self, terms: dict[str, torch.Tensor], moved: np.ndarray) -> tuple[Any, dict[str, Any]]:
        for recorder in self._recorders:
            if moved[recorder.number]:
                recorder.follow()
        found: dict[str, Any] = {
            "expert_action": self._team.expert_actions(),
            "play": self.arena.episodes["play"].copy(),
            **terms,
        }
        infos = {name: self._given(values) for name, values in found.items()}
        return self._given(self._team.observe()), infos | {
            f"_{name}": self._given(moved.copy()) for name in found
        }
