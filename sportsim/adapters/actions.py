"""Checking callers' actions, before any of them reaches the simulator."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sportsim.errors import SportsimError


def checked_action(agent: str, action: object) -> np.ndarray:
    """The action as a new (2,) array."""
    try:
        values = np.asarray(action).copy()
    except (TypeError, ValueError, RuntimeError) as error:
        raise SportsimError(f"the action of {agent} must be two numbers ({error})") from error
    if values.shape != (2,) or values.dtype.kind not in "fiu":
        raise SportsimError(f"the action of {agent} must be two numbers, of shape (2,), not {action!r}")
    if not all(map(math.isfinite, values.tolist())):
        raise SportsimError(f"the action of {agent} is not finite: {values}")
    return values


def checked_actions(agents: Sequence[str], actions: Mapping[str, object]) -> np.ndarray:
    """(A, 2) the agents' actions in order."""
    if not isinstance(actions, Mapping):
        raise SportsimError(f"actions must be a dict with the keys {', '.join(agents)}")
    if missing := [agent for agent in agents if agent not in actions]:
        raise SportsimError(f"no action was given for {', '.join(missing)}")
    if len(actions) > len(agents):
        extra = ", ".join(str(agent) for agent in actions if agent not in agents)
        raise SportsimError(f"an action was given for {extra}, but only {', '.join(agents)} are controlled")
    return np.array([checked_action(agent, actions[agent]) for agent in agents])
