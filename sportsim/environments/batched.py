"""A scenario played in N scenes that restart one by one. Every env is a view of this."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sportsim.environments.controls import Controls
from sportsim.environments.draws import EpisodeDraws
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
from sportsim.sim.state import IN_PLAY, SHOT, GameState, SimState, map_scenes, where_scenes
from sportsim.sim.steering import Steering, steer_size

type View = tuple[SimState, Tensor, Tensor]  # a state, with its observations and expert actions
_POOL_DEPTH = 4  # episodes that are ready for each scene, when the device restarts them
_WORK_TO_COMPILE = 50_000  # in steps of one scene with no policy: about as long as compiling takes


class Outcome(NamedTuple):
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


class BatchedEnv:
    """With `steered`, that policy drives the controlled agents, and the actions steer it.

    With `joint`, several controlled agents share one observation of the whole scene. `on_device` asks for a
    pool that is deep enough for `step_on_device`, which only rules need.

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
        joint: bool = False,
        on_device: bool = False,
        compile: bool | None = None,
        judge: Policy | None = None,
        steered: Policy | None = None,
        chooser: Policy | None = None,
    ) -> None:
        if not isinstance(count, int | np.integer) or count < 1:
            raise SportsimError(f"num_envs must be a whole number from 1 up, not {count!r}")
        self.name, self.simulator, self.starts, self.count = (
            scenario.name,
            simulator,
            draws.starts,
            int(count),
        )
        self.sport, self.max_cycles, self.rewards = simulator.sport, scenario.max_cycles, dict(rewards)
        self.draws, self.controlled, device = draws, draws.controlled, simulator.device
        self.restarts_on_device = on_device and bool(simulator.rules)
        self.joint = joint and len(self.controlled) > 1
        self.controls = Controls(simulator, self.controlled, scenario.actions == "grid")
        self._observer = Observer(self.sport, simulator.hz, self.controlled).to(device)
        self._game_observer = simulator.rules and GameObserver(
            self.sport, simulator.rules.clock, self.controlled, device
        )
        self.observation_size, self.state_size = self._observer.size, self._observer.state_size
        if self._game_observer:
            self.observation_size += self._game_observer.size
            self.state_size += self._game_observer.state_size
        policies = simulator.driver_map.policies
        self.steered = steered and simulator.drivers[policies.index(steered)].policy
        self.action_size = steer_size(steered) if steered else self.controls.size
        self.chooser = chooser  # the ball's driver under rules, on which an `Actor` may fall back
        self._judge = policies.index(judge) if judge else None
        self._pool = EpisodePool(simulator, draws, self.count, _POOL_DEPTH if self.restarts_on_device else 1)
        self.steps_taken, self.restarts = np.zeros(self.count, np.int64), np.zeros(self.count, np.int64)
        self.history: deque[Snapshot] = deque()  # a scene's episode is in its last `steps_taken` entries
        self._state: SimState | None = None
        self._episodes: np.ndarray | None = None

        work = 10 * (1 + count / 100) if policies else 1  # with no policy, only overhead is saved
        self._patience = {None: _WORK_TO_COMPILE // work, True: 0, False: math.inf}[compile]
        self._steps_since_seed = self._steps_in_stock = 0
        self._synced = True
        pure: list[Callable] = [self.advance, self.renew, self.advance_or_renew]
        self._compiled = {function.__name__: Compiled(function, device) for function in pure}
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
            view = self._view(map_scenes(lambda values: values.index_select(0, slots), self._pool.prepared))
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

    def step(self, actions: Tensor) -> Outcome:
        """`actions` are (N, A, action_size). A scene that has ended must restart before its next step counts."""
        rewards, terms = self._run(self.advance, actions)
        self.steps_taken += 1
        truncated = self.steps_taken >= self.episodes["steps"]
        if self.state.game is None:
            return Outcome(rewards, terms, np.zeros(self.count, bool), truncated)
        terminated = self.state.game.ending.cpu().numpy() != IN_PLAY
        return Outcome(rewards, terms, terminated, truncated & ~terminated)

    def step_on_device(self, actions: Tensor) -> Outcome:
        """A step in which scenes that have ended restart instead, with no value read by the host.

        The host cannot foresee when rules end an episode. So between steps it tops up the pool, just often
        enough that no scene can run out: an episode takes at least a step, and its restart another.
        """
        if not self._steps_in_stock:
            self.sync()
            self._pool.fill()
            self._steps_in_stock = 2 * self._pool.depth
        self._steps_in_stock, self._synced = self._steps_in_stock - 1, False
        return Outcome(*self._run(self.advance_or_renew, actions, self._pool.prepared))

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

    def advance(self, state: SimState, actions: Tensor) -> tuple[View, Tensor, dict[str, Tensor]]:
        """The step itself, as a pure function: the next view, the rewards and their terms."""
        after, rewards, terms = self._stepped(state, actions)
        return self._view(after), rewards, terms

    def advance_or_renew(
        self, state: SimState, actions: Tensor, prepared: SimState
    ) -> tuple[View, Tensor, dict[str, Tensor], Tensor, Tensor]:
        """`advance`, with scenes that have ended restarted instead. It also gives `terminated` and `truncated`."""
        ended = torch.logical_or(*_endings(state))
        after, rewards, terms = self._stepped(state, actions)
        view, going = self.renew(after, prepared, state.tags["next_slot"], ended), ~ended[:, None]
        return view, rewards * going, {name: term * going for name, term in terms.items()}, *_endings(view[0])

    def _stepped(self, state: SimState, actions: Tensor) -> tuple[SimState, Tensor, dict[str, Tensor]]:
        simulator, controls = self.simulator, self.controls
        if self.steered:
            agents = controls.spread(torch.ones_like(actions[:1, :, :1], dtype=torch.bool))[0]
            after = simulator.step(state, steering=Steering(self.steered, agents, controls.spread(actions)))
        else:
            after = simulator.step(state, controls.read(actions, state))
        judge = None if self._judge is None else (simulator.drivers[self._judge], state.memories[self._judge])
        parts = weighted_terms(Move(self.sport, simulator.hz, state, after, judge), self.rewards)
        terms = {f"reward_{name}": controls.pick(part) for name, part in parts.items()}
        rewards = reduce(torch.add, terms.values()) if terms else controls.pick(after.positions[..., 0]) * 0
        if after.game is not None:
            ending = after.game.ending[:, None].expand_as(rewards)
            terms |= {"shot": ending == SHOT, "turnover": ending > SHOT}
        return after, rewards, terms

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


def _endings(state: SimState) -> tuple[Tensor, Tensor]:
    """(N,) which scenes have terminated, and which are truncated."""
    assert state.game is not None
    terminated = state.game.ending != IN_PLAY
    return terminated, (state.t >= state.tags["steps"]) & ~terminated
