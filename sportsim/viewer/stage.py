"""The 16:9 picture of a session, which is also what is saved, and what lies under each of its pixels."""

import math
from dataclasses import replace

import numpy as np
import pygame

from sportsim.data.scene import Scene, interpolate
from sportsim.render.captions import HEADING, TIMELINE, Captions
from sportsim.render.painter import Painter
from sportsim.render.sprites import text
from sportsim.render.style import MUTED, WHITE, Layout
from sportsim.sports import Sport
from sportsim.viewer import overlays, plans
from sportsim.viewer.jobs import current_fan
from sportsim.viewer.session import Session
from sportsim.viewer.takes import Notes, Take

type Drag = tuple[int, np.ndarray]  # a player, and the place that he is being dragged to
_PAIR_WIDTH = 626  # of each field of two, with its margin, in points
_MARGINS = (34, 14)  # beside and above a field, in its own points; goals stand outside the lines


class Stage:
    def __init__(self, sport: Sport, sides: int, width: int) -> None:
        self.page = Layout(sport, width)
        captions = Captions(pygame.Surface((0, 0)), self.page)
        self._timeline = captions.left, captions.right
        self._painter = Painter(sport, width)
        self.offsets = [np.zeros(2)]  # of each side's own frame, in pixels
        if sides == 2:
            share = _PAIR_WIDTH * self.page.point / _field_area(self.page).width
            self._painter = Painter(sport, round(width * share))
            centre = np.array(_field_area(self.layout).center)
            self.offsets = [np.round(np.array([x, 330]) * self.page.point - centre) for x in (324, 956)]

    @property
    def layout(self) -> Layout:
        """Of one side's own frame."""
        return self._painter.layout

    def pixel(self, side: int, place: np.ndarray) -> np.ndarray:
        return self.offsets[side] + self.layout.pixels(place)

    def place(self, side: int, pixel: np.ndarray) -> np.ndarray:
        return (pixel - self.pixel(side, np.zeros(2))) / self.layout.scale

    def side_at(self, pixel: np.ndarray) -> int:
        return int(len(self.offsets) == 2 and pixel[0] > self.page.width / 2)

    def player_at(self, session: Session, pixel: np.ndarray) -> int | None:
        side = self.side_at(pixel)
        centres = self.pixel(side, _now(session.takes[side], session.shown)[1:])
        distance = np.nan_to_num(np.linalg.norm(centres - pixel, axis=-1), nan=np.inf)
        return int(distance.argmin()) + 1 if distance.min() < 1.7 * self.layout.radius else None

    def on_timeline(self, pixel: np.ndarray) -> bool:
        return bool(abs(pixel[1] / self.page.point - TIMELINE) < 16)

    def share_of_timeline(self, pixel: np.ndarray) -> float:
        return float(np.interp(pixel[0], self._timeline, (0, 1)))

    def draw(self, session: Session, drag: Drag | None = None, whole: bool = True) -> pygame.Surface:
        """A fan that need not be `whole` is drawn over several calls."""
        pictures = [self._side(session, side, drag, whole) for side in range(len(session.takes))]
        surface = pictures[0] if len(pictures) == 1 else self._pair(session, pictures)
        for side, take in enumerate(session.takes):
            self._inset(surface, session, side, take)
        x, point = float(np.interp(session.shown, (0, session.real.last), self._timeline)), self.page.point
        overlays.ring(WHITE, 8 * point, 8 * point).draw(surface, x, TIMELINE * point)
        return surface

    def _side(self, session: Session, side: int, drag: Drag | None, whole: bool) -> pygame.Surface:
        layout, take, at = self.layout, session.takes[side], session.shown
        now, orders, fan = _now(take, at), take.orders[int(at)], current_fan(session)

        def beneath(surface: pygame.Surface) -> None:
            plans.draw_macro_goals(surface, layout, _notes(session, take), now, session.focus)
            if fan and (layer := overlays.fan_layer(layout, fan, side, session.selected)):
                layer.draw(surface, whole)
            overlays.draw_orders(surface, layout, orders, now, at)
            if drag and take.side.policy:
                overlays.draw_goal(surface, layout, drag[0], now[drag[0]], drag[1])
            if orders.pilot is not None:
                overlays.draw_halo(surface, layout, now[orders.pilot], steered=True)
            if session.selected is not None or plans.has_plans(_notes(session, take)):
                overlays.draw_halo(surface, layout, now[session.focus], steered=False)

        return self._painter.draw(_scene(session, take), at, beneath=beneath)

    def _pair(self, session: Session, pictures: list[pygame.Surface]) -> pygame.Surface:
        """The two fields, cut from their frames, under one heading and over one timeline."""
        surface, point, field = pygame.Surface(self.page.size), self.page.point, _field_area(self.layout)
        surface.fill(pictures[0].get_at((0, 0)))
        for take, picture, offset in zip(session.takes, pictures, self.offsets, strict=True):
            area = surface.blit(picture, offset + field.topleft, field)
            title = text(take.side.title, 32 * point, WHITE)
            shown = pygame.Rect(max(title.width - area.width, 0), 0, title.width, title.height)
            shown = shown.clip(title.get_rect())  # a long path is known by its end
            surface.blit(title, (area.centerx - shown.width / 2, area.top - 32 * point), shown)
        scene = _scene(session, max(session.takes, key=lambda take: take.side.policy is not None))
        line = text(scene.subtitle, 24 * point, MUTED)
        surface.blit(line, line.get_rect(center=(surface.width / 2, HEADING * point)))
        captions = Captions(surface, self.page)
        captions.timeline(scene, session.shown)
        captions.legend(scene)
        return surface

    def _inset(self, surface: pygame.Surface, session: Session, side: int, take: Take) -> None:
        """Below a field of two; on a single one, in the half that the play is not in."""
        focus, point, paired = session.focus, self.page.point, len(self.offsets) == 2
        card = plans.inset(
            _notes(session, take), focus, player_name(session, focus), point * (1 - paired / 6)
        )
        if card is None:
            return
        field = _field_area(self.layout).move(self.offsets[side].tolist())
        if paired:
            top = min(field.bottom, (TIMELINE - 12) * point - card.height)
            surface.blit(card, card.get_rect(midtop=(field.centerx, top)))
        else:
            room = field.inflate([-2 * (side + 14) * point for side in _MARGINS])
            far = _now(take, session.shown)[focus, 0] > 0.64 * session.sport.length
            surface.blit(card, (room.left if far else room.right - card.width, room.top))


def player_name(session: Session, player: int) -> str:
    labels = session.real.labels
    return f"no. {labels[player]}" if labels and labels[player] else session.sport.agents[player]


def _field_area(layout: Layout) -> pygame.Rect:
    first, last = layout.pixels(np.array([(0, 0), layout.sport.size]))
    return pygame.Rect(*first, *(last - first)).inflate([2 * side * layout.point for side in _MARGINS])


def _now(take: Take, at: float) -> np.ndarray:
    return interpolate(take.scene.positions, np.array([at]))[0]


def _notes(session: Session, take: Take) -> Notes:
    """What lies behind the move being made."""
    frame = min(math.floor(session.shown) + 1, take.scene.last)
    return take.notes[frame] if "plans" in session.layers else {}


def _scene(session: Session, take: Take) -> Scene:
    seed = f"  ·  seed {session.seed}" if take.side.policy else ""
    ghost = take.scene.ghost if "ghost" in session.layers else None
    return replace(take.scene, ghost=ghost, subtitle=take.scene.subtitle + seed)
