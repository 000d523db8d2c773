"""The keys: what each does, and the list of them under the picture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import pygame

from sportsim.render.sprites import text
from sportsim.render.style import INK, MUTED, TRACK, WHITE
from sportsim.viewer.overlays import ACCENT
from sportsim.viewer.plans import has_plans
from sportsim.viewer.session import Session

BAR_HEIGHT = 76  # in points
_BAR = (14, 18, 27)
ARROWS = {pygame.K_LEFT: (-1, 0), pygame.K_RIGHT: (1, 0), pygame.K_UP: (0, -1), pygame.K_DOWN: (0, 1)}


@dataclass(frozen=True)
class Hint:
    keys: str
    words: str
    lit: Callable[[Session], bool] = lambda session: False


def _shows_plans(session: Session) -> bool:
    return "plans" in session.layers and any(has_plans(take.notes[-1]) for take in session.takes)


ROWS = (
    (
        Hint("Space", "play, pause"),
        Hint("Left  Right", "step"),
        Hint("-  +", "speed"),
        Hint("P  N", "previous, next"),
        Hint("R", "resample"),
        Hint("F", "futures", lambda session: "fan" in session.layers),
        Hint("G", "real play", lambda session: "ghost" in session.layers),
        Hint("M", "HPN's plans", _shows_plans),
        Hint("S", "picture"),
        Hint("C", "clip"),
    ),
    (
        Hint("Click", "pass"),
        Hint("Drag", "set a goal"),
        Hint("Right click  Tab", "select"),
        Hint("T", "take over", lambda session: session.pilot is not None),
        Hint("B", "simulate from here"),
        Hint("X", "undo all"),
        Hint("H", "hide keys"),
        Hint("Q", "quit"),
    ),
)

# By the character typed, so that they are where a keyboard's own layout has them.
COMMANDS: dict[str, Callable[[Session], None]] = {
    " ": Session.play_or_pause,
    "-": lambda session: session.change_speed(-1),
    "+": lambda session: session.change_speed(1),
    "=": lambda session: session.change_speed(1),
    "p": lambda session: session.skip(-1),
    "n": lambda session: session.skip(1),
    "r": Session.resample,
    "f": lambda session: session.toggle("fan"),
    "g": lambda session: session.toggle("ghost"),
    "m": lambda session: session.toggle("plans"),
    "\t": Session.select_next,
    "t": lambda session: session.take_over() if session.pilot is None else session.release(),
    "b": Session.hand_over_here,
    "x": Session.undo_all,
}


def key_bar(session: Session, width: int) -> pygame.Surface:
    return _key_bar(width, frozenset(hint for row in ROWS for hint in row if hint.lit(session)))


@lru_cache(maxsize=2)
def _key_bar(width: int, lit: frozenset[Hint]) -> pygame.Surface:
    point = width / 1280
    bar = pygame.Surface((width, round(BAR_HEIGHT * point)))
    bar.fill(_BAR)
    for row, hints in enumerate(ROWS):
        pictures = [_hint(hint, hint in lit, point) for hint in hints]
        x, gap = 60 * point, (1160 * point - sum(p.width for p in pictures)) / (len(pictures) - 1)
        for picture in pictures:
            bar.blit(picture, (round(x), round((11 + 31 * row) * point)))
            x += picture.width + gap
    return bar


def _hint(hint: Hint, lit: bool, point: float) -> pygame.Surface:
    """A cap for each key, then the words."""
    picture, x = pygame.Surface((round(400 * point), round(23 * point))), 0.0
    picture.fill(_BAR)
    for key in hint.keys.split("  "):
        name = text(key, 20 * point, INK if lit else WHITE)
        cap = pygame.Rect(x, 0, max(name.width + 12 * point, picture.height), picture.height)
        pygame.draw.rect(picture, ACCENT if lit else TRACK, cap, border_radius=round(5 * point))
        picture.blit(name, name.get_rect(center=cap.center))
        x = cap.right + 4 * point
    words = text(hint.words, 20 * point, MUTED)
    end = picture.blit(words, words.get_rect(midleft=(x + 3 * point, picture.height // 2))).right
    return picture.subsurface(0, 0, end, picture.height)
