"""Turning clicks and drags into changes of the session. Pixels are relative to the `Screen`."""

import numpy as np

from sportsim.sports import OFFENSE
from sportsim.viewer.screen import Drag, Screen
from sportsim.viewer.session import Session


class Pointer:
    """The play is held still from a press on a player or the timeline until the release."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.drag: Drag | None = None
        self._scrubbing = False
        self._pressed: tuple[int, np.ndarray] | None = None  # on whom, and where

    @property
    def holding(self) -> bool:
        return self._scrubbing or self._pressed is not None

    def select(self, screen: Screen, pixel: np.ndarray) -> None:
        self.session.selected = screen.player_at(self.session, pixel)

    def press(self, screen: Screen, pixel: np.ndarray) -> None:
        self._scrubbing = screen.on_timeline(pixel)
        if self._scrubbing:
            self.move(screen, pixel)
        elif (player := screen.player_at(self.session, pixel)) is not None:
            self._pressed = player, pixel
        else:
            self.session.selected = None

    def move(self, screen: Screen, pixel: np.ndarray) -> None:
        if self._scrubbing:
            self.session.seek(screen.share_of_timeline(pixel) * self.session.limit)
        elif self._pressed:
            player, start = self._pressed
            place = np.clip(screen.place(screen.panel_at(start), pixel), 0, self.session.sport.size)
            far = np.linalg.norm(pixel - start) > 1.5 * screen.layout.radius
            self.drag = (player, place) if far else None

    def release(self, screen: Screen, pixel: np.ndarray) -> None:
        self.move(screen, pixel)
        session, pressed, drag = self.session, self._pressed, self.drag
        self.cancel()
        if drag:
            session.send(*drag)
        elif pressed and session.sport.types[pressed[0]] == OFFENSE:
            session.pass_to(pressed[0])
        elif pressed:
            session.selected = pressed[0]

    def cancel(self) -> None:
        self._scrubbing, self._pressed, self.drag = False, None, None
