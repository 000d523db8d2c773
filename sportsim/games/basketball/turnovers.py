"""What the chance of each kind of turnover depends on, at one step."""

from typing import NamedTuple

import torch
from torch import Tensor

from sportsim.sim.ball import distance_to_segment
from sportsim.sim.moves import FAR, Move, inside_lines
from sportsim.sim.physics.movement import norm
from sportsim.sim.state import of_agent

KINDS = ("interception", "strip", "charge", "offensive_foul", "out_of_bounds", "violation")
DEFENDERS = slice(6, 11)
_ARM, _BODY = 2.0, 3.0  # the distances over which a defender's effect on a pass, and on a holder, fades


class Exposure(NamedTuple):
    """The chance of a turnover is `amount` times a logistic function of the features."""

    amount: Tensor  # (B,) 0 where this kind cannot happen
    features: dict[str, Tensor]  # (B,) what its log-odds are linear in


def exposures(move: Move) -> dict[str, Exposure]:
    assert move.before.ball is not None
    target, there = move.game.target, move.present[:, DEFENDERS]
    kept, player = move.before.ball.holder == target, of_agent(move.positions, target)
    ball, defenders = move.before.positions[:, :1], move.positions[:, DEFENDERS]
    lane = torch.where(there, distance_to_segment(defenders - ball, move.positions[:, :1] - ball), FAR)
    offsets = defenders - player[:, None]
    distances = norm(offsets)
    nearness = torch.exp(-distances / _BODY) * there
    # His velocity before this step, since contact may just have stopped him.
    velocity = of_agent(move.before.recent[:, :, 0], target) * move.hz / 10
    closing = ((offsets * velocity[:, None]).sum(-1) / (distances + 1e-3)).clamp(min=0)
    traffic, edge = nearness.sum(-1), torch.exp(-inside_lines(player, move.sport).clamp(min=0) / _BODY)
    return {
        "interception": Exposure(
            ~kept, {"defender_in_lane": torch.exp(-lane / _ARM).amax(-1), "traffic": traffic}
        ),
        "strip": Exposure(kept, {"traffic": traffic}),
        "charge": Exposure(
            kept * (closing.square() * torch.exp(-(distances / _BODY).square()) * there).sum(-1), {}
        ),
        "offensive_foul": Exposure(kept, {"traffic": traffic}),
        "out_of_bounds": Exposure(
            torch.ones_like(kept), {"near_a_line": edge, "traffic": traffic, "pass": (~kept).float()}
        ),
        "violation": Exposure(kept, {"traffic": traffic}),
    }
