"""From the names of a scenario, replays and policies to a `BatchedEnv`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import torch

from sportsim.data.replays import Replays
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.scenario import Scenario, load_scenario
from sportsim.errors import SportsimError
from sportsim.games.registry import get_rules
from sportsim.games.rewards import checked_rewards
from sportsim.models.loading import by_agent, resolve_drivers
from sportsim.sim.drivers import DriverMap
from sportsim.sim.physics import Limits
from sportsim.sim.policy import Policy
from sportsim.sim.simulator import Simulator
from sportsim.sim.starts import Starts


def build_batch(
    scenario: str | Path | Scenario,
    num_envs: int = 1,
    *,
    replays: Replays | str | Path | None = None,
    drivers: Any = None,
    rewards: Mapping[Any, float] | None = None,
    judge: Policy | str | Path | None = None,
    limits: Any = "scenario",
    rules: Any = "scenario",
    steered: Policy | str | Path | None = None,
    joint: bool = False,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
    **settings: Any,
) -> BatchedEnv:
    """The arguments are those of `parallel_env`, and `steered` and `joint` those of `BatchedEnv`."""
    chosen = _overridden(load_scenario(scenario), settings)
    replays, judge = chosen.plays(replays), judge or chosen.judge
    sport, drivers = replays.sport, {} if drivers is None else by_agent(drivers)
    if sport.name != chosen.sport:
        raise SportsimError(f"the scenario is for {chosen.sport}, but the replays are {sport.name}")
    rules = get_rules(chosen.rules if rules == "scenario" else rules, sport.name)
    limits = chosen.limits if limits == "scenario" else Limits.of(limits or None)
    rewards = checked_rewards(chosen.rewards if rewards is None else rewards, bool(judge), bool(rules))
    controlled = sport.select(chosen.controlled)
    if not controlled:
        raise SportsimError("`controlled` must name at least one agent")
    if rules and controlled != sport.select("offense"):
        raise SportsimError('the rules of a possession need `controlled = "offense"`')
    taken = sport.select("ball") * bool(rules) + controlled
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
    roles = {"judge": judge if "likelihood" in rewards else None, "steered": steered}
    resolved, others = resolve_drivers([{**named, **drivers}, roles], sport.name)
    judge, steered = (policy if isinstance(policy, Policy) else None for policy in others.values())
    if roles["judge"] and not (judge and judge.likelihood):
        raise SportsimError("the `judge` gives no likelihood; try basketball/playmaker")
    resolved |= {sport.agents[i]: steered or "caller" for i in taken}

    watchers = [judge] if judge else []
    driver_map = DriverMap.of(
        [resolved], sport, sport.hz, chosen.burn_in, chosen.max_cycles, watchers=watchers
    )
    device = "cpu" if device == "auto" and num_envs == 1 else device  # one scene gives a GPU nothing to do
    simulator = Simulator(
        sport, sport.hz, driver_map, rules=rules, limits=limits, device=device, bfloat16=bfloat16
    )
    starts = Starts(replays, sport.hz, chosen.burn_in)
    return BatchedEnv(chosen, simulator, starts, rewards, num_envs, judge, steered, joint, compile)


def _overridden(scenario: Scenario, settings: dict[str, Any]) -> Scenario:
    given = {name: value for name, value in settings.items() if value is not None}
    try:
        plain = msgspec.to_builtins(msgspec.structs.asdict(scenario) | given, enc_hook=lambda v: v.tolist())
        return msgspec.convert(plain, Scenario)
    except (msgspec.ValidationError, AttributeError) as error:
        raise SportsimError(f"bad scenario setting: {error}") from error
