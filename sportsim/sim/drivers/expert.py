"""The passes and shots of real players, labelled with hindsight. They are never a policy's input."""

import numpy as np
import torch
from torch import Tensor

from sportsim.sim.actions import KEEP, SHOOT
from sportsim.sim.ball import NOBODY, ball_events, last_held
from sportsim.sports import Sport

_HANDS = 0.7  # in the sport's reach: a ball that is further from a shooter has been released


def intent_labels(positions: np.ndarray, sport: Sport, hz: float) -> np.ndarray:
    """(B, T) for the move into each frame of whole plays, the attacker whom the ball should be with.

    K is added to the label from the frame at which he shoots. It is NOBODY in a play where no attacker has the ball.
    """
    ball, agents, frames = (
        ball_events(positions, sport, hz),
        positions.shape[2],
        np.arange(positions.shape[1]),
    )
    labels = np.where(ball.holder <= sport.team_size, ball.holder, NOBODY)
    play, arrival = np.nonzero(ball.shooter != NOBODY)
    shooter, last = ball.shooter[play, arrival], last_held(ball.holder, sport)[play, arrival]
    # He counts as the holder until the ball is well away, so at his last such frame it may already have left.
    left = (
        np.linalg.norm(positions[play, last, 0] - positions[play, last, shooter], axis=-1)
        > _HANDS * sport.reach
    )
    release = last - (left & (last > 0) & (labels[play, last - 1] == shooter))
    labels[play, arrival] = labels[play, last] = labels[play, release] = shooter + agents
    # A ball in the air takes the next label. After the last one, that label stays.
    known = labels != NOBODY
    following = np.minimum.accumulate(np.where(known, frames, len(frames))[:, ::-1], 1)[:, ::-1]
    last = np.where(known, frames, 0).max(1, keepdims=True)
    return np.take_along_axis(labels, np.minimum(following, last), 1)


def expert_choice(label: Tensor, holder: Tensor, agents: int) -> Tensor:
    """(B,) the choice that follows the labels. If the ball is with the wrong player, he passes it on."""
    player = torch.where(label == NOBODY, holder, label % agents)
    return torch.where(player == holder, torch.where(label >= agents, SHOOT, KEEP), player)
