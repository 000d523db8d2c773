"""Small anti-aliased pictures, made once and then placed to a fraction of a pixel."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
import pygame

from sportsim.render.style import AGENTS, INK, KEEPER, WHITE
from sportsim.sports import BALL, DEFENSE
from sportsim.sports.markings import Colour

FINE = 4  # positions per pixel, along each axis
type MarkerStyle = Literal["replayed", "driven", "ghost"]


@lru_cache(maxsize=512)
def text(words: str, size: float, colour: Colour) -> pygame.Surface:
    """One line in pygame's own font. Fonts are not cached, because `pygame.quit` invalidates them."""
    pygame.font.init()
    # Rendered large and then shrunk, because letters snapped to whole pixels are unevenly spaced.
    large = pygame.font.Font(None, round(size * FINE)).render(" ".join(words.split()), True, colour)
    return pygame.transform.smoothscale_by(large, 1 / FINE)


def from_rgba(pixels: np.ndarray) -> pygame.Surface:
    """A surface from (H, W, 4) values of 0 to 255, in the byte order that blits fastest."""
    data = pixels[..., [2, 1, 0, 3]].round().astype(np.uint8).tobytes()
    return pygame.image.frombytes(data, (pixels.shape[1], pixels.shape[0]), "BGRA")


class Sprite:
    """A square picture, given `FINE` times too large, and shrunk for each sub-pixel offset as needed."""

    def __init__(self, large: pygame.Surface) -> None:
        self.large = large.premul_alpha()  # or clear pixels would darken the edges when averaged
        self.shifted: dict[tuple[int, int], pygame.Surface] = {}

    def draw(self, surface: pygame.Surface, x: float, y: float) -> None:
        """Draw with the centre at (x, y), in pixels."""
        side = self.large.width
        left, dx = divmod(round(x * FINE - side / 2), FINE)
        top, dy = divmod(round(y * FINE - side / 2), FINE)
        if (dx, dy) not in self.shifted:
            padded = pygame.Surface((side + FINE, side + FINE), pygame.SRCALPHA)
            padded.blit(self.large, (dx, dy), special_flags=pygame.BLEND_PREMULTIPLIED)
            self.shifted[dx, dy] = pygame.transform.smoothscale_by(padded, 1 / FINE)
        surface.blit(self.shifted[dx, dy], (left, top), special_flags=pygame.BLEND_PREMULTIPLIED)


@lru_cache(maxsize=64)
def ring(colour: Colour, radius: float, width: float, opacity: float = 1.0) -> Sprite:
    """A ring with its sizes in pixels. If `width` equals `radius`, it is a disc."""
    half = (int(radius) + 2) * FINE
    distance = np.hypot(*(np.mgrid[-half:half, -half:half] + 0.5)) / FINE
    cover = (distance <= radius) & (distance >= radius - width)
    return Sprite(from_rgba(np.dstack([np.full((*cover.shape, 3), colour), 255 * opacity * cover])))


@lru_cache(maxsize=256)
def marker(
    kind: int, radius: float, style: MarkerStyle = "replayed", label: str = "", keeper: bool = False
) -> Sprite:
    """An agent of type `kind`, `radius` pixels in size: the defense is square, and the rest are round."""
    unit, half = radius * FINE, math.ceil(1.6 * radius) * FINE
    y, x = (np.mgrid[-half:half, -half:half] + 0.5) / unit
    large = pygame.Surface(x.shape, pygame.SRCALPHA)

    def outline(y: np.ndarray) -> np.ndarray:
        """The distance from the centre, in a measure that is 1 on the marker's edge."""
        return (x**4 + y**4) ** 0.25 / 0.92 if kind == DEFENSE else np.hypot(x, y)

    def coat(colour: Colour, cover: np.ndarray) -> None:
        large.blit(from_rgba(np.dstack([np.full((*x.shape, 3), colour), 255 * cover])))

    colour, edge = AGENTS[kind], outline(y)
    if style == "ghost":
        coat(WHITE, 0.45 * (edge < 0.9))
        coat(colour, np.where(edge < 0.8, 0.12, 0.6) * (edge < 0.92))
    else:
        rim = 1.2 if style == "driven" else 1.0
        coat(INK, 0.3 * np.clip((rim + 0.24 - outline(y - 0.1)) / 0.36, 0, 1) ** 2)
        if style == "driven":
            coat(INK, edge < rim + 0.1 * (kind == BALL))
        coat(WHITE, edge < 1.04 + 0.06 * (kind == BALL))
        if kind == BALL:
            coat((110, 50, 8), edge < 0.94)
        coat(colour, edge < (0.8 if kind == BALL else 0.92))
        if keeper:
            coat(KEEPER, (edge > 0.66) & (edge < 0.98))
    if label and kind != BALL:
        size = unit * min(1.5, 3.0 / len(label)) * (0.8 if keeper else 1)
        number = text(label, max(size, 4), colour if style == "ghost" else WHITE)
        ink = number.subsurface(number.get_bounding_rect())
        ink.set_alpha(170 if style == "ghost" else 255)
        large.blit(ink, ink.get_rect(center=(half, half)))
    return Sprite(large)
