"""What differs between sports: the field, the agents, the clock and the scale of movement."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sportsim.errors import SportsimError

BALL, OFFENSE, DEFENSE = range(3)
GROUPS = ("ball", "offense", "defense")


@dataclass(frozen=True)
class BallRules:
    """How the ball's state is read from positions. Lengths are in the sport's reach, and times in seconds."""

    take: float = 1.0  # a player takes a ball that is this near
    take_speed: float = 3.5  # of the ball relative to him, above which it is only flying by
    keep: float = 1.4  # a holder keeps a ball that is this near
    mouth: float = 0.0  # half the target's width
    rim: float = 0.7  # a ball this near the target has reached it
    settle: float = 0.9  # of holding, before a new shot can follow the last
    turnovers: bool = False  # whether a defender's touch ends the attackers' pass or shot
    pass_speed: float = 10.0  # of a scripted pass
    pass_range: tuple[float, float] = (3.0, 12.0)


@dataclass(frozen=True)
class Sport:
    """Lengths are in `unit`, from a corner of the field. The offense attacks towards x = 0."""

    name: str
    unit: str
    length: float
    width: float
    target: tuple[float, float]  # the hoop or goal under attack
    team_size: int
    hz: float  # the simulator's rate
    player_scale: float  # the speed along one axis, per second, of an action of 1
    ball_scale: float
    reach: float  # a player this near the ball can have it; also the miss threshold of forecasts
    has_keeper: bool = False  # whether the first player of each team keeps goal
    ball: BallRules = BallRules()

    @property
    def size(self) -> np.ndarray:
        return np.array([self.length, self.width], np.float32)

    @property
    def types(self) -> np.ndarray:
        """(K,) BALL, OFFENSE or DEFENSE for each agent."""
        return np.repeat([BALL, OFFENSE, DEFENSE], [1, self.team_size, self.team_size])

    @property
    def agents(self) -> tuple[str, ...]:
        players = (f"{team}_{i}" for team in GROUPS[1:] for i in range(self.team_size))
        return ("ball_0", *players)

    @property
    def keepers(self) -> list[int]:
        """The indices of the goalkeepers, the offense's first; none in a sport without them."""
        return [1, 1 + self.team_size] if self.has_keeper else []

    @property
    def is_keeper(self) -> np.ndarray:
        """(K,) bool."""
        return np.isin(np.arange(len(self.types)), self.keepers)

    @property
    def kinds(self) -> np.ndarray:
        """(K,) `types`, with each keeper a kind of his own. Agents of one kind are interchangeable."""
        return self.types + 2 * self.is_keeper

    @property
    def action_scale(self) -> np.ndarray:
        """(K,) the speed of an action of 1 for each agent."""
        return np.where(self.types == BALL, self.ball_scale, self.player_scale).astype(np.float32)

    def select(self, names: str | Iterable[str]) -> list[int]:
        """The sorted indices of the named agents and groups."""
        known = {"all": list(range(len(self.types)))}
        known |= {group: np.flatnonzero(self.types == kind).tolist() for kind, group in enumerate(GROUPS)}
        known |= {agent: [i] for i, agent in enumerate(self.agents)}
        chosen: set[int] = set()
        for name in [names] if isinstance(names, str) else names:
            if name not in known:
                raise SportsimError(f"{self.name} has no agent or group {name!r}; it has {', '.join(known)}")
            chosen.update(known[name])
        return sorted(chosen)

    def outfield(self, names: str | Iterable[str]) -> list[int]:
        """`select` without the keepers."""
        return [agent for agent in self.select(names) if agent not in self.keepers]
