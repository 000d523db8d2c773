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
class KeyHint:
    keys: str
    words: str
    lit: Callable[[Session], bool] = lambda session: False


def _shows_plans(session: Session) -> bool:
    return "plans" in session.layers and any(
        has_plans(playthrough.diagnostics[-1]) for playthrough in session.playthroughs
    )


ROWS = (
    (
        KeyHint("Space", "play, pause"),
        KeyHint("Left  Right", "step"),
        KeyHint("-  +", "speed"),
        KeyHint("P  N", "previous, next"),
        KeyHint("R", "resample"),
        KeyHint("F", "futures", lambda session: "futures" in session.layers),
        KeyHint("G", "real play", lambda session: "ghost" in session.layers),
        KeyHint("M", "HPN's plans", _shows_plans),
        KeyHint("S", "picture"),
        KeyHint("C", "clip"),
    ),
    (
        KeyHint("Click", "pass"),
        KeyHint("Drag", "set a goal"),
        KeyHint("Right click  Tab", "select"),
        KeyHint("T", "take over", lambda session: session.keyboard_player is not None),
        KeyHint("B", "simulate from here"),
        KeyHint("X", "undo all"),
        KeyHint("H", "hide keys"),
        KeyHint("Q", "quit"),
    ),
)

# Keyed by the character typed, so that they work with any keyboard layout.
COMMANDS: dict[str, Callable[[Session], None]] = {
    " ": Session.play_or_pause,
    "-": lambda session: session.change_speed(-1),
    "+": lambda session: session.change_speed(1),
    "=": lambda session: session.change_speed(1),
    "p": lambda session: session.skip(-1),
    "n": lambda session: session.skip(1),
    "r": Session.resample,
    "f": lambda session: session.toggle("futures"),
    "g": lambda session: session.toggle("ghost"),
    "m": lambda session: session.toggle("plans"),
    "\t": Session.select_next,
    "t": lambda session: session.take_over() if session.keyboard_player is None else session.release(),
    "b": Session.hand_over_here,
    "x": Session.undo_all,
}


def key_bar(session: Session, width: int) -> pygame.Surface:
    return _key_bar(width, frozenset(hint for row in ROWS for hint in row if hint.lit(session)))


@lru_cache(maxsize=2)
def _key_bar(width: int, lit: frozenset[KeyHint]) -> pygame.Surface:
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


def _hint(hint: KeyHint, lit: bool, point: float) -> pygame.Surface:
    """Draw each key's cap, followed by its description."""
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
