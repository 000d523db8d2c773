"""`rollout`, as users call it. Names of policies and replays become objects here."""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from sportsim.data.play import Play
from sportsim.data.replays import Replays, load_replays
from sportsim.errors import SportsimError
from sportsim.games.registry import get_rules
from sportsim.models.loading import by_agent
from sportsim.models.matchups import load_matchups
from sportsim.sim.drivers.paths import with_pass
from sportsim.sim.physics.movement import Limits
from sportsim.sim.rollouts.results import Rollout
from sportsim.sim.rollouts.run import rollout_blocks
from sportsim.sim.rollouts.starts import WholePlays
from sportsim.sim.rules import Rules

type Drivers = Mapping[str, Any]


def rollout(
    replays: Replays | Play | str | Path,
    drivers: Drivers | Sequence[Drivers],
    *,
    burn_in: int = 10,
    steps: int | None = 40,
    start: float = 0.0,
    samples: int = 1,
    seed: int = 0,
    stride: int = 25,
    hz: float | None = None,
    windows: Sequence[int] | np.ndarray | None = None,
    choice: np.ndarray | None = None,
    pass_to: str | None = None,
    goals: Mapping[str, Any] | None = None,
    rules: Rules | str | None = None,
    limits: Limits | Mapping[str, float] | Literal["rules"] | None = "rules",
    contact: bool | None = None,
    diagnostics: bool = False,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
) -> Rollout:
    """Replay the first frames of each window of some plays, and then let drivers move the agents.

    Args:
        replays: A store, its path or its name, or one play.
        drivers: Who moves each agent or group. A driver is "replay", a policy, its name or folder, a path, or a
            `Handover`. One driver alone is everyone's. Agents that are not named are replayed, but the ball gets a
            policy if no player is replayed. A list of such dicts gives variants, among which `choice` picks.
        burn_in: How many real frames are replayed first.
        steps: How many frames are generated after them. None gives one window a play, which runs to the play's
            end or, under rules, to the possession's.
        start: With `steps=None`, the seconds into each play at which its burn-in begins.
        samples: How many futures each window gets.
        seed: Repeats the result. A window's samples do not depend on which other windows are rolled out.
        stride: Frames between the starts of windows.
        hz: The simulator's rate. By default it is the sport's.
        windows: The numbers of the windows to use. By default all are used.
        choice: Which variant each scene uses, as an array that broadcasts to (windows, samples). By default the
            samples take the variants in turn.
        pass_to: A player who is thrown the ball as the burn-in ends.
        goals: For an agent or group, an (x, y) to head for, or one for each window. Its policy must take goals.
        rules: Rules that move the ball by its holder's choices and keep score, such as "possession".
        limits: Limits on speed and acceleration, or None for none. By default they are those of the rules, if any.
        contact: Whether players are kept from running through each other. By default the rules decide, if any.
        diagnostics: Whether to keep the policies' inner choices in `result.diagnostics`.
        device: A torch device. "auto" is CUDA where there is one.
        compile: Whether to compile the step. By default only a long job is compiled.
        bfloat16: Whether the policies' networks run at that precision. Positions stay in float32.
    """
    return Rollout.join(list(rollout_in_blocks(**locals())))


def rollout_in_blocks(
    replays: Replays | Play | str | Path,
    drivers: Any,
    *,
    burn_in: int = 10,
    steps: int | None = 40,
    start: float = 0.0,
    samples: int = 1,
    seed: int = 0,
    stride: int = 25,
    hz: float | None = None,
    windows: Sequence[int] | np.ndarray | None = None,
    pass_to: str | None = None,
    rules: Rules | str | None = None,
    limits: Any = "rules",
    contact: bool | None = None,
    **options: Any,
) -> Iterator[Rollout]:
    """What `rollout` gives, a block of windows at a time, so that memory does not grow with their number."""
    replays = load_replays(replays)
    sport, hz = replays.sport, replays.sport.hz if hz is None else hz
    counts = {"burn_in": burn_in, "steps": 1 if steps is None else steps, "samples": samples, "seed": seed}
    for name, value in counts.items():
        if not isinstance(value, int | np.integer):
            raise SportsimError(f"{name} must be a whole number, not {value!r}")
    if not isinstance(start, Real) or not 0 <= float(start) < math.inf or (start and steps is not None):
        raise SportsimError(f"start must be seconds from 0 up, and needs steps=None; it is {start!r}")
    rules = get_rules(rules, sport.name)
    if rules and hz != sport.hz:
        raise SportsimError(f"rules run at the sport's rate of {sport.hz:g} Hz, not at {hz:g} Hz")
    if rules and pass_to:
        raise SportsimError("under rules the holder chooses the passes, so `pass_to` cannot be used")
    variants = [*map(by_agent, drivers)] if isinstance(drivers, list | tuple) else [by_agent(drivers)]
    variants = [*load_matchups(variants, sport, bool(rules))]
    every = replays.windows(burn_in + (1 if steps is None else steps), stride, hz)
    if steps is None:
        every = WholePlays.of(replays, hz, burn_in, round(start * hz))
        if start and not len(every):
            raise SportsimError(f"no play outlasts a burn-in that starts {start:g} s into it")
    numbers = None if windows is None else np.atleast_1d(windows)
    if pass_to is not None:
        variants = [with_pass(variant, pass_to, every, numbers, burn_in) for variant in variants]
    return rollout_blocks(
        every,
        variants,
        burn_in=burn_in,
        samples=samples,
        seed=seed,
        numbers=numbers,
        rules=rules,
        limits=(rules and rules.limits) if limits == "rules" else Limits.of(limits),
        contact=bool(rules and rules.contact) if contact is None else contact,
        **options,
    )
