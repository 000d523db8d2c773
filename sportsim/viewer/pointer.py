"""What the mouse means. Pixels are the stage's."""

import numpy as np

from sportsim.sports import OFFENSE
from sportsim.viewer.session import Session
from sportsim.viewer.stage import Drag, Stage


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

    def select(self, stage: Stage, pixel: np.ndarray) -> None:
        self.session.selected = stage.player_at(self.session, pixel)

    def press(self, stage: Stage, pixel: np.ndarray) -> None:
        self._scrubbing = stage.on_timeline(pixel)
        if self._scrubbing:
            self.move(stage, pixel)
        elif (player := stage.player_at(self.session, pixel)) is not None:
            self._pressed = player, pixel
        else:
            self.session.selected = None

    def move(self, stage: Stage, pixel: np.ndarray) -> None:
        if self._scrubbing:
            self.session.seek(stage.share_of_timeline(pixel) * self.session.real.last)
        elif self._pressed:
            player, start = self._pressed
            place = np.clip(stage.place(stage.side_at(start), pixel), 0, self.session.sport.size)
            far = np.linalg.norm(pixel - start) > 1.5 * stage.layout.radius
            self.drag = (player, place) if far else None

    def release(self, stage: Stage, pixel: np.ndarray) -> None:
        self.move(stage, pixel)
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
