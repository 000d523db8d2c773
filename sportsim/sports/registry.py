"""The sports that stores, policies, recipes and scenarios can refer to by name."""

import copyreg
from collections.abc import Mapping

from sportsim.errors import SportsimError
from sportsim.sports.basketball import BASKETBALL
from sportsim.sports.soccer import SOCCER
from sportsim.sports.sport import Sport

_BUILT_IN = (BASKETBALL, SOCCER)
SPORTS = {sport.name: sport for sport in _BUILT_IN}


def register_sport(sport: Sport) -> Sport:
    """Make a sport known by its name in this process, and return it.

    Args:
        sport: The definition. Registering an equal one again does nothing; a different one is refused.
    """
    if not isinstance(sport, Sport):
        raise SportsimError(f"register_sport takes a sportsim.Sport, not {type(sport).__name__}")
    if SPORTS.setdefault(sport.name, sport) != sport:
        raise SportsimError(f"a different sport is already registered as {sport.name!r}; choose another name")
    return SPORTS[sport.name]


def get_sport(sport: str | Sport) -> Sport:
    if isinstance(sport, Sport):
        return sport
    if sport not in SPORTS:
        raise SportsimError(
            f"unknown sport {sport!r}; known sports: {', '.join(SPORTS)}. Add yours with sportsim.register_sport"
        )
    return SPORTS[sport]


def check_definition(sport: Sport, saved: Mapping[str, object], owner: object) -> None:
    """Refuse a store or policy, `owner`, whose `saved` sizes come from another sport of the same name."""
    for name, value in sport.definition(scales=True).items():
        if saved.get(name, value) != value:
            raise SportsimError(
                f"{owner} was made for a {sport.name} whose {name} is {saved[name]!r}, not {value!r}; "
                "pass its own definition to sportsim.register_sport"
            )


# Every process knows the built-in sports, so copies and pickles carry their names and not all their markings.
copyreg.pickle(
    Sport, lambda sport: (get_sport, (sport.name,)) if sport in _BUILT_IN else sport.__reduce_ex__(4)
)
