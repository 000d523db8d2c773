"""A row of results in which several drivers share the agents."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sportsim.errors import SportsimError
from sportsim.models.matchups import load_matchups
from sportsim.sim.drivers.assignment import Driver, DriverMap
from sportsim.sim.policy import Policy
from sportsim.sports import Sport


@dataclass(frozen=True, eq=False)
class Matchup:
    name: str
    drivers: Mapping[str, Driver]
    sport: Sport
    ruled: bool

    @classmethod
    def of(cls, name: str, drivers: Mapping[str, Any], sport: Sport, ruled: bool = False) -> Matchup:
        """Load the policies that the drivers name, and the ball's if it needs one."""
        return cls(name, load_matchups([drivers], sport, ruled)[0], sport, ruled)

    def driver_map(self, hz: float, burn_in: int) -> DriverMap:
        """It raises if a policy cannot drive its agents there."""
        return DriverMap.of([self.drivers], self.sport, hz, burn_in, 1, ruled=self.ruled)

    def check_fit(self, sport: Sport, hz: float, burn_in: int, agents: list[int]) -> None:
        """Raise unless it can forecast these windows, as `Policy.check_fit` does."""
        if self.driver_map(hz, burn_in).needs_replay[0]:
            raise SportsimError(f"{self.name} replays some agents, which would show it the real future")


type Entrant = Policy | Matchup
