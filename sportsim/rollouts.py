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
    """Replay `burn_in` frames of every window, then let `drivers` move the agents they name for `steps`.

    Windows are `stride` frames apart; `windows` picks some by number. `pass_to` names a player who is
    thrown the ball as the burn-in ends. For the rest see `rollout_blocks`,
    which gives the same result a block at a time.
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
