"""Drawing a sport's field from its markings."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import pygame

from sportsim.render.style import SURROUND, Layout
from sportsim.sports import Sport
from sportsim.sports.markings import Marking, arc, both_ends, box


@lru_cache(maxsize=4)
def backdrop(layout: Layout) -> pygame.Surface:
    """A frame with only the field on it. Callers share the result, so they must draw on a copy."""
    # pygame's polygons have jagged edges, so the field is drawn enlarged and then shrunk.
    sport, zoom = layout.sport, max(2, 5120 // layout.width)
    surface = pygame.Surface([side * zoom for side in layout.size], depth=32)
    surface.fill(SURROUND)
    for marking in _markings(sport):
        points, width = np.array(marking.points), marking.width or sport.length / 500
        for polygon in [points] if marking.filled else _strokes(points, width):
            pygame.draw.polygon(surface, marking.colour, (layout.pixels(polygon) * zoom).astype(int).tolist())
    return pygame.transform.smoothscale(surface, layout.size)


def _markings(sport: Sport) -> list[Marking]:
    length, width = sport.length, sport.width
    outline, halfway = box(0, 0, length, width), [(length / 2, 0), (length / 2, width)]
    targets = both_ends([Marking(arc(sport.target, length / 100), filled=True)], length, width)
    floor = [Marking(outline, sport.floor, filled=True)] if sport.floor else []
    return [*floor, *(sport.markings or [Marking(outline), Marking(halfway), *targets])]


def _strokes(points: np.ndarray, width: float) -> list[np.ndarray]:
    """A rectangle for each segment of a line. Each overhangs its ends, so that corners have no gaps."""
    rectangles = []
    for start, end in pairwise(points):
        along = (end - start) * width / 2 / (np.linalg.norm(end - start) or 1)
        across = along[::-1] * (-1, 1)
        start, end = start - along, end + along
        rectangles.append(np.array([start + across, end + across, end - across, start - across]))
    return rectangles
