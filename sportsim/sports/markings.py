"""What is painted on a field, as plain data in the sport's units."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from sportsim.errors import SportsimError

type Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Marking:
    """A painted line, or a filled shape.

    Args:
        points: Two or more (x, y) points, which are joined in order. `arc` and `box` make them.
        colour: Red, green and blue, from 0 to 255.
        width: The line's width, in the sport's unit. By default it is 1/500 of the field's length.
        filled: Whether to fill the polygon instead of drawing its outline.
    """

    points: ArrayLike
    colour: Colour = (255, 255, 255)
    width: float | None = None
    filled: bool = False

    def __post_init__(self) -> None:
        try:
            points = np.asarray(self.points, float)
        except TypeError, ValueError:
            points = np.empty(0)
        if points.shape[1:] != (2,) or len(points) < 2 + self.filled or not np.isfinite(points).all():
            raise SportsimError(f"a marking needs at least {2 + self.filled} finite (x, y) points")
        if self.width is not None:
            check_positive("a marking's width", self.width)
        # Tuples, unlike arrays, let two definitions of a sport be compared.
        object.__setattr__(self, "points", tuple(map(tuple, points.tolist())))
        object.__setattr__(self, "colour", checked_colour(self.colour))


def arc(centre: ArrayLike, radius: float, start: float = 0, stop: float = 360) -> np.ndarray:
    """The points (N, 2) of a circle, or of a part of one.

    Args:
        centre: Its (x, y).
        radius: In the sport's unit.
        start: The first angle, in degrees from the x axis towards the y axis.
        stop: The last angle.
    """
    angles = np.radians(np.linspace(start, stop, 2 + int(abs(stop - start) / 3)))
    return np.asarray(centre) + radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def box(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    """The closed outline (5, 2) of a rectangle.

    Args:
        left: Its least x.
        top: Its least y, since y runs down the screen.
        right: Its greatest x.
        bottom: Its greatest y.
    """
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)])


def both_ends(markings: Iterable[Marking], length: float, width: float) -> list[Marking]:
    """The markings of one end of a field, followed by their copies at the other end.

    Args:
        markings: Those of one end. The copies are rotated by half a turn about the centre.
        length: The field's length.
        width: The field's width.
    """
    near = list(markings)
    return near + [replace(one, points=np.array([length, width]) - np.array(one.points)) for one in near]


def check_positive(name: str, value: object) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float | np.number)
        or not 0 < float(value) < np.inf
    ):
        raise SportsimError(f"{name} must be a positive number, not {value!r}")


def checked_colour(colour: Colour) -> Colour:
    if not isinstance(colour, tuple | list) or len(colour) != 3 or not all(c in range(256) for c in colour):
        raise SportsimError(f"a colour must be three whole numbers from 0 to 255, not {colour!r}")
    return int(colour[0]), int(colour[1]), int(colour[2])
