"""Standing still, and carrying on at the last velocity."""

import torch
from torch import Tensor

from sportsim.models.layers import motion, no_motion
from sportsim.sim.policy import Clip, Frame, Policy, State


class Velocity(Policy):
    """Everyone repeats their last displacement."""

    label = "velocity"
    shortest_burn_in = 2

    def start(self, given: Clip, driven: Tensor) -> State:
        return no_motion(given.frame(0))

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        return motion(state, frame)

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        return state["step"], state


class Still(Velocity):
    """Nobody moves."""

    label = "still"
    shortest_burn_in = 1

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        return torch.zeros_like(state["step"]), state
