"""Checking that there is a display. This avoids importing torch, so that the error comes quickly."""

import os
import sys
from contextlib import suppress

import pygame

from sportsim.errors import SportsimError

_UNSEEN = ("offscreen", "dummy", "evdev")  # what SDL falls back to when there is no screen


def require_display() -> None:
    if sys.platform == "linux" and not os.environ.keys() & {"XDG_RUNTIME_DIR", "WAYLAND_DISPLAY"}:
        # Wayland cannot work here, and its library prints an error of its own when it is tried.
        os.environ.setdefault("SDL_VIDEODRIVER", "x11,kmsdrm")
    with suppress(pygame.error):
        pygame.display.init()
    if not pygame.display.get_init() or pygame.display.get_driver() in _UNSEEN:
        raise SportsimError(
            "there is no display to open a window on; `sportsim render` writes a video without one"
        )
