"""From a user's dict of drivers to one in which names are loaded and somebody looks after the ball."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sportsim._util.names import OURS
from sportsim.errors import SportsimError
from sportsim.models.loading import label_of, resolve_drivers, zoo_names
from sportsim.sim.drivers.assignment import Driver, Handover, names_by_agent
from sportsim.sim.policy import Policy
from sportsim.sports import Sport


def default_ball_driver(sport: Sport) -> str | None:
    name = f"{sport.name}/playmaker"
    return OURS + name if name in zoo_names() else None


def matchup_name(drivers: Mapping[str, Any]) -> str:
    """A short name for headings and tables, such as "playmaker vs gvrnnt" for an offense and a defense."""
    names = {agent: _driver_name(driver) for agent, driver in drivers.items()}
    parts = [names.pop("all")] if "all" in names else []
    if "offense" in names and "defense" in names:
        parts.append(f"{names.pop('offense')} vs {names.pop('defense')}")
    return ", ".join([*parts, *(f"{agent}={name}" for agent, name in names.items())]) or "replay"


def _driver_name(driver: Any) -> str:
    if isinstance(driver, Handover):
        return f"path then {_driver_name(driver.then)}"
    if isinstance(driver, Policy):
        return driver.name
    return label_of(driver) if isinstance(driver, str | Path) else "path"


def policies_in(drivers: Iterable[object]) -> list[Policy]:
    """The policies among some loaded drivers, each once."""
    found = (driver.then if isinstance(driver, Handover) else driver for driver in drivers)
    return list(dict.fromkeys(driver for driver in found if isinstance(driver, Policy)))


def shared_hz(drivers: Iterable[object], sport: Sport, ruled: bool) -> float:
    """The rate at which to simulate: the first that a policy asks for, or else, as under rules, the sport's."""
    return next((policy.hz for policy in policies_in(drivers) if policy.hz and not ruled), sport.hz)


def load_matchups(
    variants: Sequence[Mapping[str, Any]], sport: Sport, ruled: bool
) -> list[dict[str, Driver]]:
    """Load the policies that matchups name, and give the ball a driver wherever it needs one."""
    needed = ruled or any(forgets_ball(drivers, sport) for drivers in variants)
    *matchups, spare = resolve_drivers(
        [*variants, {"ball": default_ball_driver(sport) if needed else None}], sport.name
    )
    return [(with_chooser if ruled else with_mover)(drivers, sport, spare["ball"]) for drivers in matchups]


def with_chooser(drivers: dict[str, Driver], sport: Sport, default: Driver | None) -> dict[str, Driver]:
    """Under rules, the ball's driver chooses for attackers whose own drivers cannot. So it must be able to."""
    name = names_by_agent(drivers, sport).get(0)
    named = drivers[name] if name else None
    if not isinstance(named, Policy | str | None) and name != "all":
        raise SportsimError("under rules the ball moves by its holder's choices, so it can have no path")
    # The replay chooses with hindsight, so only where it is named for the ball itself.
    able = named.makes_choices if isinstance(named, Policy) else isinstance(named, str) and name != "all"
    chooser = named if able else default
    return drivers if chooser is None else drivers | {"ball_0": chooser}


def with_mover(drivers: dict[str, Driver], sport: Sport, default: Driver | None) -> dict[str, Driver]:
    """A replayed ball makes no sense once no player is replayed, so the offense's policy takes it if it can."""
    if not forgets_ball(drivers, sport):
        return drivers
    names = names_by_agent(drivers, sport)
    able = [drivers[names[sport.team_size]], default, drivers[names[2 * sport.team_size]]]
    mover = next((d for d in able if isinstance(d, Policy) and 0 in sport.select(d.drives)), None)
    if mover is None:
        raise SportsimError("every player has a driver but the ball has none; name one for `ball`")
    return drivers | {"ball_0": mover}


def forgets_ball(drivers: Mapping[str, Any], sport: Sport) -> bool:
    names = names_by_agent(drivers, sport)
    driven = {
        agent for agent, name in names.items() if not isinstance(d := drivers[name], str) or d != "replay"
    }
    return 0 not in names and len(driven) == 2 * sport.team_size
