"""Making envs. Names of scenarios, replays and policies become objects here."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import torch

from sportsim._util.extras import require
from sportsim.data.replays import Replays
from sportsim.environments import actor
from sportsim.environments.adapters.aec import SportsAecEnv
from sportsim.environments.adapters.parallel import SportsParallelEnv
from sportsim.environments.adapters.single import SportsEnv
from sportsim.environments.adapters.vector import SportsVectorEnv
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.recorder import RENDER_MODES
from sportsim.environments.scenario import Scenario, load_scenario
from sportsim.environments.starts import Starts
from sportsim.errors import SportsimError
from sportsim.games.rewards import TERMS, term_name
from sportsim.models.loading import by_agent, load_policy, resolve_drivers
from sportsim.sim.drivers import DriverMap
from sportsim.sim.policy import Policy
from sportsim.sim.simulator import Simulator

if TYPE_CHECKING:
    from sportsim.environments.adapters.sb3 import SportsVecEnv

type Source = str | Path


def arena(
    scenario: Source | Scenario,
    count: int = 1,
    *,
    replays: Replays | Source | None = None,
    drivers: Any = None,
    judge: Policy | Source | None = None,
    steered: Policy | Source | None = None,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
    **settings: Any,
) -> BatchedEnv:
    """`drivers` add to the scenario's, and `settings` replace its own.

    The settings are `controlled`, `burn_in`, `max_cycles`, `actions`, `limits` (None for no limits)
    and `rewards`, whose keys may be functions.
    """
    drivers, settings = (
        {} if drivers is None else by_agent(drivers),
        settings | ({"judge": "given"} if judge else {}),
    )
    chosen, own_rewards = _overridden(load_scenario(scenario), settings)
    replays = chosen.plays(replays)
    sport = replays.sport
    if sport.name != chosen.sport:
        raise SportsimError(f"the scenario is for {chosen.sport}, but the replays are {sport.name}")
    if not sport.select(chosen.controlled):
        raise SportsimError("`controlled` must name at least one agent")
    taken = sport.select("ball") * bool(chosen.rules) + sport.select(chosen.controlled)
    for name in drivers:
        if set(sport.select(name)) <= set(taken):
            raise SportsimError(
                f"{name} has a driver but is also controlled; change `controlled` or `drivers`"
            )
    # A driver given here for a group also replaces what the file says of that group's members.
    replaced = set(sport.select(drivers))
    named = {
        name: driver for name, driver in chosen.drivers.items() if not set(sport.select(name)) <= replaced
    }
    roles = {"judge": (judge or chosen.judge) if "likelihood" in chosen.rewards else None, "steered": steered}
    resolved, others = resolve_drivers([{**named, **drivers}, roles], sport.name)
    judge, steered = (policy if isinstance(policy, Policy) else None for policy in others.values())
    if roles["judge"] and not (judge and judge.likelihood):
        raise SportsimError("the `judge` gives no likelihood; try basketball/playmaker")
    resolved |= {sport.agents[i]: steered or "caller" for i in taken}
    device = "cpu" if device == "auto" and count == 1 else device  # one scene gives a GPU nothing to do
    watchers = [judge] if judge else []
    cast = DriverMap.of([resolved], sport, sport.hz, chosen.burn_in, chosen.max_cycles, watchers=watchers)
    simulator, starts = (
        Simulator(sport, sport.hz, cast, chosen.limits, device, bfloat16),
        Starts(replays, sport.hz, chosen.burn_in),
    )
    return BatchedEnv(chosen, simulator, starts, chosen.rewards | own_rewards, count, judge, steered, compile)


def parallel_env(
    scenario: Source = "basketball-offense", *, render_mode: str | None = None, **arguments: Any
) -> SportsParallelEnv:
    """A PettingZoo parallel env. The arguments, such as `replays` and `drivers`, are those of `arena`."""
    return SportsParallelEnv(arena(scenario, 1, **arguments), render_mode)


def env(scenario: Source = "basketball-offense", **arguments: Any) -> SportsAecEnv:
    """The AEC form of `parallel_env`, with the same arguments."""
    return SportsAecEnv(parallel_env(scenario, **arguments))


def gymnasium_env(scenario: Source, *, render_mode: str | None = None, **arguments: Any) -> SportsEnv:
    """What `gymnasium.make` calls."""
    return SportsEnv(arena(scenario, 1, **arguments), render_mode)


gymnasium_env.metadata = {"render_modes": RENDER_MODES}  # type: ignore[attr-defined]  # for "rgb_array_list"


def vector_env(
    scenario: Source,
    num_envs: int = 1,
    *,
    render_mode: str | None = None,
    tensors: bool = False,
    **arguments: Any,
) -> SportsVectorEnv:
    """What `gymnasium.make_vec` calls."""
    return SportsVectorEnv(arena(scenario, num_envs, **arguments), render_mode, tensors)


def sb3_env(
    scenario: Source = "basketball-attacker",
    num_envs: int = 1,
    *,
    render_mode: str | None = None,
    **arguments: Any,
) -> SportsVecEnv:
    """A Stable-Baselines3 VecEnv of `num_envs` scenes, in which all controlled agents share one policy."""
    require("stable_baselines3", "rl")
    from sportsim.environments.adapters.sb3 import SportsVecEnv

    return SportsVecEnv(arena(scenario, num_envs, **arguments), render_mode)


class Actor(actor.Actor):
    """A policy, or its name, acting for an env's controlled agents: `env.step(actor.act())`."""

    def __init__(self, policy: Policy | Source, env: Any, seed: int = 0) -> None:
        super().__init__(load_policy(policy, sport=env.unwrapped.arena.sport.name), env, seed)


def _overridden(scenario: Scenario, settings: dict[str, Any]) -> tuple[Scenario, dict[Any, float]]:
    """The scenario with those settings, and apart from it the rewards that are functions."""
    merged = msgspec.structs.asdict(scenario) | settings
    merged["limits"] = merged["limits"] or None
    own = {}
    if isinstance(merged["rewards"], Mapping):
        own = {term: weight for term, weight in merged["rewards"].items() if callable(term)}
        merged["rewards"] = {term: weight for term, weight in merged["rewards"].items() if term not in own}
    names = [term_name(term) for term in own]
    if len(set(names) - set(TERMS)) < len(names):
        raise SportsimError(
            f"each reward needs a name of its own, for the infos, but yours are {', '.join(names)}"
        )
    try:
        return msgspec.convert(
            msgspec.to_builtins(merged, enc_hook=lambda value: value.tolist()), Scenario
        ), own
    except (msgspec.ValidationError, AttributeError) as error:
        raise SportsimError(f"bad scenario setting: {error}") from error
