"""Drawing one moment of a scene. Needs no display."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pygame

from sportsim.data.scene import Scene, interpolate
from sportsim.errors import SportsimError
from sportsim.render.captions import Captions
from sportsim.render.fields import backdrop
from sportsim.render.game import ball_place, draw_game, draw_outcome, shot_progress
from sportsim.render.sprites import MarkerStyle, marker
from sportsim.render.style import AGENTS, BURN_IN, Layout
from sportsim.render.trails import brush
from sportsim.sports import BALL, Sport

TRAIL_SECONDS = 3.0
CURVE_HZ = 25  # trails bend at least this often, so that they style curved


class Painter:
    """Draws frames `width` pixels wide, at 16:9."""

    def __init__(self, sport: Sport, width: int = 1280) -> None:
        self.layout = Layout(sport, width)
        self._canvas: pygame.Surface | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Painter, (self.layout.sport, self.layout.width)

    def draw(
        self,
        scene: Scene,
        at: float | None = None,
        *,
        whole_trails: bool = False,
        beneath: Callable[[pygame.Surface], None] | None = None,
        onto: pygame.Surface | None = None,
    ) -> pygame.Surface:
        """Draw one moment of a scene.

        Args:
            scene: What to draw.
            at: The frame, which may be fractional and is clamped to the scene. By default, `scene.end`.
            whole_trails: Whether trails go back to the first frame instead of fading after a few seconds.
            beneath: Called with the surface, to draw under the agents and their trails.
            onto: An earlier picture to draw over, instead of making a new one.
        """
        if scene.sport != self.layout.sport:
            raise SportsimError(f"a painter of {self.layout.sport.name} cannot draw {scene.sport.name}")
        shown = scene.end if at is None else max(at, 0)
        at = min(shown, scene.last)  # only the shot moves after the last frame
        surface = onto or backdrop(self.layout).copy()
        if onto:
            onto.blit(backdrop(self.layout))
        driven = scene.driven_agents if at > scene.handover or not scene.burn_in else []

        if scene.ghost is not None and driven:
            # The path always starts at the handover, so that its dots do not move from frame to frame.
            paths, strength = self._paths(scene, scene.ghost, scene.handover, at, at, whole_trails)
            kinds = scene.sport.types[driven]
            for kind in set(kinds.tolist()):
                dots = brush(AGENTS[kind], 0.1 * self.layout.radius, dotted=True)
                dots.draw(surface, paths[:, driven][:, kinds == kind], strength)
        if beneath:
            beneath(surface)
        self._trails(surface, scene, at, whole_trails)
        if scene.game:
            draw_game(surface, self.layout, scene, shown, whole_trails)
        if scene.ghost is not None:
            self._markers(surface, scene, scene.ghost, at, dict.fromkeys(driven, "ghost"))
        styles: dict[int, MarkerStyle] = dict.fromkeys(range(len(scene.sport.types)), "replayed")
        styles.update(dict.fromkeys(driven, "driven"))
        flying = styles.pop(0) if (progress := shot_progress(scene, shown)) else None
        self._markers(surface, scene, scene.positions, at, styles)
        if flying:
            radius = self._lifted(4 * progress * (1 - progress))
            marker(BALL, radius, flying).draw(surface, *self.layout.pixels(ball_place(scene, progress)))
        if scene.game and scene.game.outcome and at == scene.last:
            draw_outcome(surface, self.layout, scene)

        captions = Captions(surface, self.layout)
        captions.heading(scene, at)
        captions.timeline(scene, at)
        captions.legend(scene)
        return surface

    def array(self, scene: Scene, at: float | None = None, *, whole_trails: bool = False) -> np.ndarray:
        """The same picture as a new (H, W, 3) uint8 array."""
        width, height = self.layout.size
        pixels = np.empty((height, width, 3), np.uint8)
        target = pygame.image.frombuffer(pixels.data, (width, height), "RGB")
        # The surface is reused, because allocating one for each frame is slow.
        self._canvas = self.draw(scene, at, whole_trails=whole_trails, onto=self._canvas)
        target.blit(self._canvas)
        return pixels

    def _paths(
        self, scene: Scene, track: np.ndarray, start: float, stop: float, at: float, whole: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """`track` from frame `start` to `stop` in pixels (N, K, 2), and its opacity (N,) at frame `at`."""
        per_frame = math.ceil(CURVE_HZ / scene.hz)
        times = np.append(np.arange(math.floor(start) * per_frame, stop * per_frame) / per_frame, stop)
        fading = 2.5 * max(at, 1) if whole else TRAIL_SECONDS * scene.hz
        return self.layout.pixels(interpolate(track, times)), np.maximum(1 - (at - times) / fading, 0)

    def _trails(self, surface: pygame.Surface, scene: Scene, at: float, whole: bool) -> None:
        oldest = 0 if whole else max(at - TRAIL_SECONDS * scene.hz, 0)
        given, later = (oldest, min(at, scene.handover)), (max(oldest, scene.handover), at)
        for (start, stop), colours in (given, [BURN_IN] * len(AGENTS)), (later, list(AGENTS)):
            if start < stop:
                paths, strength = self._paths(scene, scene.positions, start, stop, at, whole)
                for kind in reversed(range(len(colours))):
                    line = brush(colours[kind], 0.15 * self.layout.radius)
                    line.draw(surface, paths[:, scene.sport.types == kind], strength)

    def _markers(
        self,
        surface: pygame.Surface,
        scene: Scene,
        track: np.ndarray,
        at: float,
        styles: dict[int, MarkerStyle],
    ) -> None:
        centres = self.layout.pixels(interpolate(track, np.array([at]))[0]).tolist()
        kinds = scene.sport.types.tolist()
        for agent in sorted(styles, reverse=True):  # the ball is on top
            x, y = centres[agent]
            if not math.isnan(x + y):
                kind, style = kinds[agent], styles[agent]
                radius = self._ball_radius(scene, at, style) if kind == BALL else self.layout.radius
                label = "" if scene.labels is None else scene.labels[agent]
                marker(kind, radius, style, label, agent in scene.sport.keepers).draw(surface, x, y)

    def _ball_radius(self, scene: Scene, at: float, style: MarkerStyle) -> float:
        lift = 0.0
        if scene.ball_height is not None and style != "ghost":
            height = np.nan_to_num(interpolate(scene.ball_height, np.array([at]))[0])
            lift = min(max(6 * height / scene.sport.length, 0), 1)
        return self._lifted(lift)

    def _lifted(self, lift: float) -> float:
        """The ball's radius grows by up to half with a `lift` from 0 to 1, in few enough steps to be cached."""
        return 0.5 * self.layout.radius * (1 + round(16 * lift) / 32)
