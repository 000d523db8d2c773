"""Trails, laid down as rows of soft dots: pygame has no line that is wide, smooth and translucent."""

import math
from functools import lru_cache

import numpy as np
import pygame

from sportsim.render.sprites import FINE, from_rgba
from sportsim.sports.markings import Colour

LEVELS = 24  # steps from faded to full strength


class Brush:
    """Draws a line `radius` pixels in half-width, which thins and pales with its strength."""

    def __init__(self, colour: Colour, radius: float, dotted: bool) -> None:
        self.spacing = radius * (3.6 if dotted else 0.7)
        self.half = math.ceil(radius) + 1
        strength = np.linspace(0, 1, LEVELS).reshape(-1, 1, 1, 1, 1)
        radii = radius * (0.55 + 0.45 * strength)
        overlap = 1 if dotted else 2 * radii / self.spacing
        opacity = 1 - (1 - 0.85 * strength) ** (1 / overlap)
        offsets = np.arange(2 * self.half) + 0.5 - self.half - np.arange(FINE)[:, None] / FINE
        distance = np.hypot(offsets[:, None, None, :], offsets[None, :, :, None])
        alpha = 255 * opacity * np.clip(radii + 0.5 - distance, 0, 1)  # (level, dx, dy, row, column)
        rgba = np.stack(np.broadcast_arrays(*colour, alpha), axis=-1)
        self.dots = [from_rgba(dot) for dot in rgba.reshape(-1, *rgba.shape[-3:])]

    def draw(self, surface: pygame.Surface, paths: np.ndarray, strength: np.ndarray) -> None:
        """Follow (N, 2) or (N, A, 2) paths, in pixels and broken where NaN, with `strength` (N,) from 0 to 1."""
        # Points are complex numbers, so that one interpolation handles both axes.
        points = (paths[..., 0] + 1j * paths[..., 1]).reshape(len(paths), -1).T
        # The paths are joined into one, with NaN between them. `run` is the distance along it, counted in dots.
        run = np.zeros((len(points), len(paths) + 1))
        run[:, 1:-1] = np.fmax(np.abs(points[:, 1:] - points[:, :-1]), 0).cumsum(1) / self.spacing
        run[:, -1] = run[:, -2]
        starts = np.append(0, np.floor(run[:, -1] + 1).cumsum())
        marks, run = np.arange(starts[-1]), (run + starts[:-1, None]).ravel()
        strength = np.tile(np.append(strength, 0), len(points))
        points = np.column_stack([points, np.full(len(points), np.nan)]).ravel()
        levels = np.rint(np.interp(marks, run, strength) * (LEVELS - 1)).astype(int)
        centres = np.interp(marks, run, points)
        seen = (levels > 0) & np.isfinite(centres)
        fine = np.rint(centres[seen].view(float).reshape(-1, 2) * FINE).astype(int)
        corners, shifts = np.divmod(fine - self.half * FINE, FINE)
        chosen = (levels[seen] * FINE + shifts[:, 0]) * FINE + shifts[:, 1]
        surface.fblits(zip([self.dots[i] for i in chosen.tolist()], corners.tolist(), strict=True))


@lru_cache(maxsize=64)
def brush(colour: Colour, radius: float, dotted: bool = False) -> Brush:
    return Brush(colour, radius, dotted)
