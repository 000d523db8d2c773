"""Where shots were taken, and what they were worth."""

from collections.abc import Mapping

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from sportsim.evaluation.report.canvas import field, panels
from sportsim.sports import Sport

_CELLS_ACROSS = 17  # about 3 ft each on a basketball court; odd, so that one row is level with the target
_LARGEST_MARK = 330  # in square points
_MOST_COLUMNS = 3


class ShotMap:
    """Shots and their points, summed in cells of the attacking half. A shot from outside it counts at its edge."""

    def __init__(self, sport: Sport) -> None:
        self.size = np.array([sport.length / 2, sport.width])
        self.cell = sport.width / _CELLS_ACROSS
        shape = np.ceil(self.size / self.cell - 1e-6).astype(int)
        self.counts, self.points = np.zeros(shape), np.zeros(shape)

    def add(self, x: np.ndarray, y: np.ndarray, points: np.ndarray) -> None:
        cells = (np.stack([x, y], -1) // self.cell).clip(0, np.array(self.counts.shape) - 1).astype(int)
        np.add.at(self.counts, tuple(cells.T), 1)
        np.add.at(self.points, tuple(cells.T), points)


def shot_chart(maps: Mapping[str, ShotMap], sport: Sport) -> Figure:
    """A panel for each row, all with one scale of size and one of colour."""
    columns = min(len(maps), _MOST_COLUMNS)
    figure, axes = panels(-(-len(maps) // columns), columns, 5.0, 2.2 * sport.width / sport.length + 3.9)
    for spare in axes.flat[len(maps) :]:
        spare.set_axis_off()
    shares = {row: 100 * m.counts[m.counts > 0] / max(m.counts.sum(), 1) for row, m in maps.items()}
    worth = {row: m.points[m.counts > 0] / m.counts[m.counts > 0] for row, m in maps.items()}
    largest = max(share.max(initial=1) for share in shares.values())
    colours = ScalarMappable(Normalize(0, max(w.max(initial=1) for w in worth.values())), "viridis")
    for panel, (row, found) in zip(axes.flat, maps.items(), strict=False):
        field(panel, sport, f"{row}: {found.counts.sum():,.0f} shots")
        places = (np.argwhere(found.counts > 0) + 0.5) * found.cell
        sizes = _LARGEST_MARK * shares[row] / largest
        panel.scatter(*places.T, sizes, worth[row], cmap=colours.cmap, norm=colours.norm, lw=0.3, ec="white")
        panel.set_xlim(right=sport.length / 2 + found.cell / 2)
        panel.text(0.5, 0, "← direction of attack", ha="center", va="top", transform=panel.transAxes)
    keys = [share for share in (0.5, 2, 5, 20, 50) if share <= largest]
    marks = [axes[0, 0].scatter([], [], _LARGEST_MARK * share / largest, "grey", lw=0) for share in keys]
    labels = [f"{share:g}%" for share in keys]
    figure.legend(marks, labels, title="Share of shots", loc="outside lower center", ncols=5, frameon=False)
    figure.colorbar(colours, ax=axes, shrink=0.7, label="Expected points a shot")
    return figure
