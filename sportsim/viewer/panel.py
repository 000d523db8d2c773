"""What one of the viewer's fields shows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sportsim.errors import SportsimError
from sportsim.models.matchups import load_matchups, policies_in
from sportsim.sim.drivers.assignment import Driver, names_by_agent
from sportsim.sim.policy import Policy
from sportsim.sim.rules import Rules
from sportsim.sports import Sport


@dataclass(frozen=True, eq=False)
class Panel:
    """A matchup or, with no policy, the real play."""

    title: str
    sport: Sport
    movers: dict[int, Policy]  # by agent; the others follow the replay until the user moves them
    chooser: Driver | None  # under rules, the ball's driver
    rules: Rules | None
    device: str

    @classmethod
    def of(
        cls,
        title: str,
        drivers: Mapping[str, Any],
        sport: Sport,
        rules: Rules | None = None,
        device: str = "cpu",
    ) -> Panel:
        (loaded,) = load_matchups([drivers], sport, bool(rules))
        by_agent = {agent: loaded[name] for agent, name in names_by_agent(loaded, sport).items()}
        chooser = by_agent.pop(0, None) if rules else None
        movers = {agent: driver for agent, driver in by_agent.items() if isinstance(driver, Policy)}
        return cls(title, sport, movers, chooser, rules, device)

    @property
    def policies(self) -> list[Policy]:
        return policies_in(self.movers.values())

    def policy_for(self, agent: int) -> Policy:
        """The agent's own policy or, for one who is replayed, the first that could take him over."""
        able = [policy for policy in self.policies if agent in self.sport.select(policy.drives)]
        if not able:
            groups = dict.fromkeys(group for policy in self.policies for group in policy.drives)
            raise SportsimError(f"{self.title} drives only {' and '.join(groups)}")
        return self.movers.get(agent, able[0])
