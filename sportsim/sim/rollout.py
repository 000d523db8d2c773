"""Rolling the simulator out over the windows of some replays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch

from sportsim.data.replays import Replays
from sportsim.data.scene import Scene
from sportsim.data.windows import Windows
from sportsim.errors import SportsimError
from sportsim.sim.ball import BallEvents, ball_events
from sportsim.sim.compiling import Compiled, packed
from sportsim.sim.drivers import CALLER, FIRST_POLICY, Driver, DriverMap
from sportsim.sim.noise import scene_keys
from sportsim.sim.physics import Limits
from sportsim.sim.policy import blanked
from sportsim.sim.simulator import Simulator
from sportsim.sports import Sport

# Scenes stepped together. On a CPU, more than this fall out of the cache and run slower.
_BLOCK_SCENES = {"cpu": 160}
_ACCELERATOR_BLOCK_SCENES = 16_384
_STEPS_TO_COMPILE = 2_000_000  # of one scene: a few minutes' work for a CPU


@dataclass(frozen=True, eq=False)
class Rollout:
    """S samples of W windows. T is burn_in + steps; positions are NaN where an agent is absent."""

    replays: Replays
    hz: float
    burn_in: int
    positions: np.ndarray  # (W, S, T, K, 2)
    truth: np.ndarray  # (W, T, K, 2)
    driven: np.ndarray  # (W, S, K) bool: who did not follow the replay
    plays: np.ndarray  # (W,) each window's play among the replays
    starts: np.ndarray  # (W,) its first frame there, counted at `hz`
    diagnostics: dict[str, np.ndarray] = field(default_factory=dict)  # each (W, S, steps, K, ...)

    @property
    def sport(self) -> Sport:
        return self.replays.sport

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        windows, samples, frames = self.positions.shape[:3]
        return (
            f"Rollout({windows} windows, {samples} samples, {self.burn_in} + {frames - self.burn_in} frames)"
        )

    @cached_property
    def ball(self) -> BallEvents:
        """Who holds the ball, and its passes and shots: (W, S, T) arrays."""
        return ball_events(self.positions, self.sport, self.hz)

    @cached_property
    def broken(self) -> np.ndarray:
        """(W, S) the rollouts in which an agent that is present stopped being finite."""
        generated = self.driven & ~np.isnan(self.truth[:, None, self.burn_in - 1, :, 0])
        return (generated & ~np.isfinite(self.positions[:, :, self.burn_in :]).all((2, 4))).any(-1)

    def scene(self, window: int = 0, sample: int = 0, title: str = "") -> Scene:
        """One sample, ready for `sportsim.save_video`."""
        play, start, driven = (
            self.replays[self.plays[window]],
            self.starts[window],
            self.driven[window, sample],
        )
        height = None
        if play.ball_height is not None:
            frames = (start + np.arange(self.truth.shape[1])) * play.hz / self.hz
            height = np.interp(frames, np.arange(len(play)), play.ball_height)
            height[self.burn_in :] = np.nan if driven[0] else height[self.burn_in :]
        return Scene(
            self.sport,
            self.hz,
            self.positions[window, sample],
            ghost=self.truth[window],
            burn_in=self.burn_in if driven.any() else 0,
            driven=driven,
            labels=play.jerseys,
            ball_height=height,
            title=title,
            subtitle=play.describe(round(start * play.hz / self.hz)),
        )

    @classmethod
    def join(cls, blocks: Sequence[Rollout]) -> Rollout:
        first = blocks[0]
        names = ("positions", "truth", "driven", "plays", "starts")
        arrays = {name: np.concatenate([getattr(block, name) for block in blocks]) for name in names}
        diagnostics = {
            name: np.concatenate([b.diagnostics[name] for b in blocks]) for name in first.diagnostics
        }
        return cls(first.replays, first.hz, first.burn_in, **arrays, diagnostics=diagnostics)


def rollout_blocks(
    windows: Windows,
    drivers: Mapping[str, Driver] | Sequence[Mapping[str, Driver]],
    *,
    burn_in: int,
    samples: int = 1,
    seed: int = 0,
    numbers: np.ndarray | None = None,
    choice: np.ndarray | None = None,
    goals: Mapping[str, np.ndarray] | None = None,
    limits: Limits | None = None,
    diagnostics: bool = False,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
    share: Callable[[Callable, Sequence], Iterable] = map,
) -> Iterator[Rollout]:
    """Roll out the numbered windows, or all, a block at a time.

    `drivers` may be a list of variants; `choice`, which broadcasts to (windows, samples), picks each
    scene's, and by default the samples take them in turn. A goal is (2,) or (windows, 2). By default a long job
    is compiled. `share` maps work over the blocks.
    """
    sport, steps = windows.store.sport, windows.length - burn_in
    if min(burn_in, steps, samples) < 1:
        raise SportsimError(
            f"burn_in, steps and samples must be at least 1, not {burn_in}, {steps} and {samples}"
        )
    if not len(windows):
        raise SportsimError(
            f"no play has the {windows.length} frames at {windows.hz:.4g} Hz that a window needs"
        )
    chosen = range(len(windows)) if numbers is None else np.asarray(numbers)
    if not len(chosen):
        raise SportsimError("choose at least one window")
    variants = [drivers] if isinstance(drivers, Mapping) else drivers
    driver_map = DriverMap.of(variants, sport, windows.hz, burn_in, steps, len(chosen))
    if (driver_map.codes == CALLER).any():
        raise SportsimError("a rollout has no caller to drive an agent; use an env for that")
    choice = _spread(
        np.arange(samples) % len(variants) if choice is None else choice, (len(chosen), samples), "choice"
    )
    if choice.dtype.kind not in "iu" or not 0 <= choice.min() <= choice.max() < len(variants):
        raise SportsimError(
            f"choice must be whole numbers below {len(variants)}, the number of sets of drivers"
        )
    places = _goal_places(goals, driver_map, sport, len(chosen)) if goals else None
    simulator = Simulator(sport, windows.hz, driver_map, limits=limits, device=device, bfloat16=bfloat16)

    size = max(1, _BLOCK_SCENES.get(simulator.device.type, _ACCELERATOR_BLOCK_SCENES) // samples)
    if compile is None:
        compile = bool(driver_map.policies) and len(chosen) * samples * steps >= _STEPS_TO_COMPILE
    fast = Compiled(simulator.step, simulator.device) if compile and not diagnostics else None

    def roll(first: int) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        block = slice(first, first + size)
        truth = windows.read(np.asarray(chosen[block]))
        rows = np.repeat(first + np.arange(len(truth)), samples)
        replay = np.repeat(truth, samples, 0)
        state = simulator.reset(
            replay,
            burn_in,
            scene_keys(seed, (np.asarray(chosen[block])[:, None] * samples + np.arange(samples)).ravel()),
            variants=choice[block].ravel(),
            windows=rows,
            copies=samples if len(variants) == 1 else 1,
            goals=None if places is None else places[rows],
        )
        step, frames, present = simulator.step, [], []
        if fast and len(truth) == min(size, len(chosen)):  # a shorter last block is not worth compiling for
            step, state = fast, packed(state)
        notes: list[dict[str, torch.Tensor] | None] = []
        for _ in range(steps):
            notes.append({} if diagnostics else None)
            state = step(state, diagnostics=notes[-1])
            frames.append(state.positions)
            present.append(state.present)
        replay[:, burn_in:] = blanked(torch.stack(frames, 1), torch.stack(present, 1))
        stacked = {name: torch.stack([note[name] for note in notes if note], 1) for name in notes[0] or {}}
        kept = {name: values.unflatten(0, (-1, samples)).cpu().numpy() for name, values in stacked.items()}
        return replay.reshape(-1, samples, *replay.shape[1:]), truth, kept

    firsts = range(0, len(chosen), size)
    for first, (positions, truth, kept) in zip(firsts, share(roll, firsts), strict=True):
        block = slice(first, first + size)
        yield Rollout(
            Replays(windows.store, windows.rows),
            windows.hz,
            burn_in,
            positions,
            truth,
            driver_map.departs[choice[block]],
            *windows.locate(np.asarray(chosen[block])),
            kept,
        )


def _spread(values: np.ndarray, shape: tuple[int, ...], what: str) -> np.ndarray:
    try:
        return np.broadcast_to(values, shape)
    except ValueError as error:
        raise SportsimError(
            f"{what} has shape {np.shape(values)}, which does not broadcast to {shape}"
        ) from error


def _goal_places(
    goals: Mapping[str, np.ndarray], driver_map: DriverMap, sport: Sport, windows: int
) -> np.ndarray:
    """(windows, K, 2), NaN for no goal."""
    places = np.full((windows, len(sport.agents), 2), np.nan, np.float32)
    able = [code for code, policy in enumerate(driver_map.policies, FIRST_POLICY) if policy.takes_goals]
    for name, goal in goals.items():
        agents = sport.select(name)
        if not np.isin(driver_map.codes[:, agents], able).any(0).all():
            raise SportsimError(f"{name} has a goal, but its driver is not a policy that takes goals")
        if np.shape(goal)[-1:] != (2,) or np.isinf(goal).any():
            raise SportsimError(f"the goal of {name} must be a finite (x, y), or one for each window")
        places[:, agents] = _spread(goal, (windows, 2), f"the goal of {name}")[:, None]
    return places
