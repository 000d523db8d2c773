import pickle
import time
from dataclasses import replace

import numpy as np
import pygame
import pytest

from sportsim.render.painter import Painter
from sportsim.render.window import Window
from sportsim.sports import BASKETBALL


@pytest.fixture
def window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    window = Window(BASKETBALL)
    yield window
    window.close()
    pygame.display.quit()


def test_a_play_is_shown_in_real_time(window, scene):
    start = time.monotonic()
    for frames in 1, 2, 3:
        so_far = replace(scene, positions=scene.positions[:frames], frames=6)
        window.show(so_far)
    assert time.monotonic() - start >= 2 / scene.hz
    on_screen = pygame.surfarray.array3d(window._window.get_surface()).swapaxes(0, 1)
    np.testing.assert_array_equal(on_screen, Painter(BASKETBALL).array(so_far))


def test_a_window_that_the_viewer_closed_stays_closed_and_spares_a_copy(window, scene):
    window.show(scene)
    copy = pickle.loads(pickle.dumps(window))
    copy.show(scene)
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=window._window))
    copy.show(scene)
    window.show(scene)
    assert window._window is None and copy._window is not None
    copy.close()
