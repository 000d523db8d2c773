"""What a study compares: policies, matchups and real play, each as the drivers of the agents that move on."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sportsim.errors import SportsimError
from sportsim.models.loading import PolicySource, by_agent, resolve_drivers
from sportsim.models.matchups import load_matchups, matchup_name, policies_in
from sportsim.sim.drivers.assignment import Driver, DriverMap, names_by_agent
from sportsim.sim.policy import Policy
from sportsim.sports import Sport
from sportsim.study.folder import REPLAY

type StudySource = PolicySource | Mapping[str, PolicySource]
type Matchups = dict[str, dict[str, Driver]]  # by the source's name


def load_study_sources(
    sources: Sequence[StudySource], sport: Sport, movers: list[int], ruled: bool
) -> Matchups:
    """Each source's drivers. A single policy drives all of the `movers`, and a matchup those that it names."""
    names = [matchup_name(by_agent(source)) for source in sources]
    if len(names) < 2 or len(set(names)) < len(names):
        raise SportsimError(
            f"a study needs two or more sources, each named once; it was given {', '.join(names)}"
        )
    matchups = []
    loaded = resolve_drivers([*map(by_agent, sources)], sport.name)
    for name, source, drivers in zip(names, sources, loaded, strict=True):
        if not all(isinstance(driver, Policy | str) for driver in drivers.values()):
            raise SportsimError(f"a study's drivers must be policies or `replay`, and {name} has another")
        agents = with_ball(movers, sport) if isinstance(source, Mapping) else movers
        matchups.append(drivers_of(agents, drivers, sport))
        if name != REPLAY and not policies_in(matchups[-1].values()):
            raise SportsimError(f"{name} drives nobody who moves on; use --preset team, or --drive")
    return dict(zip(names, load_matchups(matchups, sport, ruled), strict=True))


def with_ball(movers: list[int], sport: Sport) -> list[int]:
    """If every player moves on, so does the ball."""
    everyone = sport.select("all")
    return everyone if {0, *movers} == set(everyone) else movers


def drivers_of(agents: Iterable[int], drivers: Mapping[str, Any], sport: Sport) -> dict[str, Any]:
    """The part of a matchup that concerns those agents."""
    names = names_by_agent(drivers, sport)
    return {sport.agents[agent]: drivers[names[agent]] for agent in agents if agent in names}


def playing_policies(
    matchups: Matchups, sport: Sport, hz: float, burn_in: int, ruled: bool
) -> dict[str, Policy]:
    """Every policy that moves anyone or chooses for him, under a name of its own. Each is checked to fit."""
    named: dict[str, Policy] = {}
    for policy in DriverMap.of([*matchups.values()], sport, hz, burn_in, 1, ruled=ruled).policies:
        named[f"{policy.name} ({len(named) + 1})" if policy.name in named else policy.name] = policy
    return named
