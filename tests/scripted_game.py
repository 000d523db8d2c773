"""A basketball possession whose every event is known in advance."""

import numpy as np
import torch

import sportsim
from sportsim.models.baselines import Still


class Drill(sportsim.Rules):
    """Passes fly 5 ft a frame, a shot is worth 1.25, and the clock is the only way to lose the ball."""

    clock, pass_speed = 8.0, 5 * 6.25

    def shot_points(self, move):
        return torch.full_like(move.game.clock, 1.25)


class Chain(Still):
    """Everyone stands still. The ball is passed on to the next attacker until `shooter` has it."""

    makes_choices = True

    def __init__(self, shooter):
        super().__init__()
        self.shooter, self.label = shooter, f"chain-{shooter}"

    def choose(self, state, holder, noise):
        return torch.where(holder == self.shooter, 0, holder % 5 + 1)


class Hoarder(Chain):
    def choose(self, state, holder, noise):
        return holder


def standing(plays=1, frames=14):
    """Attackers stand 10 ft apart along x = 30, from y = 5, and the first has the ball. Defenders are far away."""
    y = 5.0 + 10 * np.arange(5)
    frame = np.array([(29, 5), *((30, v) for v in y), *((50, v) for v in y)], np.float32)
    tracks = [np.repeat(frame[None], frames, 0) + np.float32([play / 4, 0]) for play in range(plays)]
    return sportsim.Replays.from_arrays(tracks, hz=6.25)
