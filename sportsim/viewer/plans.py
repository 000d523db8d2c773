"""Drawing a hierarchical policy's plans: its macro goals on the field, and its attention in an inset."""

import numpy as np
import pygame

from sportsim.render.sprites import from_rgba, text
from sportsim.render.style import AGENTS, MUTED, SURROUND, TRACK, WHITE, Layout
from sportsim.viewer.overlays import ACCENT, dots
from sportsim.viewer.playthrough import Diagnostics

INSET = (372, 166)  # in points
_GRIDS = {"raw_micro": "Micro plan", "attention": "Attention", "micro": "Action"}
_RAMP = np.array([TRACK, (70, 110, 200), (236, 120, 110), ACCENT, WHITE])


def has_plans(diagnostics: Diagnostics) -> bool:
    return "macro" in diagnostics or "micro" in diagnostics


def draw_macro_goals(
    surface: pygame.Surface, layout: Layout, diagnostics: Diagnostics, now: np.ndarray, focus: int
) -> None:
    """Each player's likeliest box, and the whole distribution of the one in `focus`. `now` is (K, 2)."""
    if "macro" not in diagnostics:
        return
    for player in np.flatnonzero(np.isfinite(diagnostics["macro_goal"][1:, 0])) + 1:
        chances, goal = diagnostics["macro"][player], diagnostics["macro_goal"][player]
        colour = AGENTS[layout.sport.types[player]]
        box = goal / (np.array(np.unravel_index(chances.argmax(), chances.shape)) + 0.5)
        if player == focus:
            alpha = 160 * chances.T / chances.max()
            heat = from_rgba(np.dstack([np.full((*alpha.shape, 3), colour), alpha]))
            area = _area(layout, np.zeros(2), box * chances.shape)
            seen = _area(layout, np.zeros(2), layout.sport.size)
            surface.blit(pygame.transform.scale(heat, area.size), area, ((0, 0), seen.size))
        thickness = max(round(layout.radius * (0.2 if player == focus else 0.09)), 1)
        outline = _area(layout, goal - box / 2, np.minimum(goal + box / 2, layout.sport.size))
        pygame.draw.rect(surface, colour, outline, thickness)
        dots(surface, layout, colour, np.array([goal, now[player]]), 0.13 if player == focus else 0.08)


def inset(diagnostics: Diagnostics, focus: int, name: str, point: float) -> pygame.Surface | None:
    """The distributions of one player's next micro-action. The centre of each grid means standing still."""
    grids = {title: diagnostics[key][focus] for key, title in _GRIDS.items() if key in diagnostics}
    if not grids or not all(np.isfinite(grid).all() for grid in grids.values()):
        return None
    card = pygame.Surface(np.multiply(INSET, point).round().tolist(), pygame.SRCALPHA)
    pygame.draw.rect(card, (*SURROUND, 240), card.get_rect(), border_radius=round(8 * point))
    heading = text(f"The next move of {name}", 20 * point, WHITE)
    card.blit(heading, heading.get_rect(center=(card.width / 2, 17 * point)))
    for column, (title, grid) in enumerate(grids.items()):
        first = grid.reshape(-1, *grid.shape[-2:])[0].T
        level = np.sqrt(first / max(first.max(), 1e-30)) * (len(_RAMP) - 1)
        colours = [np.interp(level, np.arange(len(_RAMP)), channel) for channel in _RAMP.T]
        picture = from_rgba(np.dstack([*colours, np.full(level.shape, 255)]))
        picture = pygame.transform.scale(picture, [round(102 * point)] * 2)
        x = card.width / 2 + (column - (len(grids) - 1) / 2) * 120 * point
        card.blit(picture, picture.get_rect(center=(x, 85 * point)))
        caption = text(title, 19 * point, MUTED)
        card.blit(caption, caption.get_rect(center=(x, 151 * point)))
    return card


def _area(layout: Layout, start: np.ndarray, stop: np.ndarray) -> pygame.Rect:
    first, last = layout.pixels(np.array([start, stop])).round()
    return pygame.Rect(*first, *(last - first))
