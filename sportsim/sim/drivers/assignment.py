"""Who moves each agent: the replay, a policy, a scripted path, or the caller of `step`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sportsim.errors import SportsimError
from sportsim.sim.policy import Policy
from sportsim.sports import GROUPS, Sport

RULES, REPLAY, CALLER, FIRST_POLICY = range(-1, 3)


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
    """The drivers of K agents, in V variants that scenes choose from."""

    policies: tuple[Policy, ...]
    codes: np.ndarray  # (V, K) RULES, REPLAY, CALLER, or FIRST_POLICY plus the policy's number
    paths: tuple[tuple[int, list[int], np.ndarray], ...]  # variant, agents, (windows or 1, steps, agents, 2)
    departs: np.ndarray  # (V, K) who does not follow the replay
    choosers: (
        np.ndarray
    )  # (V, K) under rules, the code of the driver who chooses when an attacker has the ball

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
        ruled: bool = False,
    ) -> DriverMap:
        """Agents that no name covers are replayed. `watchers` see every frame, whether or not they drive anyone.

        If the game is `ruled`, the rules move the ball, and its driver chooses for attackers whose own cannot.
        """
        policies: list[Policy] = []

        def code_of(driver: object, name: str, agents: list[int]) -> int:
            if isinstance(driver, Policy):
                driver.check_fit(sport, hz, burn_in, agents)
                policies.extend([driver] * (driver not in policies))
                return FIRST_POLICY + policies.index(driver)
            if not isinstance(driver, str) or driver not in ("replay", "caller"):
                raise SportsimError(
                    f"the driver of {name} must be 'replay', a policy or positions, not {driver!r}"
                )
            return CALLER if driver == "caller" else REPLAY

        codes, choosers = (np.full((len(variants), len(sport.agents)), code) for code in (REPLAY, RULES))
        departs, paths = np.zeros(codes.shape, bool), []
        for variant, drivers in enumerate(variants):
            names = names_by_agent(drivers, sport)
            ball = drivers[names.pop(0)] if ruled and 0 in names else None
            for name in sorted(drivers, key=_narrowness):
                if not (agents := sorted(agent for agent in names if names[agent] == name)):
                    continue
                driver: object = drivers[name]
                if isinstance(driver, Handover | np.ndarray):
                    group = sport.select(name)
                    path = _path(driver, name, len(group), burn_in, steps, windows)
                    paths.append((variant, agents, path[:, :, [group.index(i) for i in agents]]))
                    departs[variant, agents] = True
                    driver = driver.then if isinstance(driver, Handover) else "replay"
                codes[variant, agents] = code_of(driver, name, agents)
            for agent in sport.select("offense") if ruled else []:
                code = codes[variant, agent]
                follows_path = code == REPLAY and departs[variant, agent]
                if follows_path or (code >= FIRST_POLICY and not policies[code - FIRST_POLICY].makes_choices):
                    if not (isinstance(ball, str) or (isinstance(ball, Policy) and ball.makes_choices)):
                        raise SportsimError(
                            f"the driver of {sport.agents[agent]} cannot pass or shoot; give `ball` one that can"
                        )
                    code = code_of(ball, "ball", [])
                choosers[variant, agent] = code
        if ruled:
            codes[:, 0] = RULES
        for watcher in watchers:
            code_of(watcher, "", [])
        return cls(tuple(policies), codes, tuple(paths), departs | (codes != REPLAY), choosers)

    @property
    def needs_replay(self) -> np.ndarray:
        """(V,) whether the replay moves anyone or makes any choice, so that a scene cannot outlast it."""
        return (~self.departs | (self.choosers == REPLAY)).any(1)

    def path_places(self, variants: np.ndarray, windows: np.ndarray, steps: int) -> np.ndarray | None:
        """(B, steps, K, 2) the scripted positions of each scene, NaN where there is none."""
        if not self.paths:
            return None
        scripts = np.full((len(variants), steps, self.codes.shape[1], 2), np.nan, np.float32)
        for variant, agents, path in self.paths:
            scenes = np.flatnonzero(variants == variant)
            part = path[windows[scenes] % len(path), :steps]
            scripts[np.ix_(scenes, np.arange(part.shape[1]), np.array(agents))] = part
        return scripts


def names_by_agent(drivers: Mapping[str, object], sport: Sport) -> dict[int, str]:
    """The name that covers each agent. An agent's own name outranks its group's, and that outranks "all"."""
    return {agent: name for name in sorted(drivers, key=_narrowness) for agent in sport.select(name)}


def _narrowness(name: str) -> tuple[bool, bool]:
    return name != "all", name not in GROUPS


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
