"""From the names of a scenario, replays and policies to a `BatchedEnv`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from sportsim.data.replays import Replays
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.draws import EpisodeDraws, controlled_agents
from sportsim.environments.scenario import Scenario, load_scenario
from sportsim.errors import SportsimError
from sportsim.games.registry import get_rules
from sportsim.games.rewards import checked_rewards
from sportsim.models.loading import by_agent, resolve_drivers
from sportsim.models.matchups import default_ball_driver, forgets_ball, with_chooser, with_mover
from sportsim.sim.drivers.assignment import DriverMap
from sportsim.sim.physics.movement import Limits
from sportsim.sim.policy import Policy
from sportsim.sim.rollouts.starts import Starts
from sportsim.sim.simulator import Simulator


def build_batch(
    scenario: str | Path | Scenario,
    num_envs: int = 1,
    *,
    replays: Replays | str | Path | None = None,
    split: str | None = None,
    drivers: Any = None,
    rewards: Mapping[Any, float] | None = None,
    judge: Policy | str | Path | None = None,
    limits: Any = "scenario",
    rules: Any = "scenario",
    steered: Policy | str | Path | None = None,
    joint: bool = False,
    on_device: bool = False,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
    **settings: Any,
) -> BatchedEnv:
    """The arguments are those of `parallel_env`, and `steered`, `joint` and `on_device` those of `BatchedEnv`."""
    chosen = _overridden(load_scenario(scenario), settings)
    replays, judge = chosen.plays(replays), judge or chosen.judge
    sport, drivers = replays.sport, {} if drivers is None else by_agent(drivers)
    if sport.name != chosen.sport:
        raise SportsimError(f"the scenario is for {chosen.sport}, but the replays are {sport.name}")
    rules = get_rules(chosen.rules if rules == "scenario" else rules, sport.name)
    default_limits = chosen.limits or (rules and rules.limits)
    limits = default_limits if limits == "scenario" else Limits.of(limits or None)
    contact = bool(rules and rules.contact) if chosen.contact is None else chosen.contact
    controlled, role = controlled_agents(chosen.controlled, sport)
    controlled = [agent for agent in controlled if agent or not rules]  # rules move the ball
    if not controlled:
        raise SportsimError(f"`controlled` must name at least one {'player' if rules else 'agent'}")
    rewards = checked_rewards(
        chosen.rewards if rewards is None else rewards, sport.types[controlled], bool(judge), bool(rules)
    )
    for name in drivers:
        if set(sport.select(name)) <= set(controlled):
            raise SportsimError(
                f"{name} has a driver but is also controlled; change `controlled` or `drivers`"
            )

    # A driver given here for a group also replaces what the file says of that group's members.
    replaced = set(sport.select(drivers))
    named = {
        name: driver for name, driver in chosen.drivers.items() if not set(sport.select(name)) <= replaced
    }
    # They are loaded together, so that a policy that is named for several jobs runs once.
    jobs = {"judge": judge if "likelihood" in rewards else None, "steered": steered}
    matchup, callers = {**named, **drivers}, {sport.agents[i]: "caller" for i in controlled}
    needs_mover = bool(matchup) and not rules and forgets_ball(matchup | callers, sport)
    jobs["ball"] = default_ball_driver(sport) if rules or needs_mover else None
    matchup, loaded = resolve_drivers([matchup, jobs], sport.name)
    judge, steered, spare = (job if isinstance(job, Policy) else None for job in loaded.values())
    if rules:
        matchup = with_chooser(matchup, sport, spare)
    if jobs["judge"] and not (judge and judge.likelihood):
        raise SportsimError("the `judge` gives no likelihood; try basketball/playmaker")
    individuals = sport.select(set(matchup) & set(sport.agents[1:]) - set(callers))
    matchup |= dict.fromkeys(callers, steered or "caller")
    matchup = with_mover(matchup, sport, spare) if needs_mover else matchup

    frames, watchers = (chosen.burn_in, chosen.max_cycles), [judge] if judge else []
    simulator = Simulator(
        sport,
        sport.hz,
        DriverMap.of([matchup], sport, sport.hz, *frames, watchers=watchers, ruled=bool(rules)),
        rules=rules,
        limits=limits,
        contact=contact,
        infer_ball=any(map(callable, rewards)),
        device="cpu" if device == "auto" and num_envs == 1 else device,  # one scene gives a GPU nothing to do
        bfloat16=bfloat16,
    )
    starts = Starts(replays, sport.hz, chosen.burn_in)
    draws = EpisodeDraws(
        starts, _in_split(replays, split), controlled, role, individuals, openings=bool(rules)
    )
    chooser = ball if isinstance(ball := matchup.get("ball_0"), Policy) else spare
    options: dict[str, Any] = {"joint": joint, "judge": judge, "steered": steered, "chooser": chooser}
    return BatchedEnv(
        chosen, simulator, draws, rewards, num_envs, on_device=on_device, compile=compile, **options
    )


def _in_split(replays: Replays, split: str | None) -> np.ndarray:
    """(P,) the plays that episodes are drawn from. A whole store gives its training split, if it has one."""
    allowed = np.isin(replays.rows, replays.split(split or "train").rows)
    if split is None and (replays.chosen is not None or not allowed.any()):
        return np.ones(len(replays), bool)
    if not allowed.any():
        raise SportsimError(f"these replays have no play in the {split} split")
    return allowed


def _overridden(scenario: Scenario, settings: dict[str, Any]) -> Scenario:
    given = {name: value for name, value in settings.items() if value is not None}
    try:
        plain = msgspec.to_builtins(msgspec.structs.asdict(scenario) | given, enc_hook=lambda v: v.tolist())
        return msgspec.convert(plain, Scenario)
    except (msgspec.ValidationError, AttributeError) as error:
        raise SportsimError(f"bad scenario setting: {error}") from error
