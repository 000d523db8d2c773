"""What a network sees: pooled views of the occupancy image, made from its few lit cells."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from sportsim.games.basketball.grids import CELL, LOOK_AHEAD, REACH
from sportsim.sports import BALL, DEFENSE, GROUPS, Sport

CHANNELS = 4
BALL_CHANNEL, SELF, TEAM_MATES, OPPONENTS = range(CHANNELS)
_PLACE_SPACING = 8  # cells
_FINE_RADIUS = 4  # cells


@dataclass(frozen=True)
class PooledView:
    """A crop of the image, max-pooled."""

    pool: int  # cells to a side of one pixel
    shape: tuple[int, int]  # pixels
    centred: bool  # on the agent; else it starts at the court's corner


VIEWS = (PooledView(8, (8, 8), True), PooledView(24, (8, 8), True), PooledView(25, (16, 8), False))


def channels_of(types: Tensor, agents: Tensor) -> Tensor:
    """(B, N, K) the channel that each agent lights for each of (B, N). The ball's team is the offense."""
    defends = types == DEFENSE
    channels = torch.where(defends[agents][..., None] == defends, TEAM_MATES, OPPONENTS)
    return channels.masked_fill(types == BALL, BALL_CHANNEL).scatter(-1, agents[..., None], SELF)


def pooled(view: PooledView, cells: Tensor, present: Tensor, own: Tensor, channels: Tensor) -> Tensor:
    """(B * T * N, 4, x, y) a view, from everyone's (B, T, K, 2) cells and the agents' own (B, T, N, 2)."""
    nx, ny = view.shape
    if view.centred:
        x, y = ((cells[:, :, None] - own[:, :, :, None]) // view.pool).unbind(-1)
        x, y = x + nx // 2, y + ny // 2
    else:
        x, y = (cells[:, :, None] // view.pool).unbind(-1)
    lit = present[:, :, None] & (x >= 0) & (x < nx) & (y >= 0) & (y < ny)
    index = (((x * ny + y) * CHANNELS + channels[:, None]) * lit).flatten(0, 2)
    lit = lit.expand(*own.shape[:3], -1).flatten(0, 2)
    image = torch.zeros(len(index), nx * ny * CHANNELS, device=cells.device)
    image.scatter_reduce_(1, index, lit.float(), "amax")
    return image.view(-1, nx, ny, CHANNELS).permute(0, 3, 1, 2)  # channels last convolves faster


def place_features(own: Tensor, types: Tensor, sport: Sport) -> Tensor:
    """(B, T, N, F) the agents' (B, N) types and (B, T, N, 2) cells: the views blur the lines."""
    parts = [one_hot(types, len(GROUPS))[:, None].expand(*own.shape[:3], -1)]
    for cell, extent in zip(own.unbind(-1), (sport.length, sport.width), strict=True):
        half = round(extent / CELL / 2)
        offset = (cell[..., None] - half) / _PLACE_SPACING
        parts += [_profile(offset, half // _PLACE_SPACING + 1), (offset * _PLACE_SPACING / half).clamp(-1, 1)]
    return torch.cat(parts, -1)


def motion_features(step: Tensor, change: Tensor) -> Tensor:
    """(..., F) from the (..., 2) displacement in cells since the last frame, and its change.

    These are the self channel unpooled, cropped about where the agent was, and where it was heading.
    """
    both = torch.cat([step, change], -1).clamp(-LOOK_AHEAD * REACH, LOOK_AHEAD * REACH).float()
    return torch.cat([_profile(both, _FINE_RADIUS), both / LOOK_AHEAD], -1)


def _profile(offsets: Tensor, radius: int) -> Tensor:
    """(..., A * (2 radius + 1)) each of (..., A) offsets as a lit bin, or shared by the two nearest."""
    bins = torch.arange(-radius, radius + 1, device=offsets.device)
    return (1 - (offsets.clamp(-radius, radius)[..., None] - bins).abs()).relu().flatten(-2)
