"""What drivers decide at one step."""

from typing import NamedTuple

from torch import Tensor

KEEP, SHOOT = -1, 0  # a ball choice is one of these, or the index of the team-mate to pass to


class Action(NamedTuple):
    move: Tensor  # (B, K, 2) the displacement that each agent asks for, in the sport's units
    choice: Tensor | None = None  # (B,) what the holder does with the ball; only rules read it
