"""What the viewer draws on a field: sampled futures, the user's edits and the selection."""

from functools import lru_cache

import numpy as np
import pygame

from sportsim.data.scene import interpolate
from sportsim.render.sprites import ring
from sportsim.render.style import AGENTS, INK, WHITE, Layout
from sportsim.render.trails import brush
from sportsim.sports.markings import Colour
from sportsim.viewer.edits import Edits
from sportsim.viewer.session import SampledFutures

ACCENT = (255, 208, 64)


def dots(surface: pygame.Surface, layout: Layout, colour: Colour, path: np.ndarray, weight: float) -> None:
    """A dotted line through the places `path` (N, 2)."""
    brush(colour, weight * layout.radius, dotted=True).draw(surface, layout.pixels(path), np.ones(len(path)))


class FuturesLayer:
    """One panel's futures on a transparent surface, which is reused from frame to frame."""

    def __init__(self, layout: Layout, futures: np.ndarray, selected: int | None) -> None:
        self.layout, self.sheet = layout, pygame.Surface(layout.size, pygame.SRCALPHA)
        self._waiting, self._selected = list(futures), selected

    def draw(self, surface: pygame.Surface, whole: bool) -> None:
        """Add one more future, or all if `whole`. Drawing all of them in one frame makes playback stutter."""
        for _ in range(len(self._waiting) if whole else min(len(self._waiting), 1)):
            self._add(self._waiting.pop())
        surface.blit(self.sheet)

    def _add(self, future: np.ndarray) -> None:
        layout, times = self.layout, np.linspace(0, len(future) - 1, 3 * len(future))
        paths, radius = layout.pixels(interpolate(future, times)), layout.radius
        alone = self._selected is not None
        for agent in range(paths.shape[1]) if self._selected is None else [self._selected]:
            if np.isfinite(paths[-1, agent]).all():
                colour = AGENTS[layout.sport.types[agent]]
                strength = np.full(len(times), 0.55 if alone else 0.3)
                brush(colour, max(0.1 * radius, 1.2)).draw(self.sheet, paths[:, agent], strength)
                end = brush(colour, 0.22 * radius, dotted=True)
                end.draw(self.sheet, paths[-1, agent] + [(0, 0), (0.1, 0)], np.full(2, 0.8))


@lru_cache(maxsize=2)
def futures_layer(
    layout: Layout, futures: SampledFutures, panel: int, selected: int | None
) -> FuturesLayer | None:
    positions = futures.positions[panel]
    return None if positions is None else FuturesLayer(layout, positions, selected)


def draw_goal(
    surface: pygame.Surface, layout: Layout, player: int, start: np.ndarray, goal: np.ndarray
) -> None:
    colour, radius = AGENTS[layout.sport.types[player]], layout.radius
    dots(surface, layout, colour, np.array([goal, start]), 0.14)
    target = (WHITE, 0.95, 0.95), (colour, 0.85, 0.2), (colour, 0.35, 0.35)
    for paint, size, width in target:
        ring(paint, size * radius, width * radius).draw(surface, *layout.pixels(goal))


def draw_edits(surface: pygame.Surface, layout: Layout, edits: Edits, now: np.ndarray, at: float) -> None:
    """The goals not yet reached and the rest of a pass, with the agents at `now` (K, 2)."""
    for player, goal in edits.goals.items():
        draw_goal(surface, layout, player, now[player], goal)
    if edits.receiver is not None:
        dots(surface, layout, AGENTS[0], now[[edits.receiver, 0]], 0.18)
    flight = edits.paths[0][int(at) + 1 :] if 0 in edits.paths else np.empty((0, 2))
    if len(flight := flight[np.isfinite(flight[:, 0])]):
        # Drawn from the far end, so that the dots keep still while the ball flies along them.
        dots(surface, layout, AGENTS[0], np.vstack([flight[::-1], now[0]]), 0.18)


def draw_halo(surface: pygame.Surface, layout: Layout, place: np.ndarray, strong: bool) -> None:
    if np.isfinite(place).all():
        radius, centre = layout.radius, layout.pixels(place)
        ring(ACCENT, 1.9 * radius, 1.9 * radius, 0.95 if strong else 0.55).draw(surface, *centre)
        ring(INK, 1.9 * radius, (0.16 if strong else 0.07) * radius, 0.8).draw(surface, *centre)
