"""A scenario played in N scenes that restart one by one. Every env is a view of this."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sportsim.environments.draws import EpisodeDraws
from sportsim.environments.pool import EpisodePool
from sportsim.environments.pure import PureEnv
from sportsim.environments.scenario import Scenario
from sportsim.errors import SportsimError
from sportsim.games.rewards import Term
from sportsim.sim.ball import BallState
from sportsim.sim.compiling import Compiled, packed
from sportsim.sim.policy import Policy
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import IN_PLAY, GameState, SimState, map_scenes

_POOL_DEPTH = 4  # episodes that are ready for each scene, when the device restarts them
_WORK_TO_COMPILE = 50_000  # in steps of one scene with no policy: about as long as compiling takes


class StepResult(NamedTuple):
    """What one step brought A controlled agents."""

    rewards: Tensor  # (N, A)
    terms: dict[str, Tensor]  # (N, A) each part of the reward and, under rules, "shot" and "turnover"
    terminated: Any  # (N,) an array, or a tensor from `step_on_device`
    truncated: Any


class Snapshot(NamedTuple):
    """What is remembered of one step."""

    actions: Tensor
    positions: Tensor
    present: Tensor
    ball: BallState | None
    game: GameState | None


class BatchedEnv(PureEnv):
    """A `PureEnv` with its state, its pool of episodes, and the count of each scene's steps.

    `on_device` asks for a pool that is deep enough for `step_on_device`, which only rules need. `chooser` is the
    ball's driver under rules, on which an `Actor` may fall back. The other `options` are those of `PureEnv`.

    Compiled steps round differently. So unless `compile` decides, they start a fixed amount of work after the
    last seed was given, and one seed still repeats everything.
    """

    observations: Tensor  # (N, A, observation_size), or (N, state_size) if `joint`
    expert_actions: Tensor  # (N, A, controls.size), which lead to the replay's next frame

    def __init__(
        self,
        scenario: Scenario,
        simulator: Simulator,
        draws: EpisodeDraws,
        rewards: Mapping[str | Term, float],
        count: int = 1,
        *,
        on_device: bool = False,
        compile: bool | None = None,
        chooser: Policy | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(count, int | np.integer) or count < 1:
            raise SportsimError(f"num_envs must be a whole number from 1 up, not {count!r}")
        super().__init__(simulator, draws.controlled, rewards, grid=scenario.actions == "grid", **options)
        self.name, self.max_cycles, self.count = scenario.name, scenario.max_cycles, int(count)
        self.draws, self.starts, self.chooser = draws, draws.starts, chooser
        self.restarts_on_device = on_device and bool(simulator.rules)
        self._pool = EpisodePool(simulator, draws, self.count, _POOL_DEPTH if self.restarts_on_device else 1)
        self.steps_taken, self.restarts = np.zeros(self.count, np.int64), np.zeros(self.count, np.int64)
        self.history: deque[Snapshot] = deque()  # a scene's episode is in its last `steps_taken` entries
        self._state: SimState | None = None
        self._episodes: np.ndarray | None = None

        work = 10 * (1 + count / 100) if simulator.drivers else 1  # with no policy, only overhead is saved
        self._patience = {None: _WORK_TO_COMPILE // work, True: 0, False: math.inf}[compile]
        self._steps_since_seed = self._steps_in_stock = 0
        self._synced = True
        pure: list[Callable] = [self.advance, self.renew, self.advance_or_renew]
        self._compiled = {function.__name__: Compiled(function, simulator.device) for function in pure}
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
        """(N,) the play, first frame, most steps and drawn player of each scene's episode."""
        if self._episodes is None:
            raise SportsimError("call reset() first")
        self.sync()
        return self._episodes

    def reset(
        self, seeds: Sequence[int | None], options: Mapping[str, Any], wanted: np.ndarray | None = None
    ) -> None:
        """Start the wanted scenes, or all, again. The option "play" picks their play, and "start" its frame."""
        self.sync()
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
            view = self.view(map_scenes(lambda values: values.index_select(0, slots), self._pool.prepared))
        else:
            renew = self._compiled["renew"] if self._steps_since_seed > self._patience else self.renew
            view = renew(self.state, self._pool.prepared, slots, torch.from_numpy(wanted).to(slots.device))
        self._state, self.observations, self.expert_actions = view
        self._episodes, self.steps_taken[wanted] = self._pool.episodes, 0
        self.restarts += wanted
        self._steps_in_stock = 0

    def replay(self, scenes: np.ndarray, frames: int) -> np.ndarray:
        """(len(scenes), frames, K, 2) the real play that those scenes' episodes began from."""
        episodes = self.episodes[scenes]
        real = self.starts.read(episodes["play"], episodes["start"], frames)
        return self.draws.arranged(real, episodes["player"])

    def opening(self, scene: int) -> SimState:
        """The state in which a scene's episode began, as a batch of one."""
        self.sync()
        return self._pool.opening(scene)

    def labels(self) -> dict[str, Any]:
        """(N,) for the infos: each scene's play and, if a role is controlled, the index of the real player in it."""
        known = self.state.tags if self.restarts_on_device else self.episodes
        return {name: known[name] for name in ("play", "player")[: 1 + bool(self.draws.role)]}

    def step(self, actions: Tensor) -> StepResult:
        """`actions` are (N, A, action_size). A scene that has ended must restart before its next step counts."""
        rewards, terms = self._run(self.advance, actions)
        self.steps_taken += 1
        truncated = self.steps_taken >= self.episodes["steps"]
        if self.state.game is None:
            return StepResult(rewards, terms, np.zeros(self.count, bool), truncated)
        terminated = self.state.game.ending.cpu().numpy() != IN_PLAY
        return StepResult(rewards, terms, terminated, truncated & ~terminated)

    def step_on_device(self, actions: Tensor) -> StepResult:
        """A step in which scenes that have ended restart instead, with no value read by the host.

        The host cannot foresee when rules end an episode. So between steps it tops up the pool, just often
        enough that no scene can run out: an episode takes at least a step, and its restart another.
        """
        if not self._steps_in_stock:
            self.sync()
            self._pool.fill()
            self._steps_in_stock = 2 * self._pool.depth
        self._steps_in_stock, self._synced = self._steps_in_stock - 1, False
        return StepResult(*self._run(self.advance_or_renew, actions, self._pool.prepared))

    def sync(self) -> None:
        """Bring `episodes`, `steps_taken` and `restarts` up to date with what the device has done by itself."""
        if not self._synced:
            numbers, self.steps_taken = (
                torch.stack([self.state.tags["number"], self.state.t]).cpu().numpy().copy()
            )
            self.restarts += numbers - self._pool.numbers
            self._pool.numbers = numbers
            self._episodes, self._synced = self._pool.episodes, True

    def _run(self, function: Callable, actions: Tensor, *more: SimState) -> list[Any]:
        if self._steps_since_seed < self._patience:
            with torch.inference_mode() if self._inference else torch.no_grad():
                view, *results = function(self.state, actions, *more)
        else:
            state = self.state if self._steps_since_seed > self._patience else packed(self.state)
            with torch.no_grad():
                view, *results = self._compiled[function.__name__](state, actions.contiguous(), *more)
        state, self.observations, self.expert_actions = view
        self._state, self._steps_since_seed = state, self._steps_since_seed + 1
        self.history.append(Snapshot(actions, state.positions, state.present, state.ball, state.game))
        return results
