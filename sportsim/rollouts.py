"""`rollout`, as users call it. Names of policies and replays become objects here."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sportsim.data.replays import Replays, load_replays
from sportsim.errors import SportsimError
from sportsim.models.loading import by_agent, resolve_drivers
from sportsim.sim.paths import with_pass
from sportsim.sim.physics import Limits
from sportsim.sim.rollout import Rollout, rollout_blocks

type Drivers = Mapping[str, Any]


def rollout(
    replays: Replays | str | Path,
    drivers: Drivers | Sequence[Drivers],
    *,
    burn_in: int = 10,
    steps: int = 40,
    samples: int = 1,
    seed: int = 0,
    stride: int = 25,
    hz: float | None = None,
    windows: Sequence[int] | np.ndarray | None = None,
    choice: np.ndarray | None = None,
    pass_to: str | None = None,
    goals: Mapping[str, Any] | None = None,
    limits: Limits | Mapping[str, float] | None = None,
    diagnostics: bool = False,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
) -> Rollout:
    """Replay the first frames of each window of some plays, and then let drivers move the agents.

    Args:
        replays: A store, its path or its name.
        drivers: Who moves each agent or group; agents that are not named are replayed. One driver alone is
            everyone's. A driver is "replay", a policy, its name or folder, a path, or a `Handover`. A list of such
            dicts gives variants, among which `choice` picks.
        burn_in: How many real frames are replayed first.
        steps: How many frames are generated after them.
        samples: How many futures each window gets.
        seed: Repeats the result. A window's samples do not depend on which other windows are rolled out.
        stride: Frames between the starts of windows.
        hz: The simulator's rate. By default it is the sport's.
        windows: The numbers of the windows to use. By default all are used.
        choice: Which variant each scene uses, as an array that broadcasts to (windows, samples). By default the
            samples take the variants in turn.
        pass_to: A player who is thrown the ball as the burn-in ends.
        goals: For an agent or group, an (x, y) to head for, or one for each window. Its policy must take goals.
        limits: Limits on speed and acceleration. By default there are none.
        diagnostics: Whether to keep the policies' inner choices in `result.diagnostics`.
        device: A torch device. "auto" is CUDA where there is one.
        compile: Whether to compile the step. By default only a long job is compiled.
        bfloat16: Whether the policies' networks run at that precision. Positions stay in float32.
    """
    replays = load_replays(replays)
    variants = [*map(by_agent, drivers)] if isinstance(drivers, list | tuple) else [by_agent(drivers)]
    for name, value in {"burn_in": burn_in, "steps": steps, "samples": samples, "seed": seed}.items():
        if not isinstance(value, int | np.integer):
            raise SportsimError(f"{name} must be a whole number, not {value!r}")
    variants = [*resolve_drivers(variants, replays.sport.name)]
    every, numbers = (
        replays.windows(burn_in + steps, stride, hz),
        None if windows is None else np.atleast_1d(windows),
    )
    if pass_to is not None:
        variants = [with_pass(variant, pass_to, every, numbers, burn_in) for variant in variants]
    blocks = rollout_blocks(
        every,
        variants,
        burn_in=burn_in,
        samples=samples,
        seed=seed,
        numbers=numbers,
        choice=choice,
        goals=goals,
        limits=Limits.of(limits),
        diagnostics=diagnostics,
        device=device,
        compile=compile,
        bfloat16=bfloat16,
    )
    return Rollout.join(list(blocks))
