"""Playmaker's parts, and the pass that both training and stepping make over them."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from sportsim.models.playmaker.ball import FlightHead, IntentHead
from sportsim.models.playmaker.features import HISTORY, TYPICAL_CHANGE, FeatureExtractor, Kinematics
from sportsim.models.playmaker.horizons import HorizonHead
from sportsim.models.playmaker.players import PlayerHead
from sportsim.models.playmaker.settings import PlaymakerSettings
from sportsim.models.playmaker.trunk import Trunk
from sportsim.sim.policy import Clip
from sportsim.sports import Sport


@dataclass(frozen=True)
class Encoding:
    """The trunk's output and the agents' kinematics, at one frame (B, ...) or at each of a clip's (B, T, ...)."""

    embedding: Tensor  # (..., K, W)
    kinematics: Kinematics

    def at(self, frames: int | slice) -> Encoding:
        kinematics = Kinematics(*(value[:, frames] for value in vars(self.kinematics).values()))
        return Encoding(self.embedding[:, frames], kinematics)


class Network(nn.Module):
    def __init__(self, settings: PlaymakerSettings, sport: Sport, hz: float) -> None:
        super().__init__()
        width, self.settings = settings.width, settings
        self.extractor = FeatureExtractor(sport, hz, settings.scale)
        self.trunk = Trunk(width, settings.heads, sport.is_keeper)
        self.players = PlayerHead(width, settings.components)
        self.intent = IntentHead(width)
        self.flight = FlightHead(width, settings.components + 2, self.extractor.hoop)
        self.horizons = HorizonHead(width, settings.horizons, hz) if settings.horizons else None

    def encode(self, clip: Clip, hidden: Tensor, blind: Tensor, first: int = 0) -> tuple[Encoding, Tensor]:
        """Encode the last T of HISTORY + T frames. In the (B, T) `blind` ones the trunk does not see the ball.

        Frames before `first` only update the GRU's state, which is returned with the encoding.
        """
        kinematics = self.extractor.kinematics(clip)
        visible = kinematics.in_play & ~(blind[..., None, None] & (self.extractor.types[:, :1] > 0))
        features, pairs = self.extractor(kinematics, visible)
        # Absent agents' features are zeroed, or one who arrives later would remember standing in a corner.
        present = clip.present[:, HISTORY:, :, None]
        embedding, hidden = self.trunk(features * present, pairs * present[..., None], visible, hidden, first)
        return Encoding(
            embedding, Kinematics(*(value[:, first:] for value in vars(kinematics).values()))
        ), hidden

    def player_mixtures(self, encoding: Encoding, goals: Tensor | None) -> Tensor:
        """(..., K - 1, M, PARAMETERS) over each player's `change`. `goals` (..., K, 2) are NaN for none."""
        now = encoding.kinematics
        to_goal = now.position * torch.nan if goals is None else goals / self.extractor.reach - now.position
        return self.players(*(v[..., 1:, :] for v in (encoding.embedding, now.step, now.changes, to_goal)))

    def coasting_step(self, encoding: Encoding) -> Tensor:
        """(..., K, 2) the next step of a player who makes no change."""
        return encoding.kinematics.step + self.extractor.restraint(encoding.kinematics)

    def change(self, encoding: Encoding, step: Tensor) -> Tensor:
        """(..., K - 1, 2) how far each player's `step` (in typical steps) is from coasting: what his mixture models."""
        return (step - self.coasting_step(encoding))[..., 1:, :] / TYPICAL_CHANGE

    def intents(self, encoding: Encoding, last: Tensor) -> tuple[Tensor, Tensor]:
        """See `IntentHead`. The hoop can always be chosen, and a player while he is in play."""
        hoop = self.extractor.types[:, 0] > 0
        open_ = hoop | (encoding.kinematics.in_play[..., 0] & self.settings.ball_intent)
        return self.intent(encoding.embedding, open_, last)
