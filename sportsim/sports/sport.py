"""What differs between sports: the field, the agents, the clock and the scale of movement."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from sportsim.errors import SportsimError
from sportsim.sports.markings import Colour, Marking, check_positive, checked_colour
from sportsim.sports.units import METRES

BALL, OFFENSE, DEFENSE = range(3)
GROUPS = ("ball", "offense", "defense")
_LARGEST_TEAM = 50
_DERIVED: Any = None  # a default that is worked out from the other fields


@dataclass(frozen=True)
class BallRules:
    """How passes, shots and who has the ball are inferred from positions.

    Lengths are multiples of the sport's `reach`, and speeds are those lengths per second.

    Args:
        take: A player can gain a ball that is this near.
        take_speed: He cannot gain a ball that moves faster than this relative to him.
        keep: A holder keeps a ball that is this near.
        mouth: Half the width of the goal, or 0 for a hoop.
        rim: A ball this near the target has reached it.
        settle: The seconds for which attackers must hold the ball between two shots.
        turnovers: Whether a defender's touch ends the attackers' pass or shot.
        pass_speed: The speed of a scripted pass.
        pass_range: The shortest and longest pass that evaluation tries as a counterfactual.
    """

    take: float = 1.0
    take_speed: float = 3.5
    keep: float = 1.4
    mouth: float = 0.0
    rim: float = 0.7
    settle: float = 0.9
    turnovers: bool = False
    pass_speed: float = 10.0
    pass_range: tuple[float, float] = (3.0, 12.0)

    def __post_init__(self) -> None:
        for name in ("take", "take_speed", "keep", "mouth", "rim", "settle", "pass_speed"):
            if name not in ("mouth", "settle") or getattr(self, name) != 0:
                check_positive(name, getattr(self, name))
        object.__setattr__(self, "pass_range", _pair("pass_range", self.pass_range))


@dataclass(frozen=True)
class Hoop:
    """A raised target. When tracking is cut into plays, a shot that arrives there ends the possession.

    Args:
        radius: How near the target the ball must come, in the sport's unit.
        heights: The range of heights at which it must do so, where the data gives its height.
    """

    radius: float
    heights: tuple[float, float]

    def __post_init__(self) -> None:
        check_positive("a hoop's radius", self.radius)
        object.__setattr__(self, "heights", _pair("a hoop's heights", self.heights))


@dataclass(frozen=True)
class Sport:
    """Two teams and a ball on a rectangular field. Positions start at a corner, and the offense attacks x = 0.

    Args:
        name: Lower-case letters, digits, `-` and `_`. Stores, policies and scenarios refer to it.
        length: The field's extent along x.
        width: Its extent along y.
        team_size: The players of one team on the field, including any keeper.
        unit: The unit of every length: "m", "cm", "ft" or "yd".
        target: The (x, y) of the goal or hoop under attack. By default, the middle of the line x = 0.
        hz: The simulator's steps per second.
        player_scale: A player's speed along one axis for an action of 1. By default, 15 m/s.
        ball_scale: The same for the ball. By default, 60 m/s. Importing splits a play at faster jumps.
        reach: How near the ball a player must be to have it, and the error at which a forecast
            counts as a miss. By default, 1 m.
        has_keeper: Whether the first player of each team keeps goal.
        ball: How passes, shots and who has the ball are inferred from positions.
        hoop: A raised target, if possessions should be cut where a shot arrives at it.
        infer_stoppages: Whether importing drops the time after the ball leaves the field or lies still,
            where the data does not say when it is in play.
        floor: The colour under the markings, or None if they cover the whole field.
        markings: What is painted on the field, in order. By default, an outline, a halfway line and targets.
    """

    name: str
    _: KW_ONLY
    length: float
    width: float
    team_size: int
    unit: str = "m"
    target: tuple[float, float] = _DERIVED
    hz: float = 10.0
    player_scale: float = _DERIVED
    ball_scale: float = _DERIVED
    reach: float = _DERIVED
    has_keeper: bool = False
    ball: BallRules = field(default_factory=BallRules)
    hoop: Hoop | None = None
    infer_stoppages: bool = False
    floor: Colour | None = (164, 200, 190)
    # A sport is hashed for every frame that is drawn, and hashing its markings would be slow.
    markings: Sequence[Marking] = field(default=(), hash=False, repr=False)

    def __post_init__(self) -> None:
        def put(name: str, value: object) -> None:
            object.__setattr__(self, name, value)

        if not isinstance(self.name, str) or not re.fullmatch(r"[a-z][a-z0-9_-]*", self.name):
            raise SportsimError(f"a sport's name must be lower case, like 'ice-hockey', not {self.name!r}")
        if self.unit not in list(METRES):
            raise SportsimError(f"unknown unit {self.unit!r}; choose from {', '.join(METRES)}")
        for name, metres in {"player_scale": 15, "ball_scale": 60, "reach": 1}.items():
            if getattr(self, name) is None:
                put(name, metres / METRES[self.unit])
        for name in ("length", "width", "hz", "player_scale", "ball_scale", "reach"):
            check_positive(name, getattr(self, name))
            put(name, float(getattr(self, name)))
        for name, kind in {"has_keeper": bool, "ball": BallRules, "hoop": Hoop}.items():
            if not isinstance(value := getattr(self, name), kind) and (name, value) != ("hoop", None):
                raise SportsimError(f"{name} must be a {kind.__name__}, not {value!r}")
        if self.team_size not in (sizes := range(1 + self.has_keeper, _LARGEST_TEAM + 1)):
            raise SportsimError(f"team_size must be from {sizes[0]} to {sizes[-1]}, not {self.team_size!r}")
        put("team_size", int(self.team_size))
        put("target", (0.0, self.width / 2) if self.target is None else _pair("target", self.target))
        if not (0 <= self.target[0] < self.length / 2 and 0 <= self.target[1] <= self.width):
            raise SportsimError(f"target must be on the field, in the half nearest x = 0, not {self.target}")
        if not isinstance(self.markings, Sequence) or not all(isinstance(m, Marking) for m in self.markings):
            raise SportsimError("markings must be a list of sportsim.Marking")
        put("markings", tuple(self.markings))
        put("floor", None if self.floor is None else checked_colour(self.floor))

    def definition(self, scales: bool = False) -> dict[str, Any]:
        """The fields that give stored positions their meaning, as JSON values.

        Args:
            scales: Whether to add those that a trained policy's inputs and actions also depend on.
        """
        names = ["unit", "length", "width", "team_size", "has_keeper"]
        names += ["player_scale", "ball_scale", "reach"] if scales else []
        return {name: getattr(self, name) for name in names} | {"target": list(self.target)}

    @property
    def size(self) -> np.ndarray:
        """(2,) the length and the width."""
        return np.array([self.length, self.width], np.float32)

    @property
    def types(self) -> np.ndarray:
        """(K,) BALL, OFFENSE or DEFENSE for each agent."""
        return np.repeat([BALL, OFFENSE, DEFENSE], [1, self.team_size, self.team_size])

    @property
    def agents(self) -> tuple[str, ...]:
        """The K agents' names, in the order of every array: the ball, the offense, then the defense."""
        players = (f"{team}_{i}" for team in GROUPS[1:] for i in range(self.team_size))
        return ("ball_0", *players)

    @property
    def keepers(self) -> list[int]:
        """The indices of the goalkeepers, the offense's first; none in a sport without them."""
        return [1, 1 + self.team_size] if self.has_keeper else []

    @property
    def is_keeper(self) -> np.ndarray:
        """(K,) whether each agent is a goalkeeper."""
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
        """The sorted indices of some agents.

        Args:
            names: Agents such as "offense_2", and groups: "ball", "offense", "defense" or "all".
        """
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


def _pair(name: str, value: Any) -> tuple[float, float]:
    try:
        first, second = map(float, value)
    except (TypeError, ValueError) as error:
        raise SportsimError(f"{name} must be two numbers, not {value!r}") from error
    return first, second
