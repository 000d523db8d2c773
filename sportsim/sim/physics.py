"""Limits that keep driven agents human."""

from collections.abc import Mapping

import msgspec
import numpy as np
import torch
from torch import Tensor

from sportsim.errors import SportsimError
from sportsim.sports import BALL, Sport

_NO_LIMIT = 1e9


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """In the sport's unit per second, and per second squared. A kick or throw has no acceleration limit."""

    player_speed: float = _NO_LIMIT
    player_acceleration: float = _NO_LIMIT
    ball_speed: float = _NO_LIMIT

    def __post_init__(self) -> None:
        for name, value in msgspec.structs.asdict(self).items():
            if not value > 0:
                raise SportsimError(f"the limit {name} must be above 0, not {value}")

    @classmethod
    def of(cls, limits: Limits | Mapping[str, float] | None) -> Limits | None:
        try:
            return msgspec.convert(limits, cls) if isinstance(limits, Mapping) else limits
        except msgspec.ValidationError as error:
            raise SportsimError(f"bad limits: {error}") from error

    def per_step(self, sport: Sport, hz: float, device: torch.device) -> tuple[Tensor, Tensor]:
        """(K, 1) the longest displacement, and (K, 1) the largest change of displacement."""
        ball = sport.types[:, None] == BALL
        step = np.where(ball, self.ball_speed, self.player_speed) / hz
        change = np.where(ball, _NO_LIMIT, self.player_acceleration) / hz**2
        return torch.tensor(step, dtype=torch.float32, device=device), torch.tensor(
            change, dtype=torch.float32, device=device
        )


def limited(step: Tensor, last_step: Tensor, longest: Tensor, largest_change: Tensor) -> Tensor:
    """The (B, K, 2) displacement nearest to `step` that the limits allow."""
    return shortened(last_step + shortened(step - last_step, largest_change), longest)


def shortened(vectors: Tensor, longest: Tensor | float) -> Tensor:
    return vectors / torch.linalg.vector_norm(vectors, dim=-1, keepdim=True).div_(longest).clamp_(min=1)
