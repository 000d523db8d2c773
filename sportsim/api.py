"""The calls that users make. Names of policies, replays and scenarios become objects here."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from sportsim.adapters import actor
from sportsim.adapters.aec import SportsAecEnv
from sportsim.adapters.parallel import SportsParallelEnv
from sportsim.errors import SportsimError
from sportsim.models.loading import load_policy, resolve_drivers
from sportsim.sim.drivers import Cast
from sportsim.sim.dynamics import Limits
from sportsim.sim.paths import with_pass
from sportsim.sim.policy import Policy
from sportsim.sim.rollouts import Rollout, rollout_blocks
from sportsim.sim.scenario import Scenario, load_scenario
from sportsim.sim.simulator import Simulator
from sportsim.sim.starts import Starts
from sportsim.tracking.replays import Replays, load_replays

Drivers = Mapping[str, Any]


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
    limits: Limits | None = None,
    diagnostics: bool = False,
    device: str | torch.device = "cpu",
) -> Rollout:
    """Replay `burn_in` frames of every window, then let `drivers` move the agents they name for `steps`.

    Windows are `stride` frames apart; `windows` picks some by number. `pass_to` names a player who is
    thrown the ball as the burn-in ends. For the rest see `rollout_blocks`,
    which gives the same result a block at a time.
    """
    replays = load_replays(replays)
    if isinstance(drivers, str | Policy):
        drivers = {"all": drivers}
    variants = resolve_drivers([drivers] if isinstance(drivers, Mapping) else drivers, replays.sport.name)
    every, numbers = (
        replays.windows(burn_in + steps, stride, hz),
        None if windows is None else np.asarray(windows),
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
        limits=limits,
        diagnostics=diagnostics,
        device=device,
    )
    return Rollout.join(list(blocks))


def parallel_env(
    scenario: str | Path = "basketball-offense",
    *,
    replays: Replays | str | Path | None = None,
    drivers: Drivers | None = None,
    render_mode: str | None = None,
    device: str | torch.device = "cpu",
    **settings: Any,
) -> SportsParallelEnv:
    """A PettingZoo parallel env. `drivers` add to the scenario's, and `settings` replace its own.

    The settings are `controlled`, `burn_in`, `max_cycles`, `rewards` and `limits` (None for no limits).
    """
    chosen = _overridden(load_scenario(scenario), settings)
    replays = load_replays((chosen.replays or f"demo-{chosen.sport}") if replays is None else replays)
    sport = replays.sport
    if sport.name != chosen.sport:
        raise SportsimError(f"the scenario is for {chosen.sport}, but the replays are {sport.name}")
    controlled = sport.select(chosen.controlled)
    if not controlled:
        raise SportsimError("`controlled` must name at least one agent")
    for name in drivers or {}:
        if set(sport.select(name)) <= set(controlled):
            raise SportsimError(
                f"{name} has a driver but is also controlled; change `controlled` or `drivers`"
            )
    # A driver given here for a group also replaces what the file says of that group's members.
    replaced = set(sport.select(drivers or {}))
    named = {
        name: driver for name, driver in chosen.drivers.items() if not set(sport.select(name)) <= replaced
    }
    (resolved,) = resolve_drivers([{**named, **(drivers or {})}], sport.name)
    resolved |= {sport.agents[i]: "caller" for i in controlled}
    cast = Cast.of([resolved], sport, sport.hz, chosen.burn_in, chosen.max_cycles)
    simulator = Simulator(sport, sport.hz, cast, chosen.limits, device)
    starts = Starts(replays, sport.hz, chosen.burn_in)
    return SportsParallelEnv(
        Path(scenario).stem, simulator, starts, chosen.rewards, chosen.max_cycles, render_mode
    )


def env(scenario: str | Path = "basketball-offense", **arguments: Any) -> SportsAecEnv:
    """The AEC form of `parallel_env`, with the same arguments."""
    return SportsAecEnv(parallel_env(scenario, **arguments))


class Actor(actor.Actor):
    """A policy, or its name, acting for an env's controlled agents: `env.step(actor.act())`."""

    def __init__(self, policy: Policy | str | Path, env: Any, seed: int = 0) -> None:
        super().__init__(load_policy(policy, sport=env.unwrapped.sport.name), env, seed)


def _overridden(scenario: Scenario, settings: dict[str, Any]) -> Scenario:
    if settings.get("limits") is False:
        settings = settings | {"limits": None}
    try:
        merged = msgspec.to_builtins(
            msgspec.structs.asdict(scenario) | settings, enc_hook=lambda value: value.tolist()
        )
        return msgspec.convert(merged, Scenario)
    except (msgspec.ValidationError, AttributeError) as error:
        raise SportsimError(f"bad scenario setting: {error}") from error
