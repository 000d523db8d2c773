"""The colours, and where things go in a frame."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from sportsim.errors import SportsimError
from sportsim.sports import Sport

SURROUND = (22, 28, 40)
TRACK = (50, 59, 77)
MUTED = (156, 166, 184)
WHITE = (255, 255, 255)
INK = (28, 30, 38)
BURN_IN = (96, 102, 116)
# By agent type. They differ in lightness and in shape as well as in hue, for colour-blind viewers.
AGENTS = ((250, 140, 20), (20, 112, 216), (168, 22, 52))
KEEPER = (255, 226, 60)  # a band inside his marker
HOLDER = (90, 240, 170)  # a disc under whoever has the ball, and the line of his shot
LOST = (220, 30, 160)  # the cross at a turnover

WIDTHS = range(160, 4097)  # text is unreadable below this, and browsers cannot decode H.264 above it


@dataclass(frozen=True)
class Layout:
    """A 16:9 frame `width` pixels wide: a heading, the field, then the timeline and the legend."""

    sport: Sport
    width: int

    def __post_init__(self) -> None:
        if not isinstance(self.width, Integral) or self.width not in WIDTHS:
            raise SportsimError(
                f"width must be a whole number of pixels from {WIDTHS[0]} to {WIDTHS[-1]}, not {self.width}"
            )

    @property
    def size(self) -> tuple[int, int]:
        return self.width, 2 * round(self.width * 9 / 32)

    @property
    def point(self) -> float:
        """Pixels per point. Sizes on the page are given in points, on a page of 1280 by 720."""
        return self.width / 1280

    @property
    def scale(self) -> float:
        """Pixels per unit of the field."""
        return self.point * min(1160 / self.sport.length, 564 / self.sport.width)

    @property
    def radius(self) -> float:
        """A player's marker, in pixels."""
        return self.scale * self.sport.length / 70

    def pixels(self, positions: np.ndarray) -> np.ndarray:
        """Field positions (..., 2) in pixels, with y down. Pixel (0, 0) spans 0 to 1 on each axis."""
        centre = np.array([640, 352]) * self.point
        # An agent that has run off to infinity stays just out of sight, and its trail stays short.
        return np.clip(centre + (positions - self.sport.size / 2) * self.scale, -self.width, 2 * self.width)
