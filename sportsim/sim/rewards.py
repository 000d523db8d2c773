"""Reward terms. Each maps the scenes after a step to a (B, K) reward for every agent."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from sportsim.sim.simulator import Scenes, at_time
from sportsim.tracking.sports import Sport


def imitation(scenes: Scenes, sport: Sport) -> Tensor:
    """1 on the replayed position, a half at the sport's reach from it, and never flat however far."""
    distance = torch.linalg.vector_norm(scenes.positions - at_time(scenes.truth.positions, scenes.t), dim=-1)
    return (at_time(scenes.truth.present, scenes.t) & scenes.present) / (1 + distance / sport.reach)


TERMS: dict[str, Callable[[Scenes, Sport], Tensor]] = {"imitation": imitation}


def reward(scenes: Scenes, sport: Sport, weights: Mapping[str, float]) -> Tensor:
    total = torch.zeros_like(scenes.positions[..., 0])
    for name, weight in weights.items():
        total.add_(TERMS[name](scenes, sport), alpha=weight)
    return total
