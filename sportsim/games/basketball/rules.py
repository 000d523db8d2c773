"""The rules of a scored basketball possession."""

import torch
from torch import Tensor

from sportsim.games.basketball.fitted import SHIPPED, FittedRules, logistic
from sportsim.games.basketball.shots import expected_points
from sportsim.games.basketball.turnovers import DEFENDERS, KINDS, exposures
from sportsim.sim.ball import NOBODY
from sportsim.sim.moves import FAR, Move, inside_lines
from sportsim.sim.physics.movement import Limits, norm
from sportsim.sim.rules import Rules
from sportsim.sim.state import of_agent

_OUT = -0.5  # how far beyond a line a holder's centre is certainly out, allowing for the error of tracking


class Possession(Rules):
    """It ends in a shot, which is worth its expected points, or in a turnover. There are no rebounds."""

    sport, clock, turnovers = "basketball", 24.0, KINDS
    limits, contact = Limits(player_speed=25.0, player_acceleration=60.0), True

    def __init__(self, fitted: FittedRules = SHIPPED) -> None:
        self.fitted, self.pass_speed = fitted, fitted.pass_speed

    def shot_points(self, move: Move) -> Tensor:
        place = of_agent(move.positions, move.game.target)
        defenders = torch.where(
            move.present[:, DEFENDERS], norm(move.positions[:, DEFENDERS] - place[:, None]), FAR
        )
        return expected_points(place, defenders.amin(-1), move.game.touch, self.fitted)

    def turnover_chances(self, move: Move) -> list[Tensor]:
        chances = {
            kind: logistic(self.fitted.turnovers[kind], features) * amount
            for kind, (amount, features) in exposures(move).items()
        }
        chances["out_of_bounds"] = torch.where(_steps_out(move), 1, chances["out_of_bounds"])
        return [chances[kind] for kind in KINDS]


def _steps_out(move: Move) -> Tensor:
    """(B,) whether the holder is out of bounds in the front court. In the back court he may be throwing it in."""
    place = of_agent(move.positions, move.game.target)
    return (
        (move.holder != NOBODY)
        & (inside_lines(place, move.sport) < _OUT)
        & (place[:, 0] < move.sport.length / 2)
    )
