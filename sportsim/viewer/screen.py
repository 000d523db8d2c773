"""Drawing a session as one 16:9 picture, and finding what is under a pixel of it."""

import math
from dataclasses import replace

import numpy as np
import pygame

from sportsim.data.scene import Scene, interpolate
from sportsim.render.captions import HEADING, TIMELINE, Captions, shot_clock
from sportsim.render.painter import Painter
from sportsim.render.sprites import ring, text
from sportsim.render.style import MUTED, WHITE, Layout
from sportsim.sports import Sport
from sportsim.viewer import overlays, plans
from sportsim.viewer.jobs import current_futures
from sportsim.viewer.playthrough import Diagnostics, Playthrough
from sportsim.viewer.session import Session

type Drag = tuple[int, np.ndarray]  # a player, and the place that he is being dragged to
_PAIR_WIDTH = 626  # of each of two fields side by side, with its margin, in points
_MARGINS = (34, 14)  # beside and above a field, in its own points; goals stand outside the lines


class Screen:
    def __init__(self, sport: Sport, panels: int, width: int) -> None:
        self.page = Layout(sport, width)
        captions = Captions(pygame.Surface((0, 0)), self.page)
        self._timeline = captions.left, captions.right
        self._painter = Painter(sport, width)
        self.offsets = [np.zeros(2)]  # of each panel's frame, in pixels
        if panels == 2:
            share = _PAIR_WIDTH * self.page.point / _field_area(self.page).width
            self._painter = Painter(sport, round(width * share))
            centre = np.array(_field_area(self.layout).center)
            self.offsets = [np.round(np.array([x, 330]) * self.page.point - centre) for x in (324, 956)]

    @property
    def layout(self) -> Layout:
        """The layout of one panel's frame."""
        return self._painter.layout

    def pixel(self, panel: int, place: np.ndarray) -> np.ndarray:
        return self.offsets[panel] + self.layout.pixels(place)

    def place(self, panel: int, pixel: np.ndarray) -> np.ndarray:
        return (pixel - self.pixel(panel, np.zeros(2))) / self.layout.scale

    def panel_at(self, pixel: np.ndarray) -> int:
        return int(len(self.offsets) == 2 and pixel[0] > self.page.width / 2)

    def player_at(self, session: Session, pixel: np.ndarray) -> int | None:
        panel = self.panel_at(pixel)
        centres = self.pixel(panel, _now(session.playthroughs[panel], session.shown)[1:])
        distance = np.nan_to_num(np.linalg.norm(centres - pixel, axis=-1), nan=np.inf)
        return int(distance.argmin()) + 1 if distance.min() < 1.7 * self.layout.radius else None

    def on_timeline(self, pixel: np.ndarray) -> bool:
        return bool(abs(pixel[1] / self.page.point - TIMELINE) < 16)

    def share_of_timeline(self, pixel: np.ndarray) -> float:
        return float(np.interp(pixel[0], self._timeline, (0, 1)))

    def draw(self, session: Session, drag: Drag | None = None, whole: bool = True) -> pygame.Surface:
        """The session at its playhead. Unless `whole`, sampled futures are added over several calls."""
        pictures = [self._panel(session, panel, drag, whole) for panel in range(len(session.playthroughs))]
        surface = pictures[0] if len(pictures) == 1 else self._pair(session, pictures)
        for panel, playthrough in enumerate(session.playthroughs):
            self._inset(surface, session, panel, playthrough)
        x, point = float(np.interp(_played(session), (0, session.limit), self._timeline)), self.page.point
        ring(WHITE, 8 * point, 8 * point).draw(surface, x, TIMELINE * point)
        return surface

    def _panel(self, session: Session, panel: int, drag: Drag | None, whole: bool) -> pygame.Surface:
        layout, playthrough, at = self.layout, session.playthroughs[panel], session.shown
        now, edits, futures = (
            _now(playthrough, at),
            playthrough.edits[: int(at) + 1][-1],
            current_futures(session),
        )

        def beneath(surface: pygame.Surface) -> None:
            plans.draw_macro_goals(surface, layout, _diagnostics(session, playthrough), now, session.focus)
            if futures and (layer := overlays.futures_layer(layout, futures, panel, session.selected)):
                layer.draw(surface, whole)
            overlays.draw_edits(surface, layout, edits, now, at)
            if drag and playthrough.panel.movers:
                overlays.draw_goal(surface, layout, drag[0], now[drag[0]], drag[1])
            if edits.keyboard_player is not None:
                overlays.draw_halo(surface, layout, now[edits.keyboard_player], strong=True)
            if session.selected is not None or plans.has_plans(_diagnostics(session, playthrough)):
                overlays.draw_halo(surface, layout, now[session.focus], strong=False)

        return self._painter.draw(_scene(session, playthrough), at, beneath=beneath)

    def _pair(self, session: Session, pictures: list[pygame.Surface]) -> pygame.Surface:
        """The two fields, cut from their frames, under one heading and over one timeline."""
        surface, point, field = pygame.Surface(self.page.size), self.page.point, _field_area(self.layout)
        surface.fill(pictures[0].get_at((0, 0)))
        for playthrough, picture, offset in zip(session.playthroughs, pictures, self.offsets, strict=True):
            area = surface.blit(picture, offset + field.topleft, field)
            title, room = text(playthrough.panel.title, 32 * point, WHITE), area.width
            if playthrough.scene.game:
                clock = text(f"Shot clock {shot_clock(playthrough.scene, session.shown)}", 28 * point, WHITE)
                surface.blit(clock, (area.right - 160 * point, area.top - 30 * point))
                room -= round(168 * point)
            shown = pygame.Rect(max(title.width - room, 0), 0, title.width, title.height)
            shown = shown.clip(title.get_rect())  # keep the end of a long path
            surface.blit(title, (area.left + (room - shown.width) / 2, area.top - 32 * point), shown)
        scene = _scene(session, max(session.playthroughs, key=lambda one: bool(one.panel.movers)))
        line = text(scene.subtitle, 24 * point, MUTED)
        surface.blit(line, line.get_rect(center=(surface.width / 2, HEADING * point)))
        captions = Captions(surface, self.page)
        captions.timeline(scene, _played(session))
        captions.legend(scene)
        return surface

    def _inset(self, surface: pygame.Surface, session: Session, panel: int, playthrough: Playthrough) -> None:
        """Draw the HPN's inset: below the field with two panels, or else in the half away from the player."""
        focus, point, paired = session.focus, self.page.point, len(self.offsets) == 2
        card = plans.inset(
            _diagnostics(session, playthrough), focus, player_name(session, focus), point * (1 - paired / 6)
        )
        if card is None:
            return
        field = _field_area(self.layout).move(self.offsets[panel].tolist())
        if paired:
            top = min(field.bottom, (TIMELINE - 12) * point - card.height)
            surface.blit(card, card.get_rect(midtop=(field.centerx, top)))
        else:
            room = field.inflate([-2 * (margin + 14) * point for margin in _MARGINS])
            far = _now(playthrough, session.shown)[focus, 0] > 0.64 * session.sport.length
            surface.blit(card, (room.left if far else room.right - card.width, room.top))


def player_name(session: Session, player: int) -> str:
    labels = session.real.labels
    return f"no. {labels[player]}" if labels and labels[player] else session.sport.agents[player]


def _field_area(layout: Layout) -> pygame.Rect:
    first, last = layout.pixels(np.array([(0, 0), layout.sport.size]))
    return pygame.Rect(*first, *(last - first)).inflate([2 * margin * layout.point for margin in _MARGINS])


def _now(playthrough: Playthrough, at: float) -> np.ndarray:
    return interpolate(playthrough.scene.positions, np.array([min(at, playthrough.scene.last)]))[0]


def _played(session: Session) -> float:
    """The playhead's place on the timeline, where it waits while an outcome is shown."""
    return min(session.shown, max(playthrough.scene.last for playthrough in session.playthroughs))


def _diagnostics(session: Session, playthrough: Playthrough) -> Diagnostics:
    """The policy's diagnostics for the move that is being shown."""
    frame = min(math.floor(session.shown) + 1, playthrough.scene.last)
    return playthrough.diagnostics[frame] if "plans" in session.layers else {}


def _scene(session: Session, playthrough: Playthrough) -> Scene:
    seed = f"  ·  seed {session.seed}" if playthrough.scene.burn_in else ""
    ghost = playthrough.scene.ghost if "ghost" in session.layers else None
    return replace(
        playthrough.scene, ghost=ghost, subtitle=playthrough.scene.subtitle + seed, frames=session.limit + 1
    )
