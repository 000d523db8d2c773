"""Importing and drawing."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import py7zr
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Arc, Circle, Rectangle
from timing import rates, show

import sportsim
from sportsim.render.painter import Painter

# Each runs in a process of its own, for its peak memory. Imports are not timed.
MEASURED = """
import json, re, sys, time
{imports}
began = time.perf_counter()
{work}
print(time.perf_counter() - began, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
LOAD = MEASURED.format(imports="", work="game = json.load(open(sys.argv[1]))")
IMPORT = MEASURED.format(
    imports="from sportsim import import_files", work="import_files(*sys.argv[1:], overwrite=True)"
)


def importing(archive):
    with tempfile.TemporaryDirectory() as scratch:
        with py7zr.SevenZipFile(archive) as packed:
            packed.extractall(scratch)
        arguments = next(Path(scratch).rglob("*.json")), Path(scratch, "game.replays")
        runs = [
            [
                subprocess.check_output([sys.executable, "-c", code, *arguments]).split()
                for code in (LOAD, IMPORT)
            ]
            for _ in range(3)
        ]
    seconds, kilobytes = np.array(runs).astype(float).min(0).T
    theirs, ours = (f"{size / 1024:.0f} MB" for size in kilobytes)
    show(f"`import` of a game's JSON, in {ours}", f"`json.load`, in {theirs}", "games", *1 / seconds)


def matplotlib_frames(scene):
    """As an animation is usually made: the artists are built once, and moved for each frame."""
    canvas = FigureCanvasAgg(Figure((12.8, 7.2), dpi=100))
    axes = canvas.figure.add_axes(
        (0.05, 0.05, 0.9, 0.85), xlim=(0, 94), ylim=(50, 0), aspect=1, title=scene.title
    )
    axes.set_axis_off()
    lines = [Rectangle((0, 0), 47, 50), Rectangle((47, 0), 47, 50), Circle((47, 25), 6)]
    for hoop, lane, line, turn in [(5.25, 0, 19, 0), (88.75, 75, 75, 180)]:
        lines += [Circle((hoop, 25), 0.75), Rectangle((lane, 17), 19, 16), Circle((line, 25), 6)]
        lines.append(Arc((hoop, 25), 47.5, 47.5, angle=turn, theta1=-68, theta2=68))
    for patch in lines:
        axes.add_patch(patch).set_fill(False)
    tracks = [
        (track, axes.plot([], [], style, markevery=[-1], markersize=18)[0])
        for track, style in [
            *((t, "o-") for t in scene.positions.swapaxes(0, 1)),
            *((t, "o:") for t in scene.ghost.swapaxes(0, 1)),
        ]
    ]
    labels = [axes.text(0, 0, label, ha="center", va="center") for label in scene.labels or [""] * 11]

    def frame(t):
        for track, line in tracks:
            line.set_data(*track[max(0, t - 19) : t + 1].T)
        for label, place in zip(labels, scene.positions[t], strict=True):
            label.set_position(place)
        canvas.draw()
        return np.array(canvas.buffer_rgba())

    return frame


def drawing(replays):
    scene = sportsim.rollout(replays, "playmaker", windows=[0]).scene(title="playmaker")
    theirs, painter, frames = matplotlib_frames(scene), Painter(scene.sport), range(len(scene.positions))
    found = rates(
        lambda: [theirs(t).shape for t in frames], lambda: [painter.array(scene, t).shape for t in frames]
    )
    show("Frames drawn, 1280 x 720", "matplotlib", "frames", *(len(frames) * rate for rate in found))
