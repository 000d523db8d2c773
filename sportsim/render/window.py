"""Showing a play on screen as it is stepped."""

import time
from typing import Any
from weakref import WeakSet

import pygame

from sportsim.data.scene import Scene
from sportsim.render.painter import Painter
from sportsim.sports import Sport

DISPLAY_HZ = 60
_open: WeakSet[Window] = WeakSet()  # pygame has one event queue for all windows


class Window:
    """Opens at the first `show`. Once the user has closed it, `show` returns at once."""

    def __init__(self, sport: Sport) -> None:
        self._painter = Painter(sport)
        self._window: pygame.Window | None = None
        self._dismissed = False
        self._frame: int | None = None  # the frame on screen, and when it was due
        self._due = -float("inf")

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy opens a window of its own."""
        return Window, (self._painter.layout.sport,)

    def show(self, scene: Scene) -> None:
        """Animate to the scene's last frame. Returns one frame's time after the previous call, to keep real time.

        A step that ends a possession takes longer, since its outcome is held on screen.
        """
        self._handle_events()
        if self._dismissed:
            return
        if self._window is None:
            pygame.display.init()
            self._window = pygame.Window("sportsim", self._painter.layout.size)
            _open.add(self)
        self._due = max(self._due + 1 / scene.hz, time.monotonic())
        follows = self._frame == scene.last - 1
        self._due += follows * (scene.end - scene.last) / scene.hz
        clock = pygame.time.Clock()
        while True:
            early = max(self._due - time.monotonic(), 0)
            at = scene.end - early * scene.hz * follows
            self._window.get_surface().blit(self._painter.draw(scene, at))
            self._window.flip()
            if not early:
                break
            clock.tick(DISPLAY_HZ)
        self._frame = scene.last

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
            _open.discard(self)

    @staticmethod
    def _handle_events() -> None:
        events = pygame.event.get() if _open else []
        closed = [event.window for event in events if event.type == pygame.WINDOWCLOSE]
        for window in list(_open):
            if window._window in closed:
                window._dismissed = True
                window.close()
