"""Steering a policy without changing it: choosing what it would have left to chance."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sportsim.sim.policy import Policy, State

_NUDGE = 0.1  # reaches a second, for a steer of 1


def steer_size(policy: Policy) -> int:
    """A policy that samples is steered by its noise, and one that does not by a nudge to its move."""
    return policy.noise_size if policy.samples else 2


@dataclass(frozen=True)
class Steering:
    policy: Policy
    agents: Tensor  # (K, 1) bool: who is steered
    steers: Tensor  # (B, K, steer_size)

    def propose(self, state: State, noise: Tensor, goals: Tensor | None) -> tuple[Tensor, State]:
        """As the policy's own `propose`."""
        policy = self.policy
        if policy.samples:
            return policy.propose(state, torch.where(self.agents, self.steers, noise), goals)
        assert policy.sport and policy.hz
        step, state = policy.propose(state, noise, goals)
        return step + self.agents * self.steers * (_NUDGE * policy.sport.reach / policy.hz), state
