"""The rules of a scored basketball possession."""

import torch
from torch import Tensor

from sportsim.games.basketball.shots import expected_points
from sportsim.sim.ball import NOBODY
from sportsim.sim.moves import Move, beyond_lines
from sportsim.sim.physics import norm
from sportsim.sim.rules import Rules
from sportsim.sim.state import of_agent

_DEFENSE = slice(6, 11)
_ARM = 2.0  # a defender's chance of the ball falls off as a Gaussian of this width
# Each is a chance for one step, with the defender on the ball. They are set by judgement, not fitted.
_INTERCEPTION, _STEAL, _CHARGE = 0.2, 0.01, 0.6
_SPRINT = 20.0  # the speed at which a charge has its full chance


class Possession(Rules):
    clock, pass_speed, turnovers = 24.0, 35.0, ("steal", "out_of_bounds")

    def shot_points(self, move: Move) -> Tensor:
        assert move.after.ball is not None
        place = move.after.ball.place
        return expected_points(place, norm(move.positions[:, _DEFENSE] - place[:, None]).amin(-1))

    def turnover_chances(self, move: Move) -> list[Tensor]:
        assert move.before.ball is not None and move.after.ball is not None and move.after.game is not None
        target, ball = move.after.game.target, move.before.positions[:, 0]
        pace = norm(of_agent(move.velocities, target)) / _SPRINT
        danger = torch.where(
            move.before.ball.holder == target, _STEAL + _CHARGE * pace.square(), _INTERCEPTION
        )
        offset, way = move.positions[:, _DEFENSE] - ball[:, None], move.positions[:, :1] - ball[:, None]
        along = (offset * way).sum(-1, keepdim=True) / (way.square().sum(-1, keepdim=True) + 1e-6)
        nearest = norm(offset - along.clamp(0, 1) * way).amin(-1)
        out = (move.after.ball.holder != NOBODY) & (beyond_lines(move.after.ball.place, move.sport) > 0)
        return [danger * torch.exp(-(nearest / _ARM).square()), out.float()]
