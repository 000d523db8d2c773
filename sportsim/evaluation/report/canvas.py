"""Matplotlib panels with a field on them, in the video renderer's colours."""

from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sportsim.render.style import AGENTS, BURN_IN, Layout
from sportsim.sports import BALL, Sport

COLOURS = np.array(AGENTS) / 255  # by agent type
GIVEN = np.array(BURN_IN) / 255
_MARGIN = 0.02  # of the field's length


def panels(rows: int, columns: int, width: float = 4.2, height: float = 2.6) -> tuple[Figure, np.ndarray]:
    """A figure and its (rows, columns) axes, each about that many inches."""
    figure = Figure((width * columns, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def wrapped(count: int, most_columns: int = 3) -> tuple[Figure, list[Axes]]:
    """That many panels, in as few rows as fit."""
    columns = min(count, most_columns)
    figure, axes = panels(-(-count // columns), columns)
    for spare in axes.flat[count:]:
        spare.set_axis_off()
    return figure, list(axes.flat[:count])


@cache
def _floor(sport: Sport) -> tuple[np.ndarray, tuple[float, float, float, float]]:
    """The renderer's field, faded so that data stands out, and its extent in the sport's units."""
    import pygame

    from sportsim.render.fields import backdrop

    layout = Layout(sport, 1280)
    (left, top), (right, bottom) = layout.pixels(np.array([(0, 0), sport.size])).round().astype(int)
    grey = pygame.surfarray.array3d(backdrop(layout))[left:right, top:bottom].mean(-1).T
    return 255 - 0.8 * np.abs(grey - np.median(grey)) - 8, (0, sport.length, sport.width, 0)


def field(axes: Axes, sport: Sport, title: str = "") -> None:
    """Draw the field with y down, as the videos have it."""
    image, extent = _floor(sport)
    axes.imshow(image, cmap="gray", vmin=0, vmax=255, extent=extent)
    margin = _MARGIN * sport.length
    axes.set(xlim=(-margin, sport.length + margin), ylim=(sport.width + margin, -margin))
    axes.set_title(title, fontsize=10)
    axes.set_axis_off()


def tracks(
    axes: Axes, sport: Sport, positions: np.ndarray, given: int, agents: list[int], **style: object
) -> None:
    """Those agents' (T, K, 2) paths: grey while given, then in colour, with a dot at the last given frame.

    A keeper's is a diamond.
    """
    for agent in agents[::-1]:
        colour, size = COLOURS[sport.types[agent]], 4 if sport.types[agent] == BALL else 6
        axes.plot(*positions[:given, agent].T, color=GIVEN, linewidth=1, alpha=0.6)
        axes.plot(*positions[given - 1 :, agent].T, **({"color": colour, "linewidth": 1.4} | style))  # type: ignore[arg-type]
        marker = "D" if agent in sport.keepers else "o"
        axes.plot(*positions[given - 1, agent], marker, color=colour, ms=size, mec="white", zorder=5)
