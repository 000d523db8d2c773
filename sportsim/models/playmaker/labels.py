"""The ball's intent at each real frame, known with hindsight."""

import torch
from torch import Tensor

from sportsim.models.playmaker.ball import HOOP
from sportsim.sim.ball import NOBODY, BallReader
from sportsim.sim.policy import Clip

_WIND_UP_SECONDS = 0.3  # before the ball is out of a passer's reach, it is already on its way


def intent_labels(clip: Clip, reader: BallReader) -> Tensor:
    """(B, T) the intent behind the move into each frame: the holder, else the next one or the hoop.

    It is NOBODY where the clip ends before the ball arrives.
    """
    holder = reader.read(clip).holder
    frames = torch.arange(len(clip), device=holder.device)

    def shifted(by: int) -> Tensor:
        return holder[:, (frames + by).clamp(0, len(clip) - 1)]

    wind_up = round(_WIND_UP_SECONDS * reader.hz)
    stays = (shifted(wind_up) == holder) | ~clip.present[:, (frames + wind_up).clamp(max=len(clip) - 1), 0]
    firm = torch.where(stays | (shifted(-1) != holder), holder, NOBODY)
    arrived = torch.where(reader.at_rim(clip.positions[:, :, 0]) & clip.present[:, :, 0], HOOP, firm)
    following = torch.where(arrived != NOBODY, frames, len(clip) - 1).flip(1).cummin(1).values.flip(1)
    return arrived.gather(1, following)
