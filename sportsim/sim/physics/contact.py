"""Contact: players are discs that cannot run into or through each other."""

import torch
from torch import Tensor

_PASSES = 2  # the second sorts out what the first pushed into a third player
_TINY = 1e-6


def with_contact(positions: Tensor, moves: Tensor, present: Tensor, free: Tensor, apart: float) -> Tensor:
    """What is left of (B, P, 2) moves if no two players may come nearer than `apart`, at any time in the step.

    From the moment that two would touch, they slide along each other. Each gives way by as much as he was
    closing in, so one who stands still is not pushed. Only the (B, P) `free` players give way. Two who are
    already too near, as tracked players can be, are not thrown apart, but come no nearer.
    """
    # Pairs are on the first two axes and scenes on the last, which is several times as fast on a CPU.
    place, move = (values.permute(2, 1, 0).contiguous() for values in (positions, moves))
    gives = free.T.float()[:, None]
    counted = present.T[:, None] & present.T[None]
    offset = place[:, :, None] - place[:, None]  # (2, P, P, B) to each player from each other
    gap = _dot(offset, offset) - apart**2
    for _ in range(_PASSES):
        relative = move[:, :, None] - move[:, None]
        speed, closing = _dot(relative, relative), -_dot(offset, relative)
        margin = closing.square() - speed * gap
        touch = ((closing - margin.clamp(min=0).sqrt()) / (speed + _TINY)).clamp(
            0, 1
        )  # as a share of the step
        normal = torch.addcmul(offset, touch, relative)
        normal = normal * torch.rsqrt(_dot(normal, normal) + _TINY)
        overlap = -_dot(relative, normal) * (1 - touch) * (counted & (closing > 0) & (margin > 0))
        blame = ((-_dot(move[:, :, None], normal)).clamp(min=0) + _TINY) * gives
        move = move + (normal * (overlap * blame / (blame + blame.transpose(0, 1) + _TINY**2))).sum(2)
    return move.permute(2, 1, 0)


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return torch.addcmul(a[0] * b[0], a[1], b[1])
