"""Filming a case, so that only the movement can tell one source from another."""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import av
import numpy as np
import pygame

from sportsim.data.scene import Scene, interpolate
from sportsim.render.captions import HEADING, LEGEND, TIMELINE, Captions
from sportsim.render.export import write_mp4
from sportsim.render.fields import backdrop
from sportsim.render.painter import Painter
from sportsim.render.sprites import FINE, Sprite, from_rgba
from sportsim.render.style import WHITE
from sportsim.sports import Sport
from sportsim.study.folder import CLIP_DATE

FPS = 25
MARGIN = 44  # points beyond each end of the timeline
HALO = (176, 38, 255)  # no agent or field has this colour
_BOX_HEADER = 8  # bytes: an MP4 box's length and its kind


class Camera:
    """Draws positions and nothing else. A ghost, jersey, ball height or caption could give the source away."""

    def __init__(self, sport: Sport, hz: float, burn_in: int, width: int) -> None:
        self.sport, self.hz, self.burn_in = sport, hz, burn_in
        self.painter = Painter(sport, width)
        layout = self.painter.layout
        left, top = Captions(backdrop(layout), layout).left - MARGIN * layout.point, HEADING * layout.point
        height = (TIMELINE + LEGEND) / 2 * layout.point - top
        # The field and the timeline alone, at the even size that H.264 needs.
        self.view = pygame.Rect(left, top, (width - 2 * left) // 2 * 2, height // 2 * 2)
        self.halo = _halo(layout.radius)

    def pictures(self, positions: np.ndarray, marked: int | None) -> Iterator[np.ndarray]:
        """(H, W, 3) frames of (T, K, 2) positions in real time, with a halo on the `marked` agent."""
        scene = Scene(self.sport, self.hz, positions, burn_in=self.burn_in)
        for at in np.linspace(0, scene.last, round(scene.last * FPS / self.hz) + 1):
            surface = self.painter.draw(scene, at)
            if marked is not None:
                place = interpolate(positions[:, marked], np.array([at]))[0]
                self.halo.draw(surface, *self.painter.layout.pixels(place))
            pixels = pygame.image.tobytes(surface.subsurface(self.view), "RGB")
            yield np.frombuffer(pixels, np.uint8).reshape(self.view.height, self.view.width, 3)


def _halo(radius: float) -> Sprite:
    half = int(np.ceil(2 * radius)) * FINE
    y, x = (np.mgrid[-half:half, -half:half] + 0.5) / (radius * FINE)
    off_ring = np.abs(np.hypot(x, y) - 1.5)[..., None]
    return Sprite(from_rgba(np.dstack([np.where(off_ring < 0.2, HALO, WHITE), 255 * (off_ring < 0.32)])))


def write_clip(path: Path, pictures: Iterable[np.ndarray]) -> None:
    write_mp4(path, pictures, FPS)


def side_by_side(left: Path, right: Path) -> Iterator[np.ndarray]:
    """The frames of two clips, joined."""
    with av.open(str(left)) as one, av.open(str(right)) as other:
        for frames in zip(one.decode(video=0), other.decode(video=0), strict=True):
            yield np.hstack([frame.to_ndarray(format="rgb24") for frame in frames])


def make_alike(clips: Sequence[Path]) -> None:
    """Give the files one size and one date: a source that moves less would have the smaller files."""
    size = max(clip.stat().st_size for clip in clips) + _BOX_HEADER
    for clip in clips:
        room = size - clip.stat().st_size
        with clip.open("ab") as file:
            # Players skip a "free" box. Zeros in it would shrink when a proxy compresses the file.
            file.write(room.to_bytes(4) + b"free" + secrets.token_bytes(room - _BOX_HEADER))
        os.utime(clip, (CLIP_DATE, CLIP_DATE))
