"""What each sport's results are compared with: a paper's table, the usual classes of shot, and a league's logs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sportsim.games.basketball.rules import Possession
from sportsim.games.registry import RULES
from sportsim.sim.rules import Rules
from sportsim.sports import BASKETBALL, SOCCER, Sport

YEH_TABLES = {
    BASKETBALL: "Table 1",
    SOCCER: "Table 3",
}  # where Yeh et al. (2019) report each sport's forecasts


@dataclass(frozen=True)
class Reference:
    """What simulated possessions are measured against. Lengths are in the sport's unit."""

    bands: tuple[float, ...]  # the distances from the target that divide one class of shot from the next
    open_beyond: float  # a shot is open if the nearest defender is further away than this
    # For each play of a league's logs: "points", and how often each kind of turnover ends it.
    league: Mapping[str, float] = field(default_factory=dict)


def usual_rules(sport: Sport) -> Rules | None:
    """The first rules that the sport has, if any."""
    return next(iter(RULES.get(sport.name, {}).values()), None)


def reference_for(rules: Rules, sport: Sport) -> Reference:
    """A game of which nothing is known has five equal bands to the halfway line, and no league."""
    if isinstance(rules, Possession):
        return Reference((5, 15, 22, 28), 6, rules.fitted.league)
    return Reference(tuple(sport.length * tenths / 10 for tenths in range(1, 5)), 2 * sport.reach)
