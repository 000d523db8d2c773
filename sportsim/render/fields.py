"""Each sport's field. To add a sport, write a function that draws it and enter it in `FIELDS`."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pygame
from numpy.typing import ArrayLike

from sportsim.errors import SportsimError
from sportsim.render.style import SURROUND, WHITE, Colour, Layout


class Pen:
    """Draws in the field's units on an enlarged frame, which is smoothed by shrinking it."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.zoom = max(2, 5120 // layout.width)
        self.surface = pygame.Surface([side * self.zoom for side in layout.size], depth=32)
        self.surface.fill(SURROUND)

    def fill(self, colour: Colour, points: ArrayLike) -> None:
        """Fill the polygon `points` (N, 2)."""
        corners = self.layout.pixels(np.asarray(points)) * self.zoom
        pygame.draw.polygon(self.surface, colour, corners.astype(int).tolist())

    def line(self, colour: Colour, points: ArrayLike, width: float) -> None:
        """Stroke the path `points` (N, 2), with square ends so that corners are closed."""
        for start, end in pairwise(np.asarray(points, float)):
            along = (end - start) * width / 2 / np.linalg.norm(end - start)
            across = along[::-1] * (-1, 1)
            start, end = start - along, end + along
            self.fill(colour, [start + across, end + across, end - across, start - across])


def arc(centre: ArrayLike, radius: float, start: float = 0, stop: float = 360) -> np.ndarray:
    """Points (N, 2) on a circle, between two angles in degrees."""
    angles = np.radians(np.linspace(start, stop, 2 + int(abs(stop - start) / 3)))
    return np.asarray(centre) + radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def box(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    """The closed outline (5, 2) of a rectangle."""
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)])


def basketball(pen: Pen) -> None:
    """An NBA court, in feet."""
    boards = [(243, 226, 196), (242, 224, 194), (244, 227, 198), (242, 225, 194)]
    paint, lines, iron, stroke = (233, 208, 169), (182, 151, 112), (206, 84, 26), 2 / 12
    for y in range(50):
        pen.fill(boards[y % len(boards)], box(0, y, 94, y + 1))
    pen.fill(paint, arc((47, 25), 6))
    for path in arc((47, 25), 6), arc((47, 25), 2), [(47, 0), (47, 50)]:
        pen.line(lines, path, stroke)

    hoop, lane = (5.25, 25), box(0, 17, 19, 33)
    corner = np.degrees(np.arcsin(22 / 23.75))  # where the arc meets the straight lines, 22 ft from the hoop
    markings: list[ArrayLike] = [
        lane,
        np.vstack([(0, 3), arc(hoop, 23.75, -corner, corner), (0, 47)]),
        arc((19, 25), 6, -90, 90),
        *(arc((19, 25), 6, 90 + i * 180 / 13, 90 + (i + 1) * 180 / 13) for i in range(1, 13, 2)),
        np.vstack([(4, 21), arc(hoop, 4, -90, 90), (4, 29)]),  # the restricted area
        *([(x, y), (x, y + 0.5)] for x in (7, 8, 11, 14) for y in (16.5, 33)),
        *([(28, y), (28, y + 3)] for y in (0, 47)),
    ]
    for origin, turn in ((0, 0), 1), ((94, 50), -1):
        pen.fill(paint, origin + turn * lane)
        for marking in markings:
            pen.line(lines, origin + turn * np.array(marking), stroke)
        pen.line(iron, origin + turn * np.array([(4, 25), (4.4, 25)]), 0.25)
        pen.line(iron, origin + turn * arc(hoop, 0.75), stroke)
        pen.line((84, 70, 56), origin + turn * np.array([(4, 22), (4, 28)]), 0.25)  # the backboard
    pen.line(lines, box(0, 0, 94, 50), stroke)


def soccer(pen: Pen) -> None:
    """A pitch of 105 by 68, in metres. The grass is pale, so that both teams stand out on it."""
    grass, net, stroke = [(168, 208, 146), (160, 202, 139)], (206, 227, 194), 0.2
    pen.fill(grass[1], box(-4, -1.4, 109, 69.4))
    for stripe in range(0, 21, 2):
        pen.fill(grass[0], box(5 * stripe, 0, 5 * stripe + 5, 68))
    for path in arc((52.5, 34), 9.15), [(52.5, 0), (52.5, 68)]:
        pen.line(WHITE, path, stroke)
    pen.fill(WHITE, arc((52.5, 34), 0.3))

    spot, goal = (11, 34), box(-2, 30.34, 0, 37.66)
    beyond = np.degrees(np.arccos(5.5 / 9.15))  # where the arc leaves the penalty area
    markings = [
        box(0, 13.84, 16.5, 54.16),
        box(0, 24.84, 5.5, 43.16),
        arc(spot, 9.15, -beyond, beyond),
        arc((0, 0), 1, 0, 90),
        arc((0, 68), 1, -90, 0),
        goal,
    ]
    for origin, turn in ((0, 0), 1), ((105, 68), -1):
        pen.fill(net, origin + turn * goal)
        pen.fill(WHITE, origin + turn * arc(spot, 0.3))
        for marking in markings:
            pen.line(WHITE, origin + turn * marking, stroke)
    pen.line(WHITE, box(0, 0, 105, 68), stroke)


FIELDS: dict[str, Callable[[Pen], None]] = {"basketball": basketball, "soccer": soccer}


@lru_cache(maxsize=4)
def backdrop(layout: Layout) -> pygame.Surface:
    """A frame with only the field on it. It is shared: draw on a copy."""
    if layout.sport.name not in FIELDS:
        raise SportsimError(f"cannot draw {layout.sport.name}; there are fields for {', '.join(FIELDS)}")
    pen = Pen(layout)
    FIELDS[layout.sport.name](pen)
    return pygame.transform.smoothscale(pen.surface, layout.size)
