"""Playmaker's sizes, and the ideas that can be switched off."""

from typing import Annotated

import msgspec

from sportsim._util.toml_files import Share
from sportsim.models.settings import Settings, Size

type Seconds = Annotated[float, msgspec.Meta(gt=0, le=10)]


class PlaymakerSettings(Settings, frozen=True, tag="playmaker"):
    width: Size = 96
    heads: Size = 4
    components: Size = 6  # of each Gaussian mixture over the next move
    horizons: tuple[Seconds, ...] = (0.5, 1.4, 2.9)  # an auxiliary loss predicts positions this far ahead
    horizon_weight: float = 0.5
    scale: Annotated[float, msgspec.Meta(ge=0.1, le=10)] = 1.0  # lengths are read in this many reaches
    ball_intent: bool = True  # False leaves the ball with no choice of holder or receiver
    blind_share: Share = 0.125  # of training clips in which the ball is hidden
    goal_share: Share = 0.15  # of training moves that are given the player's real destination as a goal

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError(f"`width` ({self.width}) must be a multiple of `heads` ({self.heads})")
