"""Rolling the simulator out over the windows of some replays."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import torch

from sportsim.data.replays import Replays
from sportsim.data.windows import Windows
from sportsim.errors import SportsimError
from sportsim.sim.ball import NOBODY
from sportsim.sim.compiling import Compiled, packed
from sportsim.sim.drivers.assignment import CALLER, FIRST_POLICY, Driver, DriverMap
from sportsim.sim.noise import scene_keys
from sportsim.sim.physics.movement import Limits
from sportsim.sim.policy import blanked
from sportsim.sim.rollouts.padding import ENDED
from sportsim.sim.rollouts.results import Rollout
from sportsim.sim.rollouts.starts import Starts, WholePlays
from sportsim.sim.rules import Rules
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import IN_PLAY, SimState, map_scenes
from sportsim.sports import Sport

_STEPS_TO_COMPILE = 2_000_000  # of one scene: a few minutes' work for a CPU
_STEPS_A_CHECK = 8  # how often scenes that have ended are looked for, and dropped from the batch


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
    rules: Rules | None = None,
    limits: Limits | None = None,
    contact: bool = False,
    diagnostics: bool = False,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
    share: Callable[[Callable, Sequence], Iterable] = map,
) -> Iterator[Rollout]:
    """Roll out the numbered windows, or all, a block at a time. `sportsim.rollout` explains the arguments.

    `share` maps the work over the blocks.
    """
    sport, hz, whole = windows.store.sport, windows.hz, isinstance(windows, WholePlays)
    steps = math.ceil(rules.clock * hz) if rules and whole else windows.length - burn_in
    if not len(windows):
        raise SportsimError(f"no play has the {windows.length} frames at {hz:.4g} Hz that a window needs")
    if min(burn_in, steps, samples) < 1:
        raise SportsimError(
            f"burn_in, steps and samples must be at least 1, not {burn_in}, {steps} and {samples}"
        )
    chosen = range(len(windows)) if numbers is None else np.asarray(numbers)
    if not len(chosen):
        raise SportsimError("choose at least one window")
    variants = [drivers] if isinstance(drivers, Mapping) else drivers
    driver_map = DriverMap.of(variants, sport, hz, burn_in, steps, len(chosen), ruled=bool(rules))
    if (driver_map.codes == CALLER).any():
        raise SportsimError("a rollout has no caller to drive an agent; use an env for that")
    choice = np.arange(samples) % len(variants) if choice is None else choice
    choice = _spread(choice, (len(chosen), samples), "choice")
    if choice.dtype.kind not in "iu" or not 0 <= choice.min() <= choice.max() < len(variants):
        raise SportsimError(
            f"choice must be whole numbers below {len(variants)}, the number of sets of drivers"
        )
    places = _goal_places(goals, driver_map, sport, len(chosen)) if goals else None
    simulator = Simulator(
        sport, hz, driver_map, rules=rules, limits=limits, contact=contact, device=device, bfloat16=bfloat16
    )
    source = Starts(Replays(windows.store, windows.rows), hz, burn_in)

    # Scenes that end at different times begin in larger blocks, which thin out.
    size = max(1, simulator.block_size * (2 if whole else 1) // samples)
    if compile is None:
        compile = (
            bool(driver_map.policies) and not whole and len(chosen) * samples * steps >= _STEPS_TO_COMPILE
        )
    fast = Compiled(simulator.step, simulator.device) if compile and not diagnostics else None

    def roll(first: int) -> dict[str, Any]:
        block = np.asarray(chosen[first : first + size])
        plays, starts = windows.locate(block)
        shown, variant = source.read(plays, starts, burn_in + steps), choice[first : first + size]
        truth = source.read(plays, starts, burn_in + steps, hindsight=True)
        truth[:, :burn_in] = shown[:, :burn_in]
        rows, sample = np.repeat(np.arange(len(block)), samples), np.tile(np.arange(samples), len(block))
        keys = scene_keys(seed, sample if rules else block[rows] * samples + sample)
        replay = shown[rows]
        state = simulator.reset(
            replay,
            burn_in,
            source.keys_for(keys, plays[rows], starts[rows]) if rules else keys,
            openings=source.openings(plays[rows], starts[rows], steps, rules.clock) if rules else None,
            variants=variant.ravel(),
            windows=first + rows,
            copies=samples if len(variants) == 1 else 1,
            goals=None if places is None else places[first + rows],
        )
        most = np.full(len(rows), steps)
        if whole:
            real = source.lengths[plays] - starts.astype(int)
            truth[np.arange(burn_in + steps) >= real[:, None]] = ENDED
            bound = driver_map.needs_replay[variant.ravel()] | (not rules)
            most = np.where(bound, np.minimum(real[rows] - burn_in, steps), steps)
        # A shorter last block is not worth compiling for.
        compiled = fast if len(block) == min(size, len(chosen)) else None
        record, played = _play(simulator, compiled, state, steps, most, diagnostics)
        replay[:, burn_in:] = blanked(record["positions"], record["present"])
        if not rules:
            # Policies saw the replayed agents without hindsight, but the result has them as accurate as the truth.
            scene, agent = np.nonzero(~driver_map.departs[variant.ravel()])
            replay[scene, :, agent] += (truth - shown)[rows[scene], :, agent]
        replay[np.arange(burn_in + steps) >= burn_in + played[:, None]] = ENDED
        states: Any = None
        if rules:
            opening = state.ball, state.game
            states = map_scenes(lambda a, b: torch.cat([a[:, None].cpu(), b], 1), opening, record["states"])
            for agents in states[0].holder, states[0].passer, states[0].shooter:
                agents[torch.from_numpy(np.arange(steps + 1) > played[:, None])] = NOBODY
        return {
            "positions": replay.reshape(-1, samples, *replay.shape[1:]),
            "truth": truth,
            "driven": driver_map.departs[variant],
            "plays": plays,
            "starts": starts,
            "lengths": burn_in + played.reshape(-1, samples),
            "diagnostics": {
                k: v.unflatten(0, (-1, samples)).numpy() for k, v in (record["notes"] or {}).items()
            },
            "states": states,
        }

    for arrays in share(roll, range(0, len(chosen), size)):
        yield Rollout(source.replays, hz, burn_in, **arrays, rules=rules)


def _play(
    simulator: Simulator,
    compiled: Compiled | None,
    state: SimState,
    steps: int,
    most: np.ndarray,
    diagnose: bool,
) -> tuple[dict[str, Any], np.ndarray]:
    """Step B scenes until each has ended or taken its (B,) `most` steps.

    It gives a record of (B, steps, ...) tensors on the CPU, in which nobody is present after the end, and the
    (B,) steps that were played.
    """
    step, state = (compiled, packed(state)) if compiled else (simulator.step, state)
    stretch = _STEPS_A_CHECK if simulator.rules or most.min() < steps else steps
    record, played, live = None, most.copy(), np.arange(len(most))
    for first in range(0, steps, stretch):
        frames = []
        for _ in range(min(stretch, steps - first)):
            notes: dict[str, torch.Tensor] | None = {} if diagnose else None
            state = step(state, diagnostics=notes)
            states = state.game and (state.ball, state.game)
            frames.append(
                {"positions": state.positions, "present": state.present, "states": states, "notes": notes}
            )
        part: dict[str, Any] = map_scenes(lambda *values: torch.stack(values, 1).cpu(), *frames)
        if stretch >= steps:
            record = part
        else:
            record = record or map_scenes(lambda v: v.new_zeros(len(most), steps, *v.shape[2:]), part)
            at = torch.from_numpy(live)[:, None], torch.arange(first, first + len(frames))
            map_scenes(lambda whole, values, at=at: whole.index_put_(at, values), record, part)
        if simulator.rules:
            over = part["states"][1].ending.numpy() != IN_PLAY
            played[live] = np.minimum(played[live], np.where(over.any(1), first + 1 + over.argmax(1), steps))
        going = played[live] > first + stretch
        if not going.any():
            break
        if not compiled and not going.all():  # a compiled step has fixed shapes
            live, state = (
                live[going],
                map_scenes(itemgetter(torch.from_numpy(going).to(state.t.device)), state),
            )
    assert record is not None
    after_end = torch.from_numpy(np.arange(steps) >= played[:, None])
    record["present"] &= ~after_end[..., None]
    for values in (record["notes"] or {}).values():
        values[after_end] = torch.nan
    return record, played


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
