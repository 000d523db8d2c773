"""The labels of Zheng et al. (2016) on their grids, and the trivial predictions that a model should beat.

Every function takes (B, 4 (T - 1) + 1, N, 2) `positions` in ft at 25 Hz, of which a network sees frames
0, 4, 8 and so on, and answers for the first T - 1 of those. Actions are (x, y) in cells, from -8 to 8.
"""

import torch
from torch import Tensor

from sportsim.games.basketball.grids import LOOK_AHEAD, REACH, box_of, cell_of
from sportsim.sports import Sport

STATIONARY = 0.5  # ft between seen frames, as in Zhan et al. (2019)


def micro_labels(positions: Tensor) -> Tensor:
    """(B, T - 1, N, 4, 2) the next four actions: differences of cells, not rounded velocities."""
    return _action(cell_of(positions).diff(dim=1)).unflatten(1, (-1, LOOK_AHEAD)).transpose(2, 3)


def labelled(present: Tensor) -> Tensor:
    """(B, T - 1, N) where the labels hold, from the (B, 4 (T - 1) + 1, N) presence."""
    return present.unfold(1, LOOK_AHEAD + 1, LOOK_AHEAD).all(-1)


def macro_labels(positions: Tensor, present: Tensor, sport: Sport) -> Tensor:
    """(B, T - 1, N) the number of the box that holds the next stationary point."""
    return box_of(cell_of(_next_stop(positions, present)[0]), sport)


def attention_labels(positions: Tensor, present: Tensor) -> Tensor:
    """(B, T - 1, N, 2) the steady action that goes straight to the next stationary point, and is on time."""
    stop, frames = _next_stop(positions, present)
    way = cell_of(stop) - cell_of(positions[:, :-1:LOOK_AHEAD])
    return _action(way / (LOOK_AHEAD * frames.clamp(min=1))[..., None])


def stay_put(positions: Tensor) -> Tensor:
    """(B, T - 1, N, 2) no action at all."""
    return torch.zeros_like(cell_of(positions[:, :-1:LOOK_AHEAD]))


def repeat_last_action(positions: Tensor) -> Tensor:
    """(B, T - 1, N, 2) the action that led to each seen frame; none for the first."""
    return _delayed(micro_labels(positions)[..., -1, :])


def quarter_of_last_step(positions: Tensor) -> Tensor:
    """(B, T - 1, N, 2) a quarter of the last four frames' displacement in cells; none for the first."""
    return _delayed(_action(cell_of(positions[:, ::LOOK_AHEAD]).diff(dim=1) / LOOK_AHEAD))


def _next_stop(positions: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """Where each agent next stands still, and in how many seen frames. A track's last frame counts."""
    seen = positions[:, ::LOOK_AHEAD]
    stops = (seen.diff(dim=1).norm(dim=-1) < STATIONARY) | ~labelled(present)
    last = stops.shape[1]
    now = torch.arange(last, device=seen.device)[:, None]
    then = torch.where(stops, now, last).flip(1).cummin(1).values.flip(1)
    return seen.take_along_dim(then[..., None], 1), then - now


def _action(cells: Tensor) -> Tensor:
    return cells.round().long().clamp(-REACH, REACH)


def _delayed(actions: Tensor) -> Tensor:
    return torch.cat([torch.zeros_like(actions[:, :1]), actions[:, :-1]], 1)
