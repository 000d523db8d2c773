"""The rows of Table 2 of Zheng et al., and their sizes."""

from typing import Literal

from sportsim.models.settings import Settings, Size


class HpnSettings(Settings, frozen=True, tag="hpn"):
    variant: Literal["cnn", "gru-cnn", "cc", "stack", "attention", "aux"] = "attention"
    width: Size = 96  # of each GRU and hidden layer
    channels: Size = 16  # of the first convolutions
    sampled: bool = True  # False takes the most probable action

    @property
    def recurrent(self) -> bool:
        return self.variant != "cnn"

    @property
    def hierarchical(self) -> bool:
        return self.variant not in ("cnn", "gru-cnn")
