"""Attention across agents, a GRU along time, and attention again. All agents share the weights."""

import numpy as np
import torch
from torch import Tensor, nn

from sportsim.models.layers import KeeperMark, run_gru
from sportsim.models.playmaker.features import FEATURES, PAIR_FEATURES

_UNSEEN = -1e4


class AgentAttention(nn.Module):
    """Each head prefers near or far agents, and reports where those it attends to are and how they move."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm, self.project = nn.LayerNorm(width), nn.Linear(width, 3 * width)
        self.nearness = nn.Parameter(torch.linspace(3, 0, heads)[:, None, None])
        self.out = nn.Linear(width + heads * PAIR_FEATURES, width)

    def forward(self, x: Tensor, pairs: Tensor, visible: Tensor) -> Tensor:
        """`x` is (N, K, W), `pairs` (N, K, K, PAIR_FEATURES) with the log distance last, `visible` (N, K, 1)."""
        projected = self.project(self.norm(x)).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        hidden = ~visible.mT | torch.eye(x.shape[1], dtype=torch.bool, device=x.device)
        scores = query @ key.mT * key.shape[-1] ** -0.5 - self.nearness * pairs[:, None, ..., -1]
        weights = scores.masked_fill(hidden[:, None], _UNSEEN).softmax(-1) * ~hidden[:, None]
        attended, geometry = (weights @ value).transpose(1, 2), weights.transpose(1, 2) @ pairs
        return x + self.out(torch.cat([attended.flatten(2), geometry.flatten(2)], -1))


class EmbeddingBlock(nn.Module):
    def __init__(self, width: int, heads: int, keepers: np.ndarray) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(FEATURES, width), nn.SiLU(), nn.Linear(width, width))
        self.mark, self.attention = KeeperMark(keepers, width), AgentAttention(width, heads)

    def forward(self, features: Tensor, pairs: Tensor, visible: Tensor) -> Tensor:
        return self.attention(self.mark(self.embed(features)), pairs, visible)


class TransformerBlock(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention = AgentAttention(width, heads)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, pairs: Tensor, visible: Tensor) -> Tensor:
        x = self.attention(x, pairs, visible)
        return self.norm(x + self.mlp(x))


class Trunk(nn.Module):
    """The GRU reads only observed frames, never a sampled latent, so a whole clip runs in one pass."""

    def __init__(self, width: int, heads: int, keepers: np.ndarray) -> None:
        super().__init__()
        # "look" and "think" are keys of saved weights.
        self.look = EmbeddingBlock(width, heads, keepers)
        self.gru, self.think = nn.GRU(width, width), TransformerBlock(width, heads)

    def forward(
        self, features: Tensor, pairs: Tensor, visible: Tensor, hidden: Tensor, first: int = 0
    ) -> tuple[Tensor, Tensor]:
        """(B, T - first, K, W) embeddings of the frames from `first` on, and the GRU's last (B, K, W) state."""
        by_scene = (len(features), -1)
        x = self.look(*(values.flatten(0, 1) for values in (features, pairs, visible))).unflatten(0, by_scene)
        memory = run_gru(self.gru, x, hidden)
        embedding = self.think(*(values[:, first:].flatten(0, 1) for values in (x + memory, pairs, visible)))
        return embedding.unflatten(0, by_scene), memory[:, -1]
