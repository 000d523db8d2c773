"""The one place where a name becomes a policy."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sportsim._util.files import expanded
from sportsim._util.names import OURS, refuse_ambiguous
from sportsim.data.coverage import Coverage
from sportsim.errors import SportsimError
from sportsim.models.baselines import Still, Velocity
from sportsim.models.folder import MANIFEST, POLICY, ZOO, read_policy
from sportsim.sim.drivers.assignment import Driver, Handover
from sportsim.sim.policy import Policy

type PolicySource = str | Path | Policy  # a zoo name, a baseline's name, a folder, or the policy itself
FIXED = {"velocity": Velocity, "still": Still}  # the baselines that have no weights
BASELINES = (*FIXED, "linear")  # these names never mean a folder


def zoo_names() -> list[str]:
    """The trained policies that ship with sportsim, such as "basketball/gvrnnt-full"."""
    found = (folder for folder in ZOO.glob("*/*/") if (folder / MANIFEST).exists() or POLICY.is_in(folder))
    return sorted(folder.relative_to(ZOO).as_posix() for folder in found)


def load_policy(source: PolicySource, *, sport: str = "basketball", into: Policy | None = None) -> Policy:
    """Load a policy. No code from its folder is run.

    Args:
        source: A zoo name, "velocity", "still", or a policy's folder. A policy is returned as it is.
            Where a folder has a zoo policy's name, say which is meant: "./playmaker" or "sportsim:playmaker".
        sport: The sport of a zoo name that is given without one, such as "playmaker".
        into: An instance of your own class, to receive the weights that were saved from one.
    """
    if isinstance(source, Policy):
        return source
    if label_of(source) in FIXED:
        return FIXED[label_of(source)]()
    policy = read_policy(locate_policy(source, sport), into)
    policy.label = label_of(source)
    return policy


def label_of(source: str | Path) -> str:
    """What a policy from that source is called. A folder is never called by the name of one of ours."""
    if isinstance(source, str):
        return source.removeprefix(OURS)
    names = {*FIXED, *zoo_names(), *(Path(name).name for name in zoo_names())}
    return f"./{source.as_posix()}" if source.as_posix() in names else str(source)


def locate_policy(source: str | Path, sport: str, beside: Path = Path()) -> Path:
    """The folder that a zoo name or a path means. A relative path starts from the folder `beside`."""
    shipped, theirs = zoo_names(), beside / expanded(source)
    if isinstance(source, str):
        name = source.removeprefix(OURS)
        full = name if name in shipped else f"{sport}/{name}"
        if full in shipped:
            if name == source and name not in BASELINES and theirs.is_dir():
                refuse_ambiguous(name, theirs, ZOO / full, "the zoo's policy")
            return ZOO / full
        if name in BASELINES:
            raise SportsimError(
                f"the zoo has no {name} for {sport}; for a folder of that name, write ./{name}"
            )
    if not theirs.exists():
        raise SportsimError(f"no policy or folder {str(source)!r}; known: {', '.join([*FIXED, *shipped])}")
    return theirs


def load_weights(policy: Policy, name: str) -> None:
    """Give `policy` the weights of a model of the same family and size, which may play another sport."""
    assert policy.sport is not None
    source = load_policy(name, sport=policy.sport.name)
    ours, theirs = policy.state_dict(), source.state_dict()
    for key in sorted(ours | theirs):
        fits = key in ours and key in theirs and ours[key].shape == theirs[key].shape
        if not fits and not key.endswith(".keeper"):  # only some sports have a `KeeperMark`
            raise SportsimError(f"cannot start from {name}: it is another family or size ({key} differs)")
    policy.load_state_dict(theirs, strict=False)
    if source.sport == policy.sport:
        # Its plays are no fair test of the new weights either, and if they are unknown, they stay so.
        policy.trained_on = source.trained_on or Coverage()


def by_agent(drivers: Any) -> Mapping[str, Any]:
    """The drivers by agent or group. A single driver drives all agents."""
    return drivers if isinstance(drivers, Mapping) else {"all": drivers}


def resolve_drivers(variants: Sequence[Mapping[str, Any]], sport: str) -> list[dict[str, Driver]]:
    """Load the policies that drivers name. Each is loaded once, however spelled, and drives its agents jointly."""
    loaded: dict[str | Path, Policy] = {}

    def load(source: str | Path) -> Policy:
        key = label_of(source) if label_of(source) in FIXED else locate_policy(source, sport).resolve()
        if key not in loaded:
            loaded[key] = load_policy(source, sport=sport)
        return loaded[key]

    def resolve(driver: Any) -> Any:
        if isinstance(driver, Handover):
            return Handover(driver.path, resolve(driver.then))
        if isinstance(driver, str | Path):
            return driver if driver == "replay" else load(driver)
        is_path = isinstance(driver, list | tuple) or hasattr(driver, "__array__")
        return np.asarray(driver) if is_path else driver

    return [{name: resolve(driver) for name, driver in drivers.items()} for drivers in variants]
