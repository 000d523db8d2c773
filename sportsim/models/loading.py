"""The one place where a name becomes a policy."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from sportsim._util.files import expanded
from sportsim.errors import SportsimError
from sportsim.models.baselines import Still, Velocity
from sportsim.models.folder import MANIFEST, read_policy
from sportsim.sim.drivers import Driver, Handover
from sportsim.sim.policy import Policy

ZOO = Path(str(files("sportsim.zoo")))
RULES = {"velocity": Velocity, "still": Still}


def zoo_names() -> list[str]:
    """The trained policies that ship with sportsim, such as "basketball/gvrnnt-full"."""
    return sorted(manifest.parent.relative_to(ZOO).as_posix() for manifest in ZOO.glob(f"*/*/{MANIFEST}"))


def load_policy(
    source: str | Path | Policy, *, sport: str = "basketball", into: Policy | None = None
) -> Policy:
    """A policy by zoo name, baseline name or folder. A zoo name with no sport, like "linear", is `sport`'s.

    `into` is an instance of your own class, to receive the weights that were saved from one.
    """
    if isinstance(source, Policy):
        return source
    if source in RULES:
        return RULES[str(source)]()
    policy = read_policy(_folder(source, sport), into)
    policy.label = str(source)
    return policy


def _folder(source: str | Path, sport: str) -> Path:
    shipped, folder = zoo_names(), expanded(source)
    if source in shipped:
        return ZOO / source
    if isinstance(source, str) and f"{sport}/{source}" in shipped and not (folder / MANIFEST).exists():
        return ZOO / sport / source
    if not folder.exists():
        raise SportsimError(f"no policy or folder {str(source)!r}; known: {', '.join([*RULES, *shipped])}")
    return folder


def by_agent(drivers: Any) -> Mapping[str, Any]:
    """One driver given alone is everyone's."""
    return drivers if isinstance(drivers, Mapping) else {"all": drivers}


def resolve_drivers(variants: Sequence[Mapping[str, Any]], sport: str) -> list[dict[str, Driver]]:
    """Users' drivers with names loaded. A policy named twice, however spelled, drives its agents jointly."""
    loaded: dict[str | Path, Policy] = {}

    def load(source: str | Path) -> Policy:
        key = source if source in RULES else _folder(source, sport).resolve()
        if key not in loaded:
            loaded[key] = load_policy(source, sport=sport)
        return loaded[key]

    def resolve(driver: Any) -> Any:
        if isinstance(driver, Handover):
            return Handover(driver.path, resolve(driver.then))
        if isinstance(driver, str | Path):
            return driver if driver == "replay" else load(driver)
        return (
            np.asarray(driver) if isinstance(driver, list | tuple) or hasattr(driver, "__array__") else driver
        )

    return [{name: resolve(driver) for name, driver in drivers.items()} for drivers in variants]
