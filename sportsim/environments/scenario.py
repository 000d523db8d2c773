"""A scenario file: the sport, who the caller controls, who drives the rest, and the reward."""

import math
from importlib.resources import files
from pathlib import Path
from typing import Literal

import msgspec

from sportsim._util.files import expanded
from sportsim._util.toml_files import Count, read_toml
from sportsim.data.replays import Replays, load_replays
from sportsim.errors import SportsimError
from sportsim.games.rewards import TERMS
from sportsim.sim.physics import Limits

SCENARIOS = Path(str(files("sportsim.scenarios")))


class Scenario(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: str = ""  # the file's by default
    description: str = ""
    sport: str = "basketball"
    replays: str | None = None  # a store, relative to the file; the sport's bundled plays by default
    controlled: str | tuple[str, ...]
    drivers: dict[str, str] = msgspec.field(default_factory=dict)  # agents not named are replayed
    burn_in: Count = 10
    max_cycles: Count = 40
    limits: Limits | None = None
    rewards: dict[str, float] = msgspec.field(default_factory=lambda: {"imitation": 1.0})
    judge: str | None = None  # the policy of the `likelihood` reward
    actions: Literal["velocity", "grid"] = "velocity"
    rules: Literal["possession"] | None = None  # move the ball by its holder's choices, and keep score

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.rewards) - set(TERMS)):
            raise SportsimError(f"unknown reward {unknown[0]!r}; known rewards: {', '.join(TERMS)}")
        if not all(map(math.isfinite, self.rewards.values())):
            raise SportsimError("the weights of rewards must be finite")
        if "likelihood" in self.rewards and not self.judge:
            raise SportsimError("the reward `likelihood` needs a `judge`, such as basketball/playmaker")
        if "points" in self.rewards and not self.rules:
            raise SportsimError('the reward `points` needs `rules = "possession"`')
        if self.rules and (self.sport != "basketball" or self.controlled not in ("offense", ("offense",))):
            raise SportsimError('the rules of a possession are for basketball, with `controlled = "offense"`')

    def plays(self, instead: Replays | str | Path | None = None) -> Replays:
        return load_replays((self.replays or f"demo-{self.sport}") if instead is None else instead)


def load_scenario(source: str | Path | Scenario) -> Scenario:
    """A shipped scenario by name, or a user's file. Paths in a file are relative to its folder."""
    if isinstance(source, Scenario):
        return source
    shipped = {file.stem: file for file in sorted(SCENARIOS.glob("*.toml"))}
    file = shipped.get(str(source), expanded(source))
    if not file.is_file():
        raise SportsimError(f"no scenario {str(source)!r}; give a TOML file or one of {', '.join(shipped)}")
    scenario = read_toml(file, Scenario)

    def located(name: str) -> str:
        return str(file.parent / name) if (file.parent / name).is_dir() else name

    return msgspec.structs.replace(
        scenario,
        name=scenario.name or file.stem,
        replays=scenario.replays and located(scenario.replays),
        judge=scenario.judge and located(scenario.judge),
        drivers={name: located(driver) for name, driver in scenario.drivers.items()},
    )
