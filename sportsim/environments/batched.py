"""A scenario played in N scenes that restart one by one. Every env is a view of this."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sportsim.environments.controls import Controls
from sportsim.environments.pool import EpisodePool
from sportsim.environments.scenario import Scenario
from sportsim.errors import SportsimError
from sportsim.games.rewards import Term, weighted_terms
from sportsim.sim.ball import BallState
from sportsim.sim.compiling import Compiled, packed
from sportsim.sim.moves import Move
from sportsim.sim.observations import GameObserver, Observer
from sportsim.sim.policy import Policy
from sportsim.sim.simulator import Simulator
from sportsim.sim.starts import Starts
from sportsim.sim.state import IN_PLAY, SHOT, GameState, SimState, map_scenes, where_scenes
from sportsim.sim.steering import Steering, steer_size

type View = tuple[SimState, Tensor, Tensor]  # a state, with its observations and expert actions
_WORK_TO_COMPILE = 50_000  # in steps of one scene with no policy: about as long as compiling takes


class Outcome(NamedTuple):
    """What one step brought A controlled agents."""

    rewards: Tensor  # (N, A)
    terms: dict[str, Tensor]  # (N, A) each part of the reward and, under rules, "shot" and "turnover"
    terminated: np.ndarray  # (N,)
    truncated: np.ndarray  # (N,)


class Snapshot(NamedTuple):
    """What is remembered of one step."""

    actions: Tensor
    positions: Tensor
    present: Tensor
    ball: BallState | None
    game: GameState | None


class BatchedEnv:
    """With `steered`, that policy drives the controlled agents, and the actions steer it.

    With `joint`, several controlled agents share one observation of the whole scene.

    Compiled steps round differently. So unless `compile` decides, they start a fixed amount of work after the
    last seed was given, and one seed still repeats everything.
    """

    observations: Tensor  # (N, A, observation_size), or (N, state_size) if `joint`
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
        joint: bool = False,
        compile: bool | None = None,
    ) -> None:
        if not isinstance(count, int | np.integer) or count < 1:
            raise SportsimError(f"num_envs must be a whole number from 1 up, not {count!r}")
        self.name, self.simulator, self.starts, self.count = scenario.name, simulator, starts, int(count)
        self.sport, self.max_cycles, self.rewards = simulator.sport, scenario.max_cycles, dict(rewards)
        self.controlled, device = self.sport.select(scenario.controlled), simulator.device
        self.joint = joint and len(self.controlled) > 1
        self.controls = Controls(simulator, self.controlled, scenario.actions == "grid")
        self._observer = Observer(self.sport, simulator.hz, self.controlled).to(device)
        self._game_observer = simulator.rules and GameObserver(simulator.rules.clock, self.controlled, device)
        self.observation_size, self.state_size = self._observer.size, self._observer.state_size
        if self._game_observer:
            self.observation_size += self._game_observer.size
            self.state_size += self._game_observer.state_size
        policies = simulator.driver_map.policies
        self.steered = steered and simulator.drivers[policies.index(steered)].policy
        self.action_size = steer_size(steered) if steered else self.controls.size
        self._judge = policies.index(judge) if judge else None
        self._pool = EpisodePool(simulator, starts, self.count, self.controlled)
        self.steps_taken, self.restarts = np.zeros(self.count, np.int64), np.zeros(self.count, np.int64)
        self.history: deque[Snapshot] = deque()  # a scene's episode is in its last `steps_taken` entries
        self._state: SimState | None = None
        self._episodes: np.ndarray | None = None

        work = 10 * (1 + count / 100) if policies else 1  # with no policy, only overhead is saved
        self._patience = {None: _WORK_TO_COMPILE // work, True: 0, False: math.inf}[compile]
        self._steps_since_seed = 0
        self._compiled = Compiled(self.advance, device), Compiled(self.renew, device)
        # Inference mode is quicker, but a user's reward function may want to keep tensors.
        self._inference = all(isinstance(term, str) for term in rewards)

    @property
    def max_cycles(self) -> int:
        """The most steps after the burn-in. A change counts from the next reset of every scene."""
        return self._max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        if not isinstance(steps, int | np.integer) or steps < 1:
            raise SportsimError(f"max_cycles must be a whole number from 1 up, not {steps!r}")
        if any(path.shape[1] < steps for *_, path in self.simulator.driver_map.paths):
            raise SportsimError(f"a driver's path is too short for {steps} steps; give the env a longer one")
        self._max_cycles = int(steps)

    @property
    def state(self) -> SimState:
        if self._state is None:
            raise SportsimError("call reset() first")
        return self._state

    @property
    def episodes(self) -> np.ndarray:
        """(N,) the play, first frame, key and most steps of each scene's episode."""
        if self._episodes is None:
            raise SportsimError("call reset() first")
        return self._episodes

    def reset(
        self, seeds: Sequence[int | None], options: Mapping[str, Any], wanted: np.ndarray | None = None
    ) -> None:
        """Start the wanted scenes, or all, again. The option "play" picks their play, and "start" its frame."""
        if "start" in options and "play" not in options:
            raise SportsimError("the option 'start' needs the option 'play'")
        chosen = None
        if "play" in options:
            chosen = self.starts.checked(options["play"], options.get("start", 0), self.count)
        if wanted is None or self._state is None:
            wanted, self.history = np.ones(self.count, bool), deque(maxlen=self.max_cycles)
            self._pool.set_steps(self.max_cycles)
        self._pool.seed([seed if wanted[scene] else None for scene, seed in enumerate(seeds)])
        self._steps_since_seed *= all(seed is None for seed in seeds)
        self.restart(wanted, chosen)

    def restart(self, wanted: np.ndarray, chosen: tuple[np.ndarray, np.ndarray] | None = None) -> None:
        """Give the (N,) wanted scenes their next episodes."""
        slots = self._pool.take(wanted, chosen)
        if wanted.all():
            view = self._view(map_scenes(lambda values: values.index_select(0, slots), self._pool.prepared))
        else:
            renew = self._compiled[1] if self._steps_since_seed > self._patience else self.renew
            view = renew(self.state, self._pool.prepared, slots, torch.from_numpy(wanted).to(slots.device))
        self._state, self.observations, self.expert_actions = view
        self._episodes, self.steps_taken[wanted] = self._pool.episodes, 0
        self.restarts += wanted

    def replay(self, scenes: np.ndarray, frames: int) -> np.ndarray:
        """(len(scenes), frames, K, 2) the real play that those scenes' episodes began from."""
        episodes = self.episodes[scenes]
        return self.starts.read(episodes["play"], episodes["start"], frames)

    def step(self, actions: Tensor) -> Outcome:
        """`actions` are (N, A, action_size). A scene that has ended must restart before its next step counts."""
        if self._steps_since_seed < self._patience:
            with torch.inference_mode(self._inference):
                view, rewards, terms = self.advance(self.state, actions)
        else:
            state = self.state if self._steps_since_seed > self._patience else packed(self.state)
            view, rewards, terms = self._compiled[0](state, actions.contiguous())
        state, self.observations, self.expert_actions = view
        self._state = state
        self.history.append(Snapshot(actions, state.positions, state.present, state.ball, state.game))
        self._steps_since_seed += 1
        self.steps_taken += 1
        truncated = self.steps_taken >= self.episodes["steps"]
        if not state.game:
            return Outcome(rewards, terms, np.zeros(self.count, bool), truncated)
        terminated = state.game.ending.cpu().numpy() != IN_PLAY
        return Outcome(rewards, terms, terminated, truncated & ~terminated)

    def advance(self, state: SimState, actions: Tensor) -> tuple[View, Tensor, dict[str, Tensor]]:
        """The step itself, as a pure function: the next view, the rewards and their terms."""
        simulator, controls = self.simulator, self.controls
        if self.steered:
            agents = controls.spread(torch.ones_like(actions[:1, :, :1], dtype=torch.bool))[0]
            after = simulator.step(state, steering=Steering(self.steered, agents, controls.spread(actions)))
        else:
            after = simulator.step(state, controls.read(actions, state))
        judge = None if self._judge is None else (simulator.drivers[self._judge], state.memories[self._judge])
        with torch.no_grad():
            parts = weighted_terms(Move(self.sport, simulator.hz, state, after, judge), self.rewards)
        terms = {f"reward_{name}": controls.pick(part) for name, part in parts.items()}
        rewards = reduce(torch.add, terms.values()) if terms else controls.pick(after.positions[..., 0]) * 0
        if after.game:
            ending = after.game.ending[:, None].expand_as(rewards)
            terms |= {"shot": ending == SHOT, "turnover": ending > SHOT}
        return self._view(after), rewards, terms

    def renew(self, state: SimState, prepared: SimState, slots: Tensor, wanted: Tensor) -> View:
        """The restart itself, as a pure function: the (N,) wanted scenes are taken from their prepared slots."""
        fresh = map_scenes(lambda values: values.index_select(0, slots), prepared)
        return self._view(where_scenes(wanted, fresh, state))

    def whole_scene(self, state: SimState) -> Tensor:
        """(N, state_size) an observation that is centred on nobody."""
        seen = self._observer.state(state.positions, state.present, state.recent)
        return torch.cat([seen, self._game_observer.state(state)], -1) if self._game_observer else seen

    def _view(self, state: SimState) -> View:
        experts = self.controls.write(self.simulator.expert_action(state), state)
        if self.joint:
            return state, self.whole_scene(state), experts
        seen = self._observer.forward(state.positions, state.present, state.recent)
        return (
            state,
            torch.cat([seen, self._game_observer(state)], -1) if self._game_observer else seen,
            experts,
        )
