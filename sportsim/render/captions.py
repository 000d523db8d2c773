"""What surrounds the field: the heading, the timeline and the legend."""

import numpy as np
import pygame

from sportsim.data.scene import Scene
from sportsim.render.fields import backdrop
from sportsim.render.game import draw_holder, draw_pass, draw_shot
from sportsim.render.sprites import MarkerStyle, marker, text
from sportsim.render.style import BURN_IN, MUTED, TRACK, WHITE, Layout
from sportsim.sports import BALL, DEFENSE, OFFENSE
from sportsim.sports.markings import Colour

HEADING, TIMELINE, LEGEND = 38, 660, 692  # the middle of each row, in points
WIDEST_MARGIN = 110  # in points: beside a narrower field, the legend would not fit


def shot_clock(scene: Scene, at: float) -> str:
    assert scene.game is not None
    return f"{np.interp(at, np.arange(scene.last + 1), scene.game.clock):.1f}"


class Captions:
    """Writes the captions of one frame, aligned with the ends of the field."""

    def __init__(self, surface: pygame.Surface, layout: Layout) -> None:
        self.surface, self.point = surface, layout.point
        self.left = min(float(layout.pixels(np.zeros(2))[0]), WIDEST_MARGIN * self.point)
        self.right = layout.width - self.left
        self.ground = backdrop(layout).get_at(
            layout.pixels(layout.sport.size * (0.4, 0.1)).astype(int).tolist()
        )

    def heading(self, scene: Scene, at: float) -> None:
        """The title and subtitle and, under rules, the shot clock at the right."""
        limit = self.right
        if scene.game:
            self._write(shot_clock(scene, at), self.right, HEADING, 44, WHITE, flush_right=True)
            self._write("Shot clock", self.right - 72 * self.point, HEADING + 3, 26, MUTED, flush_right=True)
            limit -= 184 * self.point
        end = self._write(scene.title, self.left, HEADING, 36, WHITE, limit=limit)
        start = end + 18 * self.point * bool(scene.title)
        self._write(scene.subtitle, start, HEADING + 3, 24, MUTED, limit=limit)

    def timeline(self, scene: Scene, at: float) -> None:
        """A bar that is grey for the burn-in, with the phase and the time below its right end."""
        end = max((scene.frames or 0) - 1, scene.last)
        shares = np.minimum([scene.handover, at], end) / max(end, 1)
        handover, now = self.left + (self.right - self.left) * shares
        self._bar(self.left, self.right, 6, TRACK)
        self._bar(self.left, now, 6, WHITE)
        self._bar(self.left, min(now, handover), 6, BURN_IN)
        if scene.handover:
            self._bar(handover - self.point, handover + self.point, 16, MUTED)

        phase = "Simulated" if scene.driven_agents else "Replay"
        if scene.burn_in and at <= scene.handover:
            phase = "Burn-in"
        clock = f"{at / scene.hz:.1f} / {end / scene.hz:.1f} s"
        self._write(clock, self.right, LEGEND, 22, MUTED, flush_right=True)
        self._write(phase, self.right - 112 * self.point, LEGEND, 22, WHITE, flush_right=True)

    def legend(self, scene: Scene) -> None:
        """Draw a key to the markers that this scene uses."""
        entries: list[tuple[str, int, MarkerStyle]] = [
            ("Offense", OFFENSE, "replayed"),
            ("Defense", DEFENSE, "replayed"),
            ("Ball", BALL, "replayed"),
        ]
        if scene.sport.has_keeper:
            entries.insert(2, ("Keeper", OFFENSE, "replayed"))
        if scene.driven_agents:
            kind = int(scene.sport.types[scene.driven_agents[-1]])
            entries.append(("Simulated", kind, "driven"))
            if scene.ghost is not None:
                entries.append(("Original", kind, "ghost"))
        x, y = self.left, LEGEND * self.point
        indent, gap = (31, 11) if scene.game else (34, 22)  # a game has more entries to fit

        def entry(name: str) -> float:
            """Add a named swatch, and give the x of its centre."""
            nonlocal x
            self._swatch(x, y)
            centre = x + 13 * self.point
            x = self._write(name, x + indent * self.point, LEGEND, 22, MUTED) + gap * self.point
            return centre

        for name, kind, style in entries:
            radius = (6 if kind == BALL else 8) * self.point
            marker(kind, radius, style, keeper=name == "Keeper").draw(self.surface, entry(name), y)
        if scene.game:
            centre, radius = entry("Holder"), 7 * self.point
            draw_holder(self.surface, centre, y, radius)
            marker(OFFENSE, radius).draw(self.surface, centre, y)
            line = np.array([(-10, 0), (10, 0)]) * self.point
            for name, draw in ("Pass", draw_pass), ("Shot", draw_shot):
                draw(self.surface, np.add(line, (entry(name), y)), 10 * self.point)
        if scene.handover:
            centre = entry("Burn-in")
            self._bar(centre - 9 * self.point, centre + 9 * self.point, 4, BURN_IN, LEGEND)

    def _swatch(self, x: float, y: float) -> None:
        """A patch of the field's colour, on which a marker looks as it does in play."""
        side = round(26 * self.point)
        self.surface.fill(self.ground, (round(x), round(y - side / 2), side, side))

    def _bar(self, start: float, stop: float, height: float, colour: Colour, row: float = TIMELINE) -> None:
        top, thickness = round((row - height / 2) * self.point), max(1, round(height * self.point))
        self.surface.fill(colour, (round(start), top, round(stop) - round(start), thickness))

    def _write(
        self,
        words: str,
        x: float,
        row: float,
        size: float,
        colour: Colour,
        flush_right: bool = False,
        limit: float | None = None,
    ) -> float:
        """Write text from pixel `x`, shortened to end by `limit`, and return the pixel after its last letter."""
        line, limit = text(words, size * self.point, colour), limit or self.right
        while not flush_right and words and x + line.width > limit:
            words = words[: max(0, int(len(words) * (limit - x) / line.width) - 1)]
            line = text(words and words + "…", size * self.point, colour)
        left = x - line.width * flush_right
        self.surface.blit(line, (round(left), round(row * self.point - line.height / 2)))
        return left + line.width
