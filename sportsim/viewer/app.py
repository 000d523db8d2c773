"""The viewer's window, which turns events into changes of the session and draws it."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pygame

from sportsim.errors import SportsimError
from sportsim.render.sprites import text
from sportsim.render.style import INK, WIDTHS
from sportsim.render.window import DISPLAY_HZ
from sportsim.viewer import saving
from sportsim.viewer.jobs import Workers
from sportsim.viewer.keys import ARROWS, BAR_HEIGHT, COMMANDS, key_bar
from sportsim.viewer.overlays import ACCENT
from sportsim.viewer.pointer import Pointer
from sportsim.viewer.screen import Screen, player_name
from sportsim.viewer.session import Session

_NOTICE_SECONDS = 4.0
_LONGEST_TICK = 0.1  # seconds; after a longer stall the play goes on from where it was


class App:
    """Opens a window `width` pixels wide, or as wide as fits. Pictures and clips are saved `width` wide."""

    def __init__(self, session: Session, folder: Path, width: int = 1280) -> None:
        self.session, self.folder, self.pointer = session, folder, Pointer(session)
        self.screen = self.saved_screen = Screen(session.sport, len(session.panels), width - width % 2)
        self.open, self.keys_shown = True, True
        self._notice, self._notice_ends = "", 0.0
        self._held: set[int] = set()
        self._stepping = False
        pygame.display.init()
        size = np.array([1280, 720 + BAR_HEIGHT]) * self.screen.page.point
        size *= min(1, *(0.92 * np.array(pygame.display.get_desktop_sizes()[0]) / size))
        self.window = pygame.Window("sportsim", size.round().astype(int).tolist(), resizable=True)
        pygame.key.set_repeat(300, 60)
        self._fit()

    def run(self) -> None:
        clock, rate = pygame.time.Clock(), max([DISPLAY_HZ, *pygame.display.get_desktop_refresh_rates()])
        with closing(self), closing(Workers()) as workers:
            while self.open:
                seconds = min(clock.tick(rate) / 1000, _LONGEST_TICK)
                for event in pygame.event.get():
                    self.handle(event)
                workers.serve(self.session)
                self.session.tick(0 if self.pointer.holding else seconds)
                self.draw()

    def close(self) -> None:
        self.window.destroy()

    def handle(self, event: pygame.Event) -> None:
        """Act on one event. An error is shown as a notice, and the window stays open."""
        try:
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                self.open = False
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP, pygame.WINDOWFOCUSLOST):
                self._keyboard(event)
            elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION, pygame.MOUSEBUTTONUP):
                self._mouse(event)
        except (SportsimError, OSError) as error:
            self.say(str(error)[:1].upper() + str(error)[1:])

    def say(self, words: str) -> None:
        self._notice, self._notice_ends = words, time.monotonic() + _NOTICE_SECONDS

    @property
    def notice(self) -> str:
        if time.monotonic() < self._notice_ends:
            return self._notice
        if self.session.keyboard_player is not None:
            return (
                f"The arrow keys steer {player_name(self.session, self.session.keyboard_player)}. T lets go."
            )
        return ""

    def draw(self) -> None:
        self._fit()
        self._show(self.screen.draw(self.session, self.pointer.drag, whole=False), self.notice)

    def _keyboard(self, event: pygame.Event) -> None:
        repeated = event.type == pygame.KEYDOWN and event.key in self._held
        if event.type == pygame.WINDOWFOCUSLOST:
            self._held.clear()
        else:
            (self._held.add if event.type == pygame.KEYDOWN else self._held.discard)(event.key)
        x, y = (sum(ARROWS[key][axis] for key in self._held & set(ARROWS)) for axis in range(2))
        self.session.direction = x, y
        if event.type != pygame.KEYDOWN:
            return
        if event.key in (pygame.K_LEFT, pygame.K_RIGHT):
            # An arrow still held when the steering ends must not start stepping.
            self._stepping = self.session.keyboard_player is None and (self._stepping or not repeated)
            if self._stepping:
                self.session.step(ARROWS[event.key][0])
        elif not repeated:
            self._command(event.unicode.lower())

    def _command(self, character: str) -> None:
        self.pointer.cancel()
        speed = self.session.speed
        if character in COMMANDS:
            COMMANDS[character](self.session)
        elif character == "h":
            self.keys_shown = not self.keys_shown
        elif character == "q":
            self.open = False
        elif character == "s":
            self._saved(saving.save_picture(self.session, self.saved_screen, self.folder))
        elif character == "c":
            self._saved(saving.save_clip(self.session, self._clip_frames(), self.folder))
        if self.session.speed != speed:
            self.say(f"Speed {self.session.speed:g}x")

    def _mouse(self, event: pygame.Event) -> None:
        pixel = np.array(event.pos, float) - self._corner
        if event.type == pygame.MOUSEMOTION:
            self.pointer.move(self.screen, pixel)
        elif event.button == pygame.BUTTON_LEFT:
            pressed = event.type == pygame.MOUSEBUTTONDOWN
            (self.pointer.press if pressed else self.pointer.release)(self.screen, pixel)
        elif event.button == pygame.BUTTON_RIGHT and event.type == pygame.MOUSEBUTTONDOWN:
            self.pointer.select(self.screen, pixel)

    def _clip_frames(self) -> Iterator[pygame.Surface]:
        """The clip's frames, each also shown in the window so that the user sees the progress."""
        self._held.clear()
        self.session.direction = 0, 0
        for picture in saving.clip_frames(self.session, self.saved_screen):
            events = pygame.event.get()
            self.open = not any(event.type in (pygame.QUIT, pygame.WINDOWCLOSE) for event in events)
            if not self.open or any(e.type == pygame.KEYDOWN and e.key == pygame.K_ESCAPE for e in events):
                raise SportsimError("the clip was not saved")
            self._show(
                pygame.transform.scale(picture, self.screen.page.size), "Saving the clip. Esc stops it."
            )
            yield picture

    def _saved(self, path: Path) -> None:
        self.say(f"Saved {path.name}")
        print(f"Wrote {path}", flush=True)

    def _fit(self) -> None:
        """Make the picture as large as the window allows, and centre it."""
        room, page = np.array(self.window.size), np.array([1280, 720 + BAR_HEIGHT * self.keys_shown])
        width = min(max(round(1280 * (room / page).min()), 2 * WIDTHS[0] + 40), WIDTHS[-1])
        if width != self.screen.page.width:
            self.screen = Screen(self.session.sport, len(self.session.panels), width)
        self._corner = np.round((room - page * self.screen.page.point) / 2)

    def _show(self, picture: pygame.Surface, notice: str) -> None:
        surface, point = self.window.get_surface(), self.screen.page.point
        surface.fill(picture.get_at((0, 0)))
        area = picture.get_rect(topleft=self._corner.tolist())
        surface.blit(picture, area)
        if self.keys_shown:
            surface.blit(key_bar(self.session, area.width), area.bottomleft)
        if notice:
            words = text(notice, 24 * point, INK)
            line = words.get_rect(center=(area.centerx, area.top + 96 * point))
            pygame.draw.rect(
                surface, ACCENT, line.inflate(32 * point, 16 * point), border_radius=round(16 * point)
            )
            surface.blit(words, line)
        self.window.flip()
