"""The grids of Zheng et al. (2016): cells for positions, boxes for macro goals, and micro-actions."""

import math

import torch
from torch import Tensor

from sportsim.sports import Sport

CELL = 0.25  # ft
BOX = 20  # cells, so 5 ft
LOOK_AHEAD = 4  # micro-actions to one simulator step
REACH = 8  # the longest micro-action along an axis, in cells
ACTIONS = 2 * REACH + 1


def cell_of(positions: Tensor) -> Tensor:
    """(..., 2) integer cells of positions in ft. The grid runs on past the lines."""
    return (positions / CELL).floor().long()


def box_counts(sport: Sport) -> tuple[int, int]:
    return math.ceil(sport.length / CELL / BOX), math.ceil(sport.width / CELL / BOX)


def box_of(cells: Tensor, sport: Sport) -> Tensor:
    """(...) the number, x * ny + y, of the box that holds each of (..., 2) cells, or of the nearest box."""
    nx, ny = box_counts(sport)
    x, y = (cells // BOX).unbind(-1)
    return x.clamp(0, nx - 1) * ny + y.clamp(0, ny - 1)


def box_centre(boxes: Tensor, sport: Sport) -> Tensor:
    """(..., 2) the centres, in ft, of numbered boxes."""
    ny = box_counts(sport)[1]
    return (torch.stack([boxes // ny, boxes % ny], -1) + 0.5) * (BOX * CELL)


def action_grid(log_probs: Tensor) -> Tensor:
    """(..., 17, 17) probabilities, indexed [x, y], from the (..., 2, 17) log-probabilities of each axis."""
    x, y = log_probs.exp().unbind(-2)
    return x[..., :, None] * y[..., None, :]


def likeliest_action(grid: Tensor) -> Tensor:
    """(..., 2) the most probable action, in cells, of a (..., 17, 17) distribution."""
    best = grid.flatten(-2).argmax(-1)
    return torch.stack([best // ACTIONS, best % ACTIONS], -1) - REACH
