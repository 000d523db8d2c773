"""What a basketball shot is worth, from its place and the nearest defender. Lengths are in feet."""

import torch
from torch import Tensor

from sportsim.sports import BASKETBALL

# The logistic fit to real shots, which tests/sim/test_shots.py repeats and checks.
WEIGHTS = (0.023, -0.452, 0.774, 0.254)
_ARC, _CORNER, _CORNER_DEPTH = 23.75, 22.0, 14.0
_RANGE = 28.0  # too few real shots are longer to fit, so past it the odds halve every 3 ft
_WIDE_OPEN = 12.0


def shot_features(distance: Tensor, defender: Tensor) -> Tensor:
    """(..., 4) what the log-odds of scoring are linear in."""
    room = torch.log1p(defender.clamp(max=_WIDE_OPEN))
    return torch.stack([torch.ones_like(distance), distance / 10, torch.exp(-distance / 4), room], -1)


def hoop_distance(place: Tensor) -> Tensor:
    return torch.hypot(place[..., 0] - BASKETBALL.target[0], place[..., 1] - BASKETBALL.target[1])


def chance_of_scoring(distance: Tensor, defender: Tensor) -> Tensor:
    parts = shot_features(distance, defender).unbind(-1)
    odds = sum(weight * part for weight, part in zip(WEIGHTS, parts, strict=True))
    return torch.sigmoid(odds - 0.23 * (distance - _RANGE).clamp(min=0))


def expected_points(place: Tensor, defender: Tensor) -> Tensor:
    """(...) for shots from (..., 2) places, with the nearest defender that far away."""
    distance, across = hoop_distance(place), (place[..., 1] - BASKETBALL.target[1]).abs()
    three = torch.where(place[..., 0] < _CORNER_DEPTH, across > _CORNER, distance > _ARC)
    return chance_of_scoring(distance, defender) * (2 + three)
