"""A scenario played in N scenes that restart one by one. Every env is a view of this."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sportsim.environments.controls import Controls
from sportsim.environments.pool import Pool
from sportsim.environments.scenario import Scenario
from sportsim.environments.starts import Starts
from sportsim.errors import SportsimError
from sportsim.games.basketball import rules as possession
from sportsim.games.moves import Move
from sportsim.games.rewards import Term, weighted_terms
from sportsim.sim.compiling import Compiled, packed
from sportsim.sim.observations import Observer
from sportsim.sim.policy import Policy
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import SimState, combined
from sportsim.sim.steering import Steering, steer_size

type View = tuple[SimState, Tensor, Tensor]  # with their observations and expert actions
_WORK_TO_COMPILE = 50_000  # in steps of one scene with no policy: about as long as compiling takes


@dataclass(frozen=True)
class Outcome:
    """What one step brought A controlled agents."""

    rewards: Tensor  # (N, A)
    terms: dict[
        str, Tensor
    ]  # (N, A) each part of the reward, and under rules whether there was a shot or turnover
    terminated: np.ndarray  # (N,)
    truncated: np.ndarray  # (N,)


class BatchedEnv:
    """With `steered`, that policy drives the controlled agents, and actions are the steers that it is given.

    Compiled steps round differently. So unless `compile` decides, they start a fixed amount of work after the
    last seed was given, and one seed still repeats everything.
    """

    observations: Tensor  # (N, A, observation_size), or (N, state_size) for a `team`
    expert_actions: Tensor  # (N, A, controls.size), which lead to the replay's next frame

    def __init__(
        self,
        scenario: Scenario,
        simulator: Simulator,
        starts: Starts,
        rewards: Mapping[str | Term, float],
        count: int = 1,
        judge: Policy | None = None,
        steered: Policy | None = None,
        compile: bool | None = None,
    ) -> None:
        if not isinstance(count, int | np.integer) or count < 1:
            raise SportsimError(f"num_envs must be a whole number from 1 up, not {count!r}")
        self.name, self.simulator, self.starts, self.count = scenario.name, simulator, starts, int(count)
        self.sport, self.max_cycles, self.rewards = simulator.sport, scenario.max_cycles, dict(rewards)
        self.controlled = self.sport.select(scenario.controlled)
        self.rules = possession.Possession(simulator) if scenario.rules else None
        self.observer = Observer(self.sport, simulator.hz, self.controlled).to(simulator.device)
        choices, features = (possession.CHOICES, possession.FEATURES) if self.rules else (0, 0)
        self.controls = Controls(simulator, self.controlled, scenario.actions == "grid", choices)
        self.observation_size = self.observer.size + features
        self.state_size = self.observer.state_size + features * len(self.controlled)
        self.steered = steered and simulator.policies[simulator.cast.policies.index(steered)]
        self.action_size = steer_size(steered) if steered else self.controls.size
        self._judge = simulator.cast.policies.index(judge) if judge else None
        self._index = torch.tensor(self.controlled, device=simulator.device)
        self._pool = Pool(simulator, starts, self.rules, self.count, self.controlled)
        self.episodes = self._pool.episodes.copy()  # each scene's play, start, key and most steps
        self.steps_taken = np.zeros(self.count, np.int64)
        self._scenes: SimState | None = None
        self.team = False  # whether the controlled agents are observed as one
        work = 10 * (1 + count / 100) if simulator.policies else 1  # with no policy, only overhead is saved
        self._patience = {None: _WORK_TO_COMPILE // work, True: 0, False: math.inf}[compile]
        self._steps_since_seed, self._own_rewards_only = 0, all(isinstance(term, str) for term in rewards)
        self._compiled = Compiled(self.advance, simulator.device), Compiled(self.renew, simulator.device)

    @property
    def max_cycles(self) -> int:
        """The most steps after the burn-in. A change counts from the next reset of every scene."""
        return self._max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        if not isinstance(steps, int | np.integer) or steps < 1:
            raise SportsimError(f"max_cycles must be a whole number from 1 up, not {steps!r}")
        if any(path.shape[1] < steps for *_, path in self.simulator.cast.paths):
            raise SportsimError(
                f"a driver's path is too short for {steps} steps; make the env with a longer one"
            )
        self._max_cycles = int(steps)

    @property
    def scenes(self) -> SimState:
        if self._scenes is None:
            raise SportsimError("call reset() first")
        return self._scenes

    def reset(
        self, seeds: Sequence[int | None], options: Mapping[str, Any], wanted: np.ndarray | None = None
    ) -> None:
        """Start the wanted scenes, or all, again. The option "play" picks their play, and "start" its frame."""
        if "start" in options and "play" not in options:
            raise SportsimError("the option 'start' needs the option 'play'")
        chosen = None
        if "play" in options:
            chosen = self.starts.checked(options["play"], options.get("start", 0), self.count)
        if wanted is None or self._scenes is None:
            wanted = np.ones(self.count, bool)
            self._pool.set_steps(self.max_cycles)
        self._pool.seed([seed if wanted[scene] else None for scene, seed in enumerate(seeds)])
        self._steps_since_seed *= all(seed is None for seed in seeds)
        self.restart(wanted, chosen)

    def restart(self, wanted: np.ndarray, chosen: tuple[np.ndarray, np.ndarray] | None = None) -> None:
        """Give the (N,) wanted scenes their next episodes."""
        fresh = self._pool.take(wanted, chosen)
        if wanted.all():
            self._scenes, self.observations, self.expert_actions = self._viewed(fresh)
        else:
            renew = self._compiled[1] if self._steps_since_seed > self._patience else self.renew
            mask = torch.from_numpy(wanted).to(self.simulator.device, non_blocking=True)
            self._scenes, self.observations, self.expert_actions = renew(self.scenes, fresh, mask)
        self.episodes[wanted], self.steps_taken[wanted] = self._pool.episodes[wanted], 0

    def step(self, actions: Tensor) -> Outcome:
        """`actions` are (N, A, action_size). A scene that has ended must restart before its next step counts."""
        if self._steps_since_seed < self._patience:
            with torch.inference_mode(
                self._own_rewards_only
            ):  # quicker, but a user's reward may keep tensors
                view, rewards, terms = self.advance(self.scenes, actions)
        else:
            scenes = self.scenes if self._steps_since_seed > self._patience else packed(self.scenes)
            view, rewards, terms = self._compiled[0](scenes, actions.contiguous())
        self._scenes, self.observations, self.expert_actions = view
        self._steps_since_seed += 1
        self.steps_taken += 1
        truncated = self.steps_taken >= self.episodes["steps"]
        if not self.rules:
            return Outcome(rewards, terms, np.zeros(self.count, bool), truncated)
        terminated = self._scenes.game["over"].cpu().numpy()  # the one thing that the host cannot foresee
        return Outcome(rewards, terms, terminated, truncated & ~terminated)

    @torch.no_grad()
    def advance(self, scenes: SimState, actions: Tensor) -> tuple[View, Tensor, dict[str, Tensor]]:
        """The step itself, a pure function: the next view, the rewards and their terms."""
        if self.steered:
            agents = self._spread(torch.ones_like(actions[:1, :, :1], dtype=torch.bool))[0]
            after = self.simulator.step(
                scenes, steering=Steering(self.steered, agents, self._spread(actions))
            )
        else:
            velocities, choices = self.controls.read(actions)
            if self.rules and choices is not None:
                after = self.rules.step(scenes, self._spread(velocities), choices)
            else:
                after = self.simulator.step(scenes, self._spread(velocities))
        parts = weighted_terms(Move(self.simulator, scenes, after, self._judge), self.rewards)
        terms = {f"reward_{name}": self._picked(part) for name, part in parts.items()}
        rewards = reduce(torch.add, terms.values()) if terms else self._picked(after.positions[..., 0]) * 0
        if self.rules:
            terms |= {name: after.game[name][:, None].expand_as(rewards) for name in ("shot", "turnover")}
        return self._viewed(after), rewards, terms

    def renew(self, scenes: SimState, fresh: SimState, wanted: Tensor) -> View:
        """The restart itself, a pure function: the (N,) wanted scenes are taken from `fresh`."""

        def chosen(new: Tensor, old: Tensor) -> Tensor:
            return torch.where(wanted.view(-1, *[1] * (new.ndim - 1)), new, old)

        return self._viewed(combined(chosen, fresh, scenes))

    def state(self, scenes: SimState) -> Tensor:
        """(N, state_size) the whole scene, centred on nobody."""
        seen = self.observer.state(scenes.positions, scenes.present, scenes.recent)
        return torch.cat([seen, self.rules.features(scenes.game).flatten(1)], -1) if self.rules else seen

    def _viewed(self, scenes: SimState) -> View:
        experts = self.controls.write(self._picked(self.simulator.expert_actions(scenes)))
        if self.team:
            return scenes, self.state(scenes), experts
        seen = self.observer.forward(scenes.positions, scenes.present, scenes.recent)
        return (
            scenes,
            torch.cat([seen, self.rules.features(scenes.game)], -1) if self.rules else seen,
            experts,
        )

    def _picked(self, values: Tensor) -> Tensor:
        return values if len(self.controlled) == values.shape[1] else values.index_select(1, self._index)

    def _spread(self, values: Tensor) -> Tensor:
        """(N, A, F) to (N, K, F)."""
        agents = 1 + 2 * self.sport.team_size
        if values.shape[1] == agents:
            return values
        return values.new_zeros(len(values), agents, values.shape[2]).index_copy_(1, self._index, values)
