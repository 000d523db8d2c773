"""Who moves each agent: the replay, a policy, a scripted path, or the caller of `step`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sportsim.errors import SportsimError
from sportsim.sim.policy import Policy
from sportsim.sports import GROUPS, Sport

REPLAY, CALLER, FIRST_POLICY = range(3)


@dataclass(frozen=True, eq=False)
class Handover:
    """A driver that follows a path and then hands over to a policy.

    Args:
        path: (steps, 2) positions, or (steps, agents, 2) for a group. It is followed wherever it is not NaN.
        then: The policy, or its name, that drives at all other times.
    """

    path: np.ndarray
    then: Policy | str


type Driver = Policy | np.ndarray | Handover | Literal["replay", "caller"]


@dataclass(frozen=True, eq=False)
class DriverMap:
    """The drivers of K agents, in one or more variants that scenes choose from."""

    policies: tuple[Policy, ...]
    codes: np.ndarray  # (V, K) REPLAY, CALLER, or FIRST_POLICY plus the policy's number
    paths: tuple[tuple[int, list[int], np.ndarray], ...]  # variant, agents, (windows or 1, steps, agents, 2)

    @classmethod
    def of(
        cls,
        variants: Sequence[Mapping[str, Driver]],
        sport: Sport,
        hz: float,
        burn_in: int,
        steps: int,
        windows: int = 1,
        watchers: Sequence[Policy] = (),
    ) -> DriverMap:
        """Agents that no name covers are replayed. An agent's own name outranks its group, and that "all".

        `watchers` see every frame, whether or not they drive anyone.
        """
        policies: list[Policy] = []
        codes = np.full((len(variants), len(sport.agents)), REPLAY)
        paths = []
        for variant, drivers in enumerate(variants):
            for name, agents in _assigned(drivers, sport).items():
                driver, group = drivers[name], sport.select(name)
                if isinstance(driver, Handover | np.ndarray):
                    path = _path(driver, name, len(group), burn_in, steps, windows)
                    paths.append((variant, agents, path[:, :, [group.index(i) for i in agents]]))
                    driver = driver.then if isinstance(driver, Handover) else "replay"
                if isinstance(driver, Policy):
                    driver.check_fit(sport, hz, burn_in, agents)
                    if driver not in policies:
                        policies.append(driver)
                    codes[variant, agents] = FIRST_POLICY + policies.index(driver)
                elif not isinstance(driver, str) or driver not in ("replay", "caller"):
                    raise SportsimError(
                        f"the driver of {name} must be 'replay', a policy or positions, not {driver!r}"
                    )
                elif driver == "caller":
                    codes[variant, agents] = CALLER
        for watcher in watchers:
            watcher.check_fit(sport, hz, burn_in, [])
            policies += [watcher] * (watcher not in policies)
        return cls(tuple(policies), codes, tuple(paths))

    @property
    def departs(self) -> np.ndarray:
        """(V, K) who does not follow the replay."""
        departs = self.codes != REPLAY
        for variant, agents, _ in self.paths:
            departs[variant, agents] = True
        return departs

    def scripts(self, variants: np.ndarray, windows: np.ndarray, steps: int) -> np.ndarray | None:
        """(B, steps, K, 2) the scripted positions of each scene, NaN where there is none."""
        if not self.paths:
            return None
        scripts = np.full((len(variants), steps, self.codes.shape[1], 2), np.nan, np.float32)
        for variant, agents, path in self.paths:
            scenes = np.flatnonzero(variants == variant)
            part = path[windows[scenes] % len(path), :steps]
            scripts[np.ix_(scenes, np.arange(part.shape[1]), np.array(agents))] = part
        return scripts


def _assigned(drivers: Mapping[str, Driver], sport: Sport) -> dict[str, list[int]]:
    """The agents that each name is left with, once more specific names have taken theirs."""
    by_breadth = sorted(drivers, key=lambda name: (name != "all", name not in GROUPS))
    owner = {agent: name for name in by_breadth for agent in sport.select(name)}
    return {
        name: sorted(a for a in owner if owner[a] == name) for name in by_breadth if name in owner.values()
    }


def _path(
    driver: Handover | np.ndarray, name: str, agents: int, burn_in: int, steps: int, windows: int
) -> np.ndarray:
    """A user's path as (windows or 1, steps, agents, 2)."""
    partial = isinstance(driver, Handover)
    given = np.asarray(driver.path if isinstance(driver, Handover) else driver, np.float32)
    path = given
    if agents == 1 and (
        path.ndim == 2 or (path.ndim == 3 and path.shape[1] != 1) or path.shape == (windows, steps, 2)
    ):
        path = path[..., None, :]
    if path.ndim == 3:
        path = path[None]
    frames = path.shape[1] if path.ndim == 4 else -1
    fits = frames in (steps, burn_in + steps) or (partial and 0 < frames < steps)
    if not fits or path.shape[2:] != (agents, 2) or len(path) not in (1, windows):
        each = f"{steps}, 2" if agents == 1 else f"{steps}, {agents}, 2"
        raise SportsimError(
            f"the path of {name} has shape {given.shape}; it must be ({each}) or ({windows}, {each})"
        )
    path = path[:, -steps:]
    if np.isinf(path).any() or (np.isnan(path).any() and not partial):
        raise SportsimError(f"the path of {name} is not finite")
    return np.pad(path, [(0, 0), (0, steps - path.shape[1]), (0, 0), (0, 0)], constant_values=np.nan)
