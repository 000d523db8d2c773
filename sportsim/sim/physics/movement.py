"""How agents move: limits that keep them human, contact, and the flight of a ball that rules have sent somewhere."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor

from sportsim.errors import SportsimError
from sportsim.sim.physics.contact import with_contact
from sportsim.sim.state import SimState, of_agent
from sportsim.sports import BALL, Sport

_NO_LIMIT = 1e9
CONTACT = 0.5  # in the sport's reach: how near two players' centres may come
_CARRY = 1 / 3  # in the sport's reach: a holder has the ball this far from him, towards the target


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Limits on every agent that is not replayed or given a path. Each is off by default.

    Args:
        player_speed: In the sport's unit per second.
        player_acceleration: In the sport's unit per second squared. The ball has no such limit.
        ball_speed: In the sport's unit per second.
    """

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
            return msgspec.convert(limits, cls | None)
        except msgspec.ValidationError as error:
            raise SportsimError(f"bad limits: {error}") from error


class BallCourse(NamedTuple):
    """Where rules send the ball at one step. Tensors are (B,)."""

    target: Tensor  # the player whom it follows
    kept: Tensor  # whether he has it in his hands already
    shot: Tensor  # whether he shoots
    longest_step: float  # of a pass


class Physics:
    def __init__(
        self, sport: Sport, hz: float, limits: Limits | None, contact: bool, device: torch.device
    ) -> None:
        self._target, self._carry = torch.tensor(sport.target, device=device), _CARRY * sport.reach
        self._apart = CONTACT * sport.reach if contact else None
        self._limits = None  # the (K, 1) longest displacement, and largest change of displacement
        if limits:
            ball = sport.types[:, None] == BALL
            step = np.where(ball, limits.ball_speed, limits.player_speed) / hz
            change = np.where(ball, _NO_LIMIT, limits.player_acceleration) / hz**2
            self._limits = [torch.tensor(v, dtype=torch.float32, device=device) for v in (step, change)]

    def move(
        self,
        state: SimState,
        move: Tensor,
        scripted: Tensor,
        free: Tensor,
        present: Tensor,
        course: BallCourse | None,
    ) -> tuple[Tensor, Tensor | None]:
        """The next (B, K, 2) positions and, for a ball on a course, (B,) whether it is now with its target.

        Agents that are `free` make as much of their `move` as they may. The others go to their `scripted` places.
        """
        if self._limits:
            move = limited(move, state.recent.select(2, 0), *self._limits)
        if self._apart:
            move = torch.where(free, move, scripted - state.positions)
            there, gives = (state.present & present)[:, 1:], free[:, 1:, 0]
            players = with_contact(state.positions[:, 1:], move[:, 1:], there, gives, self._apart)
            move = torch.cat([move[:, :1], players], 1)
        positions = torch.where(free, state.positions + move, scripted)
        if course is None:
            return positions, None
        player, ball = of_agent(positions, course.target), state.positions[:, 0]
        way = player + shortened(self._target - player, self._carry) - ball
        reached = course.kept | (norm(way) <= course.longest_step)
        ball = ball + torch.where(reached[:, None], way, shortened(way, course.longest_step))
        return torch.cat([ball[:, None], positions[:, 1:]], 1), reached


def limited(step: Tensor, last_step: Tensor, longest: Tensor, largest_change: Tensor) -> Tensor:
    """The (B, K, 2) displacement nearest to `step` that the limits allow."""
    return shortened(last_step + shortened(step - last_step, largest_change), longest)


def shortened(vectors: Tensor, longest: Tensor | float) -> Tensor:
    return vectors / torch.linalg.vector_norm(vectors, dim=-1, keepdim=True).div_(longest).clamp_(min=1)


def norm(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=-1)
