"""A policy that acts in an env from outside, through `step`, as a user's own agent would."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sportsim.environments.batched import BatchedEnv
from sportsim.errors import SportsimError
from sportsim.models.loading import resolve_drivers
from sportsim.sim.actions import Action
from sportsim.sim.noise import mixed
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sim.state import map_scenes, where_scenes
from sportsim.sports import OFFENSE


class Actor:
    """Gives a policy's actions for an env's controlled agents: `env.step(actor.act())`.

    It works on every form of env, follows its steps and resets, and sees only frames that have happened. Under
    rules it passes and shoots. If its policy makes no such choices, the ball's driver makes them.

    Args:
        policy: A policy, a zoo name or a folder.
        env: An env made by sportsim, wrapped or not.
        seed: Varies the policy's random draws, which also follow from the env's seed.
    """

    def __init__(self, policy: Policy | str | Path, env: Any, seed: int = 0) -> None:
        self.env = env.unwrapped
        if not isinstance(getattr(self.env, "batch", None), BatchedEnv):
            raise SportsimError(f"an Actor needs an env made by sportsim, not a {type(self.env).__name__}")
        self._batch: BatchedEnv = self.env.batch
        batch, simulator = self._batch, self._batch.simulator
        loaded = resolve_drivers([{"all": policy}], batch.sport.name)[0]["all"]
        if not isinstance(loaded, Policy):
            raise SportsimError(f"an Actor needs a policy, not {policy!r}; infos have the replay's actions")
        loaded.check_fit(batch.sport, simulator.hz, batch.starts.burn_in, batch.controlled)
        # The first driver moves the agents, and the last one makes their choices.
        self._chooses = bool(simulator.rules) and OFFENSE in batch.sport.types[batch.controlled]
        self._drivers, self._salt = [simulator.driver_for(loaded)], seed and mixed(seed)
        if self._chooses and not loaded.makes_choices:
            if batch.chooser is None:
                raise SportsimError(f"{loaded.name} cannot pass or shoot; give `ball` a driver that can")
            self._drivers.append(simulator.driver_for(batch.chooser))
        self.policy = self._drivers[0].policy
        ones = torch.ones(batch.count, len(batch.controlled), 1, dtype=torch.bool, device=simulator.device)
        self._driven = batch.controls.spread(ones)[..., 0]
        self._memories: list[State] = []
        self._seen = np.zeros(batch.count, np.int64)  # steps of each scene's episode that the memory has seen
        self._restarts = np.full(batch.count, -1)  # the env's count of them when the memory was burned in
        self._acted = np.zeros(batch.count, bool)  # whether `_actions` are for the step after those seen
        self._actions: Tensor

    @torch.no_grad()
    def act(self) -> Any:
        """The actions, in the form that the env's `step` takes. Asking again before a step gives the same."""
        batch, state = self._batch, self._batch.state
        batch.sync()
        keys = state.keys + self._salt
        self._begin_new_episodes(keys)
        self._catch_up(keys)
        if not self._acted.all():
            noises = [driver.noise(keys, state.t + 1, self._driven.shape[1]) for driver in self._drivers]
            choice = (
                self._drivers[-1].choose(state, self._memories[-1], noises[-1]) if self._chooses else None
            )
            move, memory = self._drivers[0].propose(state, self._memories[0], noises[0])
            actions = batch.controls.write(Action(move, choice), state)
            if self._acted.any():
                old = self._memories[0], self._actions
                memory, actions = where_scenes(self._tensor(self._acted), old, (memory, actions))
            self._memories[0], self._actions, self._acted[:] = memory, actions, True
        return self.env.actions_from(self._actions.clone())

    def _begin_new_episodes(self, keys: Tensor) -> None:
        batch = self._batch
        new = np.flatnonzero(batch.restarts != self._restarts)
        if not len(new):
            return
        index, given = self._tensor(new), Clip.of(batch.replay(new, batch.starts.burn_in), keys.device)
        memories = [
            driver.burn_in(given, self._driven[index] & (driver is self._drivers[0]), keys[index])
            for driver in self._drivers
        ]
        if len(new) < batch.count:
            memories = map_scenes(lambda old, part: old.index_copy(0, index, part), self._memories, memories)
        self._memories, self._restarts = memories, batch.restarts.copy()
        self._seen[new], self._acted[new] = 0, False

    def _catch_up(self, keys: Tensor) -> None:
        """Show the policies every frame that they have not seen, also those of steps for which nobody asked."""
        behind = self._batch.steps_taken - self._seen
        for lag in range(behind.max(), 0, -1):
            step, due, own = self._batch.history[-lag], behind >= lag, None
            if (due & self._acted).any():
                # A move is the policy's own if the caller passed its action on, even if a limit then shortened it.
                taken = torch.isclose(step.actions, self._actions).all(-1, keepdim=True)
                own = self._batch.controls.spread(taken)[..., 0] & self._tensor(self._acted)[:, None]
            self._seen += due
            t, memories = self._tensor(self._seen), []
            for driver, memory, moved in zip(self._drivers, self._memories, (own, None), strict=False):
                memories.append(driver.see(memory, Frame(step.positions, step.present, moved), keys, t))
            self._memories = (
                memories if due.all() else where_scenes(self._tensor(due), memories, self._memories)
            )
            self._acted &= ~due

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, device=self._driven.device)
