"""The sports that can be named."""

from sportsim.errors import SportsimError
from sportsim.sports.basketball import BASKETBALL
from sportsim.sports.soccer import SOCCER
from sportsim.sports.sport import Sport

SPORTS = {sport.name: sport for sport in [BASKETBALL, SOCCER]}


def get_sport(sport: str | Sport) -> Sport:
    if isinstance(sport, Sport):
        return sport
    if sport not in SPORTS:
        raise SportsimError(f"unknown sport {sport!r}; known sports: {', '.join(SPORTS)}")
    return SPORTS[sport]
