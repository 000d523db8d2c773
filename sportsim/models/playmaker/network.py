"""Playmaker's parts, and the pass that both training and stepping make over them."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from sportsim.models.playmaker.ball import FlightHead, IntentHead
from sportsim.models.playmaker.features import MEMORY, TYPICAL_CHANGE, FeatureExtractor, Motion
from sportsim.models.playmaker.horizons import HorizonHead
from sportsim.models.playmaker.players import PlayerHead
from sportsim.models.playmaker.settings import PlaymakerSettings
from sportsim.models.playmaker.trunk import Trunk
from sportsim.sim.policy import Clip
from sportsim.sports import Sport


@dataclass(frozen=True)
class Reading:
    """What the network makes of one frame (B, ...) or of each frame of a clip (B, T, ...)."""

    view: Tensor  # (..., K, W)
    motion: Motion

    def at(self, frames: int | slice) -> Reading:
        return Reading(
            self.view[:, frames], Motion(*(value[:, frames] for value in vars(self.motion).values()))
        )


class Network(nn.Module):
    def __init__(self, settings: PlaymakerSettings, sport: Sport, hz: float) -> None:
        super().__init__()
        width, self.settings = settings.width, settings
        self.senses = FeatureExtractor(sport, hz, settings.scale)
        self.trunk = Trunk(width, settings.heads, sport.is_keeper)
        self.players = PlayerHead(width, settings.components)
        self.intent = IntentHead(width)
        self.flight = FlightHead(width, settings.components + 2, self.senses.hoop)
        self.horizons = HorizonHead(width, settings.horizons, hz) if settings.horizons else None

    def read(self, clip: Clip, hidden: Tensor, blind: Tensor, first: int = 0) -> tuple[Reading, Tensor]:
        """Read the last T of MEMORY + T frames. In the (B, T) `blind` ones the trunk does not see the ball.

        Those before `first` go into memory, and give no reading.
        """
        motion = self.senses.motion(clip)
        visible = motion.in_play & ~(blind[..., None, None] & (self.senses.types[:, :1] > 0))
        features, pairs = self.senses(motion, visible)
        present = clip.present[:, MEMORY:, :, None]  # or one who arrives would remember standing in a corner
        view, hidden = self.trunk(features * present, pairs * present[..., None], visible, hidden, first)
        return Reading(view, Motion(*(value[:, first:] for value in vars(motion).values()))), hidden

    def player_mixtures(self, reading: Reading, goals: Tensor | None) -> Tensor:
        """(..., K - 1, M, PARAMETERS) over each player's `change`. `goals` (..., K, 2) are NaN for none."""
        motion = reading.motion
        to_goal = (
            torch.full_like(motion.position, torch.nan)
            if goals is None
            else goals / self.senses.reach - motion.position
        )
        return self.players(
            *(values[..., 1:, :] for values in (reading.view, motion.step, motion.changes, to_goal))
        )

    def unforced(self, reading: Reading) -> Tensor:
        """(..., K, 2) the next step of a player who makes no change."""
        return reading.motion.step + self.senses.restraint(reading.motion)

    def change(self, reading: Reading, step: Tensor) -> Tensor:
        """(..., K - 1, 2) what the players' mixtures are over, for (..., K, 2) steps in typical steps."""
        return (step - self.unforced(reading))[..., 1:, :] / TYPICAL_CHANGE

    def intents(self, reading: Reading, last: Tensor) -> tuple[Tensor, Tensor]:
        """See `IntentHead`. The hoop is always open, and a player while he is in play."""
        hoop = self.senses.types[:, 0] > 0
        return self.intent(
            reading.view, hoop | (reading.motion.in_play[..., 0] & self.settings.ball_intent), last
        )
