"""The parts of Figure 4 of Zheng et al.

A distribution over the 17 x 17 actions is a product of one for each axis: (..., 2, 17) log-probabilities.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sportsim.games.basketball.grids import ACTIONS, LOOK_AHEAD, REACH, box_counts
from sportsim.models.hpn.occupancy import CHANNELS, VIEWS
from sportsim.models.hpn.settings import HpnSettings
from sportsim.models.layers import run_gru
from sportsim.sports import Sport

_GOAL_RADIUS = 6  # boxes; a farther goal counts as this far along that axis
_OFFSETS = (2 * _GOAL_RADIUS + 1) ** 2


class ConvTrunk(nn.Module):
    """Convolutions over each view, then a GRU unless the variant has no memory."""

    def __init__(self, settings: HpnSettings, features: int) -> None:
        super().__init__()
        width, channels = settings.width, settings.channels
        self.towers = nn.ModuleList(
            nn.Sequential(*_convolution(CHANNELS, channels, 4), *_convolution(channels, 2 * channels, 2))
            for _ in VIEWS
        )
        seen = sum(2 * channels * (view.shape[0] // 8) * (view.shape[1] // 8) for view in VIEWS)
        self.embed = nn.Linear(seen + features, width)
        self.gru = nn.GRU(width, width) if settings.recurrent else None
        self.out = nn.Linear(width + features, width)

    def forward(self, views: Sequence[Tensor], features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The (B, T, N, width) output for (B, T, N, F) features, and the (B, N, width) memory after them."""
        seen = torch.cat([tower(view).flatten(1) for tower, view in zip(self.towers, views, strict=True)], -1)
        x = self.embed(torch.cat([seen.unflatten(0, features.shape[:3]), features], -1)).relu()
        if self.gru is not None:
            x = run_gru(self.gru, x, memory)
            memory = x[:, -1]
        return self.out(torch.cat([x, features], -1)).relu(), memory


def _convolution(inputs: int, outputs: int, size: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride=size, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]


class Heads(nn.Module):
    """(..., count, 2, 17) distributions over actions.

    Each action's logit is a learned score plus a quadratic penalty on its distance from a learned centre. Fast
    actions are too rare to learn one by one, and without the penalty a sampled player would sometimes jump.
    """

    def __init__(self, inputs: int, count: int, sharpness: float = 0.0) -> None:
        super().__init__()
        self.sharpness = sharpness
        self.linear = nn.Linear(inputs, count * 2 * (ACTIONS + 2))

    def forward(self, x: Tensor) -> Tensor:
        outputs = self.linear(x).unflatten(-1, (-1, 2, ACTIONS + 2))
        free, centre, sharpness = outputs.split([ACTIONS, 1, 1], -1)
        away = torch.arange(-REACH, REACH + 1, device=x.device) - centre
        return (free - nn.functional.softplus(sharpness + self.sharpness) * away.square()).log_softmax(-1)


class StackedHeads(nn.Module):
    """The four look-ahead heads, each fed the distribution of the one before."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList(Heads(inputs + 2 * ACTIONS * (i > 0), 1) for i in range(LOOK_AHEAD))

    def forward(self, x: Tensor) -> Tensor:
        outputs = [self.heads[0](x)]
        for head in self.heads[1:]:
            outputs.append(head(torch.cat([x, outputs[-1].exp().flatten(-3)], -1)))
        return torch.cat(outputs, -3)


class GoalHead(nn.Module):
    """Log-probabilities of the boxes, each scored as a place and as a move from the agent's own box."""

    offsets: Tensor

    def __init__(self, inputs: int, sport: Sport) -> None:
        super().__init__()
        boxes = torch.cartesian_prod(*map(torch.arange, box_counts(sport)))
        x, y = ((boxes - boxes[:, None]).clamp(-_GOAL_RADIUS, _GOAL_RADIUS) + _GOAL_RADIUS).unbind(-1)
        self.register_buffer("offsets", x * (2 * _GOAL_RADIUS + 1) + y, persistent=False)  # [from, to]
        self.place, self.move = nn.Linear(inputs, len(boxes)), nn.Linear(inputs, _OFFSETS)

    def forward(self, x: Tensor, own_box: Tensor) -> Tensor:
        return (self.place(x) + self.move(x).gather(-1, self.offsets[own_box])).log_softmax(-1)

    def recentred(self, goal: Tensor, own_box: Tensor) -> Tensor:
        """(..., boxes) probabilities as seen from the agent, since a goal alone gives no direction."""
        return goal.new_zeros(*own_box.shape, _OFFSETS).scatter_add(-1, self.offsets[own_box], goal)


class Attention(nn.Module):
    """The two-layer transfer network, and the Hadamard product with its mask."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transfer = nn.Sequential(nn.Linear(_OFFSETS, width), nn.ReLU(), Heads(width, 1, sharpness=-3.0))

    def forward(self, raw: Tensor, goal: Tensor) -> dict[str, Tensor]:
        mask = self.transfer(goal)  # Φ in Eq. 3, shared by the four look-aheads
        return {"attention": mask.squeeze(-3), "micro": (raw + mask).log_softmax(-1)}  # Eq. 4, in logs


class Concatenation(nn.Module):
    """No attention: the output is learned from the raw micro and macro outputs side by side."""

    def __init__(self, width: int) -> None:
        super().__init__()
        inputs = LOOK_AHEAD * 2 * ACTIONS + _OFFSETS
        self.layers = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), Heads(width, LOOK_AHEAD))

    def forward(self, raw: Tensor, goal: Tensor) -> dict[str, Tensor]:
        return {"micro": self.layers(torch.cat([raw.exp().flatten(-3), goal], -1))}  # Ψ in Eq. 3
