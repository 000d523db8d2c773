"""Playmaker's input features, from the last few frames. Every input is bounded, whatever an agent does.

Lengths are in units of `sport.reach` times the model's `scale`. "Hoop" means the target in any sport.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from sportsim.models.layers import typical_step
from sportsim.sim.policy import Clip
from sportsim.sports import GROUPS, Sport

HISTORY = 3  # frames before the present that are read
FEATURES = 30
PAIR_FEATURES = 6
TYPICAL_CHANGE = 0.2  # of a player's displacement from one frame to the next, as a share of a typical one
_OUT_OF_PLAY = 2.5  # in the sport's reach beyond the lines: the others ignore an agent who is further out
_MARGIN, _LOOK_AHEAD = 0.3, 0.5  # in the sport's reach, and in seconds
_SPRING, _BRAKE = 5.0, 3.0  # per second squared, and per second
_SPRINT = 3.4  # in typical steps


@dataclass(frozen=True)
class Kinematics:
    """Each is (..., K, n). Positions are in the sport's reach, and displacements in typical steps."""

    position: Tensor  # 2
    step: Tensor  # 2
    changes: Tensor  # 4: the last two changes of step, the latest first
    in_play: Tensor  # 1, bool


def squashed(vectors: Tensor, scale: float) -> Tensor:
    """Vectors shorter than `scale` are about divided by it; longer ones near length 1."""
    return vectors * torch.rsqrt(_squared_length(vectors) + scale**2)


def norm(vectors: Tensor) -> Tensor:
    return (_squared_length(vectors) + 1e-8).sqrt()


def _squared_length(vectors: Tensor) -> Tensor:
    x, y = vectors.split(1, -1)  # far quicker than a sum over two
    return torch.addcmul(x * x, y, y)


class FeatureExtractor(nn.Module):
    size: Tensor
    hoop: Tensor
    types: Tensor

    def __init__(self, sport: Sport, hz: float, scale: float) -> None:
        super().__init__()
        self.reach, self.hz, self.unit = scale * sport.reach, hz, typical_step(sport, hz)
        self.register_buffer("size", torch.from_numpy(sport.size / self.reach), persistent=False)
        self.register_buffer("hoop", torch.tensor(sport.target) / self.reach, persistent=False)
        self.register_buffer("types", torch.eye(len(GROUPS))[sport.types], persistent=False)

    def kinematics(self, clip: Clip) -> Kinematics:
        """(B, T, K, n) for the last T of a clip's HISTORY + T frames."""
        moving = (clip.present[:, 1:] & clip.present[:, :-1])[..., None]
        step = clip.positions.diff(dim=1) * moving / self.unit
        change = step.diff(dim=1) * (moving[:, 1:] & moving[:, :-1]) / TYPICAL_CHANGE
        position = clip.positions[:, HISTORY:] / self.reach
        outside = torch.maximum(-position, position - self.size).amax(-1, keepdim=True)
        in_play = clip.present[:, HISTORY:, :, None] & (outside < _OUT_OF_PLAY)
        changes = torch.cat([change[:, 1:], change[:, :-1]], -1)
        return Kinematics(position, step[:, HISTORY - 1 :], changes, in_play)

    def restraint(self, kinematics: Kinematics) -> Tensor:
        """(..., K, 2) a change of step that turns a player back from the lines, and slows him past a sprint.

        Real play has too few examples of either to learn from. Inside the lines and below a sprint it is zero.
        """
        ahead = kinematics.position + kinematics.step * (_LOOK_AHEAD * self.hz * self.unit / self.reach)
        inside = torch.minimum(ahead.clamp(min=-_MARGIN), self.size + _MARGIN)
        beyond = (ahead - inside) * self.reach / self.unit
        excess = kinematics.step * (1 - _SPRINT / norm(kinematics.step)).clamp(min=0)
        return -(_SPRING / self.hz**2 * beyond.clamp(-8, 8) + _BRAKE / self.hz * excess)

    def forward(self, kinematics: Kinematics, visible: Tensor) -> tuple[Tensor, Tensor]:
        """(..., K, FEATURES) for each agent, and (..., K, K, PAIR_FEATURES) for each agent about each other.

        When the ball is not `visible` (..., K, 1), every feature that depends on it is zero, its own included.
        """
        position, step = kinematics.position, 3 * squashed(kinematics.step, 3)
        to_hoop, to_ball = self.hoop - position, position[..., :1, :] - position
        ball_visible = visible[..., :1, :]
        own = [
            (2 * position / self.size - 1).clamp(-1.5, 1.5) * 2,
            torch.tanh(torch.cat([position, self.size - position], -1)) - 1,
            squashed(to_hoop, 1),
            torch.tanh(norm(to_hoop) - 8),  # inside or outside the three-point line
            torch.log1p(norm(to_hoop)) - 2,
            step,
            norm(step) - 1,
            torch.asinh(kinematics.changes).clamp(-4, 4),
        ]
        ball = [
            squashed(to_ball, 1),
            2 * squashed(to_ball, 8),
            2 * torch.exp(-norm(to_ball)),
            2 * squashed(kinematics.step[..., :1, :] - kinematics.step, 4),
            squashed(to_ball, 0.3) * torch.exp(-norm(to_ball)) * 2,
            torch.ones_like(to_ball[..., :1]),
        ]
        known = ball_visible | (self.types[:, :1] == 0)
        agents = [
            torch.cat(own, -1) * known,
            torch.cat(ball, -1) * ball_visible,
            self.types.expand(*step.shape[:-1], -1),
        ]
        offset = position[..., None, :, :] - position[..., None, :]
        distance = norm(offset)
        pairs = [
            2 * squashed(offset, 3),
            step[..., None, :, :] - step[..., None, :],
            2 * torch.exp(-distance),
            torch.log1p(distance),
        ]
        return torch.cat(agents, -1), torch.cat(pairs, -1) * known[..., None]
