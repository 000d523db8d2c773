"""Attention across agents, a GRU along time, and attention again. It is the same for every agent."""

import numpy as np
import torch
from torch import Tensor, nn

from sportsim.models.layers import KeeperMark, run_gru
from sportsim.models.playmaker.features import FEATURES, PAIR_FEATURES

_UNSEEN = -1e4


class Attention(nn.Module):
    """Each head prefers near or far agents, and reports where those it attends to are and how they move."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm, self.project = nn.LayerNorm(width), nn.Linear(width, 3 * width)
        self.nearness = nn.Parameter(torch.linspace(3, 0, heads)[:, None, None])
        self.out = nn.Linear(width + heads * PAIR_FEATURES, width)

    def forward(self, x: Tensor, pairs: Tensor, visible: Tensor) -> Tensor:
        """`x` is (N, K, W), `pairs` (N, K, K, PAIR_FEATURES) with the log distance last, `visible` (N, K, 1)."""
        query, key, value = (
            self.project(self.norm(x)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        hidden = ~visible.mT | torch.eye(x.shape[1], dtype=torch.bool, device=x.device)
        scores = query @ key.mT * key.shape[-1] ** -0.5 - self.nearness * pairs[:, None, ..., -1]
        weights = scores.masked_fill(hidden[:, None], _UNSEEN).softmax(-1) * ~hidden[:, None]
        heard, geometry = (weights @ value).transpose(1, 2), weights.transpose(1, 2) @ pairs
        return x + self.out(torch.cat([heard.flatten(2), geometry.flatten(2)], -1))


class Look(nn.Module):
    def __init__(self, width: int, heads: int, keepers: np.ndarray) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(FEATURES, width), nn.SiLU(), nn.Linear(width, width))
        self.mark, self.attention = KeeperMark(keepers, width), Attention(width, heads)

    def forward(self, features: Tensor, pairs: Tensor, visible: Tensor) -> Tensor:
        return self.attention(self.mark(self.embed(features)), pairs, visible)


class Think(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention = Attention(width, heads)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, pairs: Tensor, visible: Tensor) -> Tensor:
        x = self.attention(x, pairs, visible)
        return self.norm(x + self.mlp(x))


class Trunk(nn.Module):
    """Nothing sampled enters the recurrence, so a whole clip runs in one pass."""

    def __init__(self, width: int, heads: int, keepers: np.ndarray) -> None:
        super().__init__()
        self.look = Look(width, heads, keepers)
        self.gru, self.think = nn.GRU(width, width), Think(width, heads)

    def forward(
        self, features: Tensor, pairs: Tensor, visible: Tensor, hidden: Tensor, first: int = 0
    ) -> tuple[Tensor, Tensor]:
        """(B, T - first, K, W) each agent's view after each frame from `first` on, and the (B, K, W) last memory."""
        by_scene = (len(features), -1)
        x = self.look(*(values.flatten(0, 1) for values in (features, pairs, visible))).unflatten(0, by_scene)
        memory = run_gru(self.gru, x, hidden)
        view = self.think(*(values[:, first:].flatten(0, 1) for values in (x + memory, pairs, visible)))
        return view.unflatten(0, by_scene), memory[:, -1]
