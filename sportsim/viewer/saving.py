"""Saving what the viewer shows, each time under a new name."""

import copy
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import pygame

from sportsim._util.outputs import check_file, writing_file
from sportsim.render.export import write_mp4
from sportsim.viewer.jobs import simulate_now
from sportsim.viewer.screen import Screen
from sportsim.viewer.session import Session

CLIP_FPS = 30


def check_folder(folder: Path) -> None:
    """Refuse now a folder that nothing could be saved in."""
    check_file(_free_name("play", folder, ".png"), overwrite=False, resembles=lambda file: False)


def save_picture(session: Session, screen: Screen, folder: Path) -> Path:
    simulate_now(session)
    path = _free_name(f"play-{session.play}", folder, ".png")
    with writing_file(path, overwrite=False) as draft, draft.open("wb") as file:
        pygame.image.save(screen.draw(session), file, "png")
    return path


def clip_frames(session: Session, screen: Screen) -> Iterator[pygame.Surface]:
    """The play from start to end as it now stands, at the session's speed. The session is left as it is."""
    twin = copy.copy(session)
    twin.release()
    twin.playing, twin.futures = True, None
    stride = session.speed * session.hz / CLIP_FPS
    for tick in count():
        twin.at = round(tick * stride, 6)
        simulate_now(twin)
        twin.at = min(twin.at, twin.last)
        yield screen.draw(twin)
        if twin.at == twin.last:
            return


def save_clip(session: Session, pictures: Iterator[pygame.Surface], folder: Path) -> Path:
    """Write the `pictures` from `clip_frames`. If they raise an error, no file is left behind."""
    arrays = (
        np.frombuffer(pygame.image.tobytes(one, "RGB"), np.uint8).reshape(one.height, one.width, 3)
        for one in pictures
    )
    path = _free_name(f"play-{session.play}", folder, ".mp4")
    with writing_file(path, overwrite=False) as draft:
        write_mp4(draft, arrays, CLIP_FPS)
    return path


def _free_name(stem: str, folder: Path, suffix: str) -> Path:
    paths = (folder / f"{stem}-{number}{suffix}" for number in count(1))
    return next(path for path in paths if not path.exists())
