"""Spaces, and checking callers' actions before any of them reaches the simulator."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from sportsim.environments.batched import BatchedEnv
from sportsim.errors import SportsimError
from sportsim.sim.observations import BOUND

_MOST_STEER = 6.0  # standard deviations


def observation_space(size: int) -> Box:
    return Box(-BOUND, BOUND, (size,))


class ActionFormat:
    """The actions of `agents` of a batch's controlled agents, side by side in one vector."""

    def __init__(self, batch: BatchedEnv, agents: int = 1) -> None:
        counts, self._device = None if batch.steered else batch.controls.counts, batch.simulator.device
        self._batch_shape = (batch.count, len(batch.controlled), batch.action_size)
        self._counts = None if counts is None else np.array(counts * agents)
        self._device_counts = None if counts is None else torch.tensor(self._counts, device=self._device)
        self._bound, size = _MOST_STEER if batch.steered else 1.0, agents * batch.action_size
        self.shape = () if counts and size == 1 else (size,)

    def space(self) -> Space:
        if self._counts is None:
            return Box(-self._bound, self._bound, self.shape)
        return MultiDiscrete(self._counts) if self.shape else Discrete(int(self._counts[0]))

    def checked(self, whose: str, action: object, batch: tuple[int, ...] = ()) -> np.ndarray:
        """A new array of the action, or of a batch of them."""
        try:
            values = np.array(action)
        except (TypeError, ValueError, RuntimeError) as error:
            raise SportsimError(f"the action of {whose} must be numbers ({error})") from error
        kinds, what = ("fiu", "numbers") if self._counts is None else ("iu", "whole numbers")
        if values.shape != batch + self.shape or values.dtype.kind not in kinds:
            found = f"{values.dtype} of shape {values.shape}" if batch else repr(action)
            raise SportsimError(
                f"the action of {whose} must be {what}, of shape {batch + self.shape}, not {found}"
            )
        valid = np.isfinite(values) if self._counts is None else (values >= 0) & (values < self._counts)
        if not valid.all():
            first = int(np.argmin(valid.reshape(*batch or (1,), -1).all(-1)))
            which, shown = (f" in env {first}", values[first]) if batch else ("", values)
            fault = "is not finite" if self._counts is None else f"is outside {self.space()}"
            raise SportsimError(f"the action of {whose}{which} {fault}: {shown}")
        return values

    def of_agents(self, agents: Sequence[str], actions: Mapping[str, object]) -> np.ndarray:
        """The named agents' actions, checked and in order."""
        if not isinstance(actions, Mapping):
            raise SportsimError(f"actions must be a dict with the keys {', '.join(agents)}")
        if missing := [agent for agent in agents if agent not in actions]:
            raise SportsimError(f"no action was given for {', '.join(missing)}")
        if len(actions) > len(agents):
            extra = ", ".join(str(agent) for agent in actions if agent not in agents)
            raise SportsimError(
                f"an action was given for {extra}, but only {', '.join(agents)} are controlled"
            )
        try:
            return self.checked("", [actions[agent] for agent in agents], (len(agents),))
        except SportsimError:  # only now is it worth going one by one, to name the agent
            return np.array([self.checked(agent, actions[agent]) for agent in agents])

    def checked_batch(self, whose: str, actions: object, count: int) -> torch.Tensor:
        """Reading a GPU's values would make the host wait, so the device checks them, and cannot recover."""
        batch = (count,)
        if not isinstance(actions, torch.Tensor):
            return self.tensor(self.checked(whose, actions, batch))
        whole = not actions.is_floating_point()
        if actions.is_cpu or actions.shape != batch + self.shape or (self._counts is not None and not whole):
            return self.tensor(
                self.checked(whose, (actions if whole else actions.float()).detach().cpu().numpy(), batch)
            )
        valid = (
            actions.isfinite()
            if self._device_counts is None
            else (actions >= 0) & (actions < self._device_counts)
        )
        torch._assert_async(valid.all(), f"the action of {whose} is not finite, or is off the grid")
        return self.tensor(actions.detach().clone())

    def tensor(self, values: np.ndarray | torch.Tensor) -> torch.Tensor:
        """Checked actions of every scene, as the batch takes them."""
        kind = torch.float32 if self._counts is None else torch.long
        return torch.as_tensor(values, dtype=kind, device=self._device).reshape(self._batch_shape)
