"""An auxiliary head that predicts each player's position some seconds on, so the trunk learns to look ahead."""

from torch import Tensor, nn

from sportsim.models.playmaker import mixture

_COMPONENTS = 3
_CARRY_SECONDS = 0.6


class HorizonHead(nn.Module):
    frames: Tensor
    carried: Tensor

    def __init__(self, width: int, seconds: tuple[float, ...], hz: float) -> None:
        super().__init__()
        self.ahead = [max(1, round(horizon * hz)) for horizon in seconds]
        self.out = nn.Linear(width, len(seconds) * _COMPONENTS * mixture.PARAMETERS)
        self.register_buffer("frames", Tensor(self.ahead)[:, None], persistent=False)
        self.register_buffer("carried", self.frames.clamp(max=_CARRY_SECONDS * hz), persistent=False)

    def forward(self, embedding: Tensor, step: Tensor, ways: Tensor) -> Tensor:
        """(..., H) the log-density of the (..., H, 2) displacements over each horizon, in typical steps."""
        # Relative to carrying on for a moment, and in units that make each horizon's spread about 1.
        rest = (ways - self.carried * step[..., None, :]) / (0.12 * self.frames**1.4)
        return mixture.log_prob(
            self.out(embedding).unflatten(-1, (-1, _COMPONENTS, mixture.PARAMETERS)), rest
        )
