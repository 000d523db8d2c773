"""Coordinate systems: how a source's x and y lie on a sport's field."""

from dataclasses import dataclass

import numpy as np

from sportsim.sports import Sport
from sportsim.sports.units import METRES

SHARES = {"fraction": 1.0, "percent": 100.0}  # units in which the field is this long, and this wide
UNITS = (*METRES, *SHARES)
ORIGINS = ("corner", "centre", "target")
AXES = ("x", "y")


@dataclass(frozen=True, eq=False)
class CoordinateSystem:
    sport: Sport
    units: str
    origin: str
    long_axis: str = "x"
    field: tuple[float, float] | None = None  # its length and width in `units`, if they are not the sport's
    flip_y: bool = False

    @property
    def unit_length(self) -> float:
        """One of `units`, in the sport's unit. Beside shares of the field, heights are in the sport's unit."""
        return METRES.get(self.units, METRES[self.sport.unit]) / METRES[self.sport.unit]

    @property
    def scale(self) -> np.ndarray:
        """(2,) A field of another size is stretched to the sport's, so that lines and goals keep their places."""
        size = self.sport.size.astype(float)
        return size / SHARES.get(self.units, self.field or size / self.unit_length)

    def rescale(self, vectors: np.ndarray) -> np.ndarray:
        """(..., 2) displacements or velocities, along and across the field, in the sport's unit."""
        return (vectors if self.long_axis == "x" else vectors[..., ::-1]) * self.scale

    def convert(self, points: np.ndarray) -> np.ndarray:
        """(..., 2) float32 positions in the sport's unit, from a corner."""
        origins = {"corner": 0.0, "centre": self.sport.size / 2, "target": self.sport.target}
        points = self.rescale(points) + origins[self.origin]
        if self.flip_y:
            points[..., 1] = self.sport.width - points[..., 1]
        return points.astype(np.float32)

    def __str__(self) -> str:
        field = "" if self.field is None else " on a field of {:.4g}x{:.4g}".format(*self.field)
        origin = "the centre" if self.origin == "centre" else f"a {self.origin}"
        axes = f"{self.long_axis} lengthwise{', mirrored' if self.flip_y else ''}"
        return f"{self.sport.name} in {self.units} from {origin}{field}, {axes}"
