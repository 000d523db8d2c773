"""Drawing a game under rules: who has the ball, the passes, and the shot or turnover that ends it."""

import numpy as np
import pygame

from sportsim.data.scene import SHOT_SECONDS, Scene, interpolate
from sportsim.render.sprites import ring, text
from sportsim.render.style import HOLDER, INK, LOST, SURROUND, WHITE, Layout
from sportsim.render.trails import brush

_PASS_SECONDS = 3.0  # for which a pass stays on the field


def draw_holder(surface: pygame.Surface, x: float, y: float, radius: float) -> None:
    """A disc that shows around a marker of that `radius`, in pixels."""
    ring(HOLDER, 1.65 * radius, 1.65 * radius).draw(surface, x, y)
    ring(INK, 1.7 * radius, 0.1 * radius, 0.7).draw(surface, x, y)


def draw_pass(surface: pygame.Surface, path: np.ndarray, radius: float, strength: float = 1.0) -> None:
    """A dotted line along (N, 2) pixels, which ends in an arrowhead."""
    width, way = max(0.17 * radius, 1.1), path[-1] - path[max(len(path) - 3, 0)]
    brush(INK, width, dotted=True).draw(surface, path, np.full(len(path), strength))
    if length := np.hypot(*way):
        back = way * 4 * width / length
        across = 0.7 * back[::-1] * (-1, 1)
        head = path[-1] + np.array([across - back, (0, 0), -across - back])
        brush(INK, 0.8 * width).draw(surface, head, np.full(3, strength))


def draw_shot(surface: pygame.Surface, path: np.ndarray, radius: float) -> None:
    """A solid line along (N, 2) pixels."""
    for colour, width in (INK, 0.3), (HOLDER, 0.17):
        brush(colour, max(width * radius, 5 * width)).draw(surface, path, np.ones(len(path)))


def draw_turnover(surface: pygame.Surface, x: float, y: float, radius: float) -> None:
    """A cross, whose arms show around a marker of that `radius`."""
    for colour, width in (WHITE, 0.36), (LOST, 0.24):
        for arm in 1.5 * radius * np.array([(1, 1), (1, -1)]):
            brush(colour, width * radius).draw(surface, np.add((x, y), [arm, -arm]), np.ones(2))


def shot_progress(scene: Scene, at: float) -> float:
    """How much of its way to the target the ball has gone, from 0 to 1. Rules end the play as it is let go."""
    if scene.game is None or scene.game.outcome is None or scene.game.outcome.points is None:
        return 0.0
    return min(max(at - scene.last, 0) / (SHOT_SECONDS * scene.hz), 1.0)


def ball_place(scene: Scene, progress: float) -> np.ndarray:
    """(2,) where the ball is, that far through the shot."""
    return scene.positions[-1, 0] + progress * (np.array(scene.sport.target) - scene.positions[-1, 0])


def draw_game(surface: pygame.Surface, layout: Layout, scene: Scene, at: float, whole: bool) -> None:
    """What goes under the markers. With `whole`, earlier passes stay."""
    assert scene.game is not None
    now, radius = min(at, scene.last), layout.radius
    for thrown, caught in scene.game.passes:
        age = max(now - caught, 0) / (2.5 * max(now, 1) if whole else _PASS_SECONDS * scene.hz)
        if thrown < now and age < 1:
            times = np.linspace(thrown, min(now, caught), 4 * (caught - thrown) + 1)
            path = layout.pixels(interpolate(scene.positions[:, 0], times))
            draw_pass(surface, _stopping_short(path, 2.6 * radius), radius, 1 - age)
    if progress := shot_progress(scene, at):
        draw_shot(surface, layout.pixels(np.array([ball_place(scene, p) for p in (0, progress)])), radius)
    holder = scene.game.holder[int(now)]
    if holder > 0 and holder == scene.game.holder[int(np.ceil(now))]:
        place = layout.pixels(interpolate(scene.positions[:, holder], np.array([now]))[0])
        if np.isfinite(place).all():
            draw_holder(surface, place[0], place[1], radius)
    if scene.game.outcome and scene.game.outcome.points is None and now == scene.last:
        x, y = layout.pixels(scene.positions[-1, 0])
        draw_turnover(surface, x, y, radius)


def _stopping_short(path: np.ndarray, gap: float) -> np.ndarray:
    """The (N, 2) path without its last `gap` pixels, where the receiver's marker would hide the arrowhead."""
    along = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=-1).cumsum())
    kept = np.linspace(0, max(along[-1] - gap, along[-1] / 2), len(path))
    return np.column_stack([np.interp(kept, along, axis) for axis in path.T])


def draw_outcome(surface: pygame.Surface, layout: Layout, scene: Scene) -> None:
    """A card in the half of the field where the ball is not."""
    assert scene.game is not None and scene.game.outcome is not None
    point, (heading, detail) = layout.point, scene.game.outcome.words
    lines = text(heading, 60 * point, WHITE), text(detail, 42 * point, WHITE)
    share = 0.3 if scene.positions[-1, 0, 0] > 0.55 * scene.sport.length else 0.76
    card = pygame.Rect(0, 0, max(lines[1].width + 56 * point, 330 * point), 116 * point)
    card.center = layout.pixels(scene.sport.size * (share, 0.15)).tolist()
    pygame.draw.rect(surface, SURROUND, card, border_radius=round(12 * point))
    for line, row in zip(lines, (38, 84), strict=True):
        surface.blit(line, line.get_rect(center=(card.centerx, card.top + row * point)))
    if scene.game.outcome.points is None:  # the card is the legend for the cross
        draw_turnover(
            surface, card.centerx - lines[0].width / 2 - 32 * point, card.top + 38 * point, 9 * point
        )
