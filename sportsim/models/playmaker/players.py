"""A player's next move: a mixture over the change in his displacement."""

import torch
from torch import Tensor, nn

from sportsim.models.playmaker.features import squashed
from sportsim.models.playmaker.mixture import PARAMETERS

_GOAL_FEATURES = 5


class PlayerHead(nn.Module):
    def __init__(self, width: int, components: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width + _GOAL_FEATURES + 6, width)
        self.out = nn.Linear(width, components * (PARAMETERS + 2))
        nn.init.normal_(self.out.weight, std=0.02)

    def forward(self, embedding: Tensor, step: Tensor, changes: Tensor, to_goal: Tensor) -> Tensor:
        """(..., M, PARAMETERS), in typical changes. `to_goal` (..., 2) is in the sport's reach, NaN for none."""
        wanted, to_goal = ~to_goal[..., :1].isnan(), to_goal.nan_to_num(0.0)
        changes = changes.clamp(-8, 8)
        goal = [2 * squashed(to_goal, 1), 3 * squashed(to_goal, 5), wanted]
        inputs = torch.cat([embedding, *goal, 3 * squashed(step, 3), torch.asinh(changes)], -1)
        out = self.out(nn.functional.silu(self.hidden(inputs))).unflatten(-1, (-1, PARAMETERS + 2))
        # Tracking is smooth, so much of the next change is a multiple of the last two.
        mean = (
            out[..., 1:3]
            + (out[..., -2:-1] + 0.7) * changes[..., None, :2]
            + out[..., -1:] * changes[..., None, 2:]
        )
        return torch.cat([out[..., :1], mean, out[..., 3:PARAMETERS]], -1)
