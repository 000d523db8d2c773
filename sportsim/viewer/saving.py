"""Saving what the viewer shows, each time under a new name."""

import copy
import math
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import av
import numpy as np
import pygame

from sportsim._util.files import replacing
from sportsim.render.export import video_frame, write_mp4
from sportsim.viewer.jobs import settle
from sportsim.viewer.session import Session
from sportsim.viewer.stage import Stage

CLIP_FPS = 30


def save_picture(session: Session, stage: Stage, folder: Path) -> Path:
    settle(session)
    path = _free_name(session, folder, ".png")
    with replacing(path, overwrite=False) as draft, draft.open("wb") as file:
        pygame.image.save(stage.draw(session), file, "png")
    return path


def film(session: Session, stage: Stage) -> Iterator[pygame.Surface]:
    """The play from start to end as it now stands, at the session's speed. The session is left as it is."""
    twin = copy.copy(session)
    twin.release()
    twin.playing, twin.fan = True, None
    stride = session.speed * session.hz / CLIP_FPS
    for tick in range(math.ceil(round(session.real.last / stride, 6)) + 1):
        twin.at = min(tick * stride, session.real.last)
        settle(twin)
        yield stage.draw(twin)


def save_clip(session: Session, stage: Stage, pictures: Iterator[pygame.Surface], folder: Path) -> Path:
    """Write the `pictures` of a `film`. If they end in an error, nothing is left behind."""

    def frames() -> Iterator[av.VideoFrame]:
        for index, picture in enumerate(pictures):
            pixels = np.frombuffer(pygame.image.tobytes(picture, "RGB"), np.uint8)
            yield video_frame(pixels.reshape(picture.height, picture.width, 3), index, CLIP_FPS)

    path = _free_name(session, folder, ".mp4")
    with replacing(path, overwrite=False) as draft:
        write_mp4(draft, frames(), stage.page.size, CLIP_FPS)
    return path


def _free_name(session: Session, folder: Path, suffix: str) -> Path:
    paths = (folder / f"play-{session.play}-{number}{suffix}" for number in count(1))
    return next(path for path in paths if not path.exists())
