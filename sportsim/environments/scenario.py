"""A scenario file: the sport, who the caller controls, who drives the rest, and the reward."""

from importlib.resources import files
from pathlib import Path
from typing import Literal

import msgspec

from sportsim._util.files import expanded
from sportsim._util.names import OURS
from sportsim._util.toml_files import Count, read_toml
from sportsim.data.replays import Replays, load_replays, locate_replays
from sportsim.errors import SportsimError
from sportsim.models.loading import BASELINES, locate_policy, zoo_names
from sportsim.sim.physics.movement import Limits

SCENARIOS = Path(str(files("sportsim.scenarios")))


class Scenario(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """What a scenario file holds. `parallel_env` says more of each setting.

    Args:
        name: By default it is the file's.
        description: One sentence about the task.
        sport: The name of a registered sport.
        replays: A store, relative to the file. By default the sport's bundled plays are used.
        controlled: The agents or groups whose actions the caller gives, or a role.
        drivers: "replay" or a policy's name for each other agent or group. Those not named are replayed.
        burn_in: How many real frames are replayed before the first step.
        max_cycles: The most steps of an episode.
        limits: Limits on speed and acceleration.
        rewards: The weight of each reward term.
        judge: The policy behind the `likelihood` reward.
        actions: "velocity" or "grid".
        rules: The name of rules that move the ball and keep score, or a file of them.
        contact: Whether players are kept from running through each other. By default the rules decide.
    """

    name: str = ""
    description: str = ""
    sport: str = "basketball"
    replays: str | None = None
    controlled: str | tuple[str, ...]
    drivers: dict[str, str] = msgspec.field(default_factory=dict)
    burn_in: Count = 10
    max_cycles: Count = 40
    limits: Limits | None = None
    rewards: dict[str, float] = msgspec.field(default_factory=lambda: {"imitation": 1.0})
    judge: str | None = None
    actions: Literal["velocity", "grid"] = "velocity"
    rules: str | None = None
    contact: bool | None = None

    def plays(self, instead: Replays | str | Path | None = None) -> Replays:
        return load_replays((self.replays or f"{OURS}demo-{self.sport}") if instead is None else instead)


def load_scenario(source: str | Path | Scenario) -> Scenario:
    """A shipped scenario by name, or a user's file. Paths in a file are relative to its folder."""
    if isinstance(source, Scenario):
        return source
    shipped = {file.stem: file for file in sorted(SCENARIOS.glob("*.toml"))}
    file = shipped.get(str(source), expanded(source))
    if not file.is_file():
        raise SportsimError(f"no scenario {str(source)!r}; give a TOML file or one of {', '.join(shipped)}")
    scenario = read_toml(file, Scenario)

    def policy(name: str) -> str:
        if name in ("replay", *BASELINES):
            return name
        if (file.parent / name).is_dir():
            return str(locate_policy(name, scenario.sport, file.parent.absolute()))
        # Otherwise a zoo name means the zoo's, whatever the current folder holds.
        return OURS + name if {name, f"{scenario.sport}/{name}"} & set(zoo_names()) else name

    def replays(name: str) -> str:
        return str(locate_replays(name, file.parent.absolute())) if (file.parent / name).is_dir() else name

    return msgspec.structs.replace(
        scenario,
        name=scenario.name or file.stem,
        replays=scenario.replays and replays(scenario.replays),
        rules=str(file.parent / rules) if (rules := scenario.rules) and rules.endswith(".toml") else rules,
        judge=scenario.judge and policy(scenario.judge),
        drivers={name: policy(driver) for name, driver in scenario.drivers.items()},
    )
