"""Writing scenes as a video, an animated GIF or a still."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import cast

import av
import av.filter
import numpy as np
import pygame
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from sportsim._util.outputs import check_file, writing_file
from sportsim.data.scene import Scene
from sportsim.errors import SportsimError
from sportsim.render.painter import Painter
from sportsim.render.style import SURROUND

# The highest frame rate of each format. Browsers slow down a GIF that asks for more than 50.
FORMATS = {".mp4": 120, ".gif": 50, ".png": 120}


def check_target(path: Path, overwrite: bool) -> None:
    """Refuse a path that `save_video` would refuse, before any work is spent on its scenes."""
    if path.suffix.lower() not in FORMATS:
        raise SportsimError(f"cannot tell what to write to {path}; end its name with {', '.join(FORMATS)}")
    check_file(path, overwrite, _is_our_picture)


def _is_our_picture(file: Path) -> bool:
    """Whether its first frame has the shape of ours, and our colour in all four corners."""
    with suppress(av.FFmpegError, IndexError, StopIteration), av.open(str(file)) as video:
        picture = next(video.decode(video=0)).to_ndarray(format="rgb24").astype(int)
        height, width, _ = picture.shape
        corners = picture[:: height - 1 or 1, :: width - 1 or 1]
        return abs(height - width * 9 / 16) <= 2 and bool((abs(corners - SURROUND) <= 4).all())
    return False


def save_video(
    scenes: Scene | Iterable[Scene],
    path: str | Path,
    *,
    width: int = 1280,
    fps: int = 25,
    overwrite: bool = False,
) -> None:
    """Write plays as a video in real time, or as a still picture. Only one frame is in memory at a time.

    Args:
        scenes: One scene, such as a rollout's `.scene()`, or several to show one after another.
        path: An .mp4 or .gif file, or a .png for the first scene's last frame with its whole trails.
        width: In pixels, from 160 to 4096. H.264 needs an even width, so an .mp4's is rounded down.
        fps: Frames per second: at most 120, or 50 for a .gif.
        overwrite: Whether to replace an earlier video. A file that was edited, or is not ours, is refused.
    """
    path = Path(path)
    check_target(path, overwrite)
    suffix = path.suffix.lower()
    if not isinstance(fps, Integral) or not 1 <= fps <= FORMATS[suffix]:
        raise SportsimError(f"fps must be a whole number from 1 to {FORMATS[suffix]} for {suffix}, not {fps}")
    rest = iter([scenes] if isinstance(scenes, Scene) else scenes)
    first = next(rest, None)
    if first is None:
        raise SportsimError(f"there are no scenes to write to {path}")
    painter = Painter(first.sport, width)
    if suffix == ".mp4":
        painter = Painter(first.sport, width - width % 2)

    frames = _frames(painter, chain([first], rest), fps)
    with writing_file(path, overwrite, _is_our_picture) as draft:
        if suffix == ".mp4":
            write_mp4(draft, frames, fps)
        elif suffix == ".gif":
            _write_gif(draft, frames, painter.array(first, whole_trails=True), fps)
        else:
            with draft.open("wb") as file:
                pygame.image.save(painter.draw(first, whole_trails=True), file, "png")


def _frames(painter: Painter, scenes: Iterable[Scene], fps: int) -> Iterator[np.ndarray]:
    """Every scene from its first frame to its end, `fps` times a second."""
    for scene in scenes:
        for tick in range(int(np.ceil(round(scene.end * fps / scene.hz, 6))) + 1):
            yield painter.array(scene, tick * scene.hz / fps)


def _timed(pictures: Iterable[np.ndarray], fps: int) -> Iterator[av.VideoFrame]:
    for index, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
        frame.pts, frame.time_base = index, Fraction(1, fps)
        yield frame


def write_mp4(path: Path, pictures: Iterable[np.ndarray], fps: int) -> None:
    """Encode (H, W, 3) RGB pictures, whose sides must be even, as H.264."""
    frames = _timed(pictures, fps)
    first = next(frames)
    # Converted to BT.709 and tagged as such, since video players show untagged colours differently.
    options = {"crf": "18", "preset": "veryfast", "colorspace": "bt709", "color_range": "tv"}
    options |= {"color_primaries": "bt709", "color_trc": "iec61966-2-1"}
    # Without this, x264's output can depend on leftover memory, so equal pictures may give unequal clips.
    options["x264-params"] = "cpu-independent=1"
    with av.open(str(path), "w", format="mp4", container_options={"movflags": "+faststart"}) as video:
        stream = video.add_stream("h264", rate=fps, options=options)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = first.width, first.height, "yuv420p"
        converter = VideoReformatter()
        for frame in chain([first], frames):
            converted = converter.reformat(
                frame, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            video.mux(stream.encode(converted))
        video.mux(stream.encode(None))


def _write_gif(path: Path, frames: Iterable[np.ndarray], sample: np.ndarray, fps: int) -> None:
    """The palette comes from one `sample` picture (H, W, 3), since the frames can be read only once."""
    height, width, _ = sample.shape
    graph = av.filter.Graph()
    pictures, colours = (
        graph.add_buffer(
            width=width, height=height, format=av.VideoFormat("rgb24"), time_base=Fraction(1, fps)
        )
        for _ in range(2)
    )
    palette = graph.add("palettegen")
    # Without dithering, still areas repeat exactly, and the encoder leaves them out.
    quantise = graph.add("paletteuse", "dither=none:diff_mode=rectangle")
    sink = graph.add("buffersink")
    colours.link_to(palette)
    pictures.link_to(quantise)
    palette.link_to(quantise, input_idx=1)
    quantise.link_to(sink)
    graph.configure()
    colours.push(next(_timed([sample], fps)))
    colours.push(None)

    with av.open(str(path), "w", format="gif") as video:
        stream = video.add_stream("gif", rate=fps)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "pal8"
        for frame in chain(_timed(frames, fps), [None]):
            pictures.push(frame)
            with suppress(BlockingIOError, EOFError):  # how a filter says that it has no more to give
                while True:
                    video.mux(stream.encode(cast(av.VideoFrame, sink.pull())))
        video.mux(stream.encode(None))
