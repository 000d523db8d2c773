"""The papers' figures, drawn from the protocols' results."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sportsim.evaluation.protocols.evaluator import REAL
from sportsim.evaluation.protocols.motions import Motions
from sportsim.evaluation.report.canvas import COLOURS, field, panels, tracks, wrapped
from sportsim.evaluation.surprise import BallMaps
from sportsim.games.basketball.grids import BOX, CELL, REACH
from sportsim.sim.rollouts.results import Rollout
from sportsim.sports import Sport

_HIGHLIGHT = "#0a8f5a"
_REMARK: dict[str, Any] = {"ha": "center", "va": "center", "color": "grey"}
_BOX_QUANTILES = {"whislo": 0.05, "q1": 0.25, "med": 0.5, "q3": 0.75, "whishi": 0.95}


def box_plots(motions: Motions) -> Figure:
    rows = list(motions.found)
    figure, axes = panels(2, 4, 3.2, 1.2 + 0.3 * len(rows))
    for panel, column in zip(axes.flat, motions.columns, strict=True):
        for place, row in enumerate(rows):
            found = motions.found[row][column.key]
            if not found.counts.any():
                panel.text(0.5, place, "n/a: at rest", transform=panel.get_yaxis_transform(), **_REMARK)
                continue
            box = dict(zip(_BOX_QUANTILES, found.quantiles(list(_BOX_QUANTILES.values())), strict=True))
            panel.bxp(
                [box | {"mean": found.mean}],
                [place],
                widths=0.6,
                orientation="horizontal",
                showfliers=False,
                showmeans=True,
                meanline=True,
                patch_artist=True,
                boxprops={"facecolor": "#c9ccd4" if row == REAL else "#a9cdf5"},
                medianprops={"color": "black"},
                meanprops={"color": "#a81634"},
            )
        panel.set(ylim=(len(rows) - 0.5, -0.5), xlabel=column.heading)
        panel.set_yticks(range(len(rows)), rows if panel in axes[:, 0] else [""] * len(rows))
    return figure


def heat_maps(maps: Mapping[str, Mapping[str, np.ndarray]], who: str, sport: Sport) -> Figure:
    figure, axes = wrapped(len(maps))
    shares = {row: 100 * found[who].sum(0) / max(found[who].sum(), 1) for row, found in maps.items()}
    scale = PowerNorm(0.6, 0, np.quantile(shares[REAL], 0.998))
    for panel, (row, share) in zip(axes, shares.items(), strict=True):
        field(panel, sport, row)
        opacity = np.minimum(3 * scale(share.T).data, 0.8)  # the lines show where there is little
        image = panel.imshow(
            share.T, "magma_r", scale, alpha=opacity, extent=(0, sport.length, sport.width, 0)
        )
    figure.colorbar(image, ax=axes, shrink=0.7, label="% of frames in a cell", extend="max")
    return figure


def ball_expectations(maps: Mapping[str, BallMaps], frames: np.ndarray, sport: Sport) -> Figure:
    """`frames` (T, K, 2) end with the frame that the maps are about."""
    figure, axes = panels(len(maps), 3, 4.2, 3.0)
    for (whole, *details), (row, found) in zip(axes, maps.items(), strict=True):
        field(whole, sport, row)
        tracks(whole, sport, frames, len(frames) - 1, sport.select("all"))
        whole.add_patch(
            Rectangle((found.x[0], found.y[0]), np.ptp(found.x), np.ptp(found.y), fill=False, ls="--")
        )
        titled = {
            "Negative log posterior predictive": found.negative_log_predictive,
            "Bayesian surprise": found.surprise,
        }
        for panel, (title, values) in zip(details, titled.items(), strict=True):
            panel.set_title(title, fontsize=10)
            if values is None:
                panel.text(0.5, 0.5, "n/a for this policy", transform=panel.transAxes, **_REMARK)
                panel.set_axis_off()
                continue
            scale = PowerNorm(0.5, values.min(), values.max())
            mesh = panel.pcolormesh(found.x, found.y, values.T, norm=scale, cmap="viridis_r")
            figure.colorbar(mesh, label="nats")
            tracks(panel, sport, frames, len(frames) - 1, sport.select("all"))
            panel.plot(*frames[-1, 0], "x", color="black")
            panel.set(xlim=found.x[[0, -1]], ylim=found.y[[-1, 0]], aspect="equal")
    return figure


def fans(rollouts: Mapping[str, Rollout]) -> Figure:
    """For each policy a row of windows, each with every sample of the driven agents."""
    figure, axes = panels(len(rollouts), len(next(iter(rollouts.values()))))
    for line, (row, result) in zip(axes, rollouts.items(), strict=True):
        for window, panel in enumerate(line):
            sport, given, real = result.sport, result.burn_in, result.truth[window]
            driven = np.flatnonzero(result.driven[window, 0]).tolist()
            field(panel, sport, row if window == 0 else "")
            tracks(panel, sport, real, given, np.flatnonzero(~result.driven[window, 0]).tolist(), alpha=0.25)
            for sample in result.positions[window]:
                tracks(panel, sport, sample, given, driven, color=_HIGHLIGHT, alpha=0.7)
            tracks(panel, sport, real, given, driven, color="black", linestyle=":")
    return figure


def redirected_passes(cases: Mapping[str, tuple[np.ndarray, Rollout, Rollout]], frames: int) -> Figure:
    """For each policy, its first window's first `frames` without and with the pass."""
    figure, axes = panels(len(cases), 2, 5.5, 3.2)
    for line, (row, (receivers, *results)) in zip(axes, cases.items(), strict=True):
        for panel, result, title in zip(line, results, ("left alone", "with the pass"), strict=True):
            sport, positions = result.sport, result.positions[0, 0, :frames]
            field(panel, sport, f"{row}, {title}")
            tracks(panel, sport, positions, result.burn_in, sport.select(["offense", "defense"]), alpha=0.6)
            tracks(panel, sport, positions, result.burn_in, [receivers[0]], color=_HIGHLIGHT, linewidth=3)
            tracks(panel, sport, positions, result.burn_in, [0], linewidth=2.2)
    return figure


def macro_goals(result: Rollout, agent: int) -> Figure:
    figure, axes = wrapped(len(result), 2)
    sport, given, side = result.sport, result.burn_in, BOX * CELL
    for window, panel in enumerate(axes):
        field(panel, sport)
        if "macro_goal" in result.diagnostics:
            goals = result.diagnostics["macro_goal"][window, 0, :, agent]
            centres, counts = np.unique(goals, axis=0, return_counts=True)
            for centre, shade in zip(centres, 0.12 + 0.6 * counts / counts.max(), strict=True):
                panel.add_patch(Rectangle(centre - side / 2, side, side, color=COLOURS[1], alpha=shade, lw=0))
        tracks(panel, sport, result.truth[window], given, sport.select("all"), alpha=0.15)
        tracks(panel, sport, result.truth[window], given, [agent], color="black", linestyle=":")
        tracks(panel, sport, result.positions[window, 0], given, [agent], color=_HIGHLIGHT, linewidth=2.2)
    return figure


def attention(result: Rollout, agent: int) -> Figure:
    names = {"attention": "Attention", "raw_micro": "Raw micro-policy", "micro": "Their product"}
    figure, axes = panels(len(names), len(result), 2.4, 2.3)
    edge = REACH + 0.5
    for line, (name, title) in zip(axes, names.items(), strict=True):
        line[0].set_ylabel(title)
        for panel, values in zip(line, result.diagnostics[name][:, 0], strict=True):
            grid = values[len(values) // 3, agent]
            grid = grid[0] if grid.ndim == 3 else grid  # the first look-ahead step
            panel.imshow(grid.T, colormaps["Blues"], vmin=0, extent=(-edge, edge, edge, -edge))
            panel.plot(0, 0, "+", color="#a81634")
            panel.set(xticks=[-REACH, 0, REACH], yticks=[-REACH, 0, REACH])
    return figure
