import pickle
from dataclasses import replace

import numpy as np
import pygame
import pytest

from sportsim.errors import SportsimError
from sportsim.render.painter import Painter
from sportsim.render.style import AGENTS
from sportsim.sports import BASKETBALL

PAINTER = Painter(BASKETBALL)
DEFENSE = np.arange(11) > 5


def colour(picture, x, y):
    """The pixel at (x, y) feet. At this width a foot is 11.28 pixels, and centre court is at (640, 352)."""
    return picture[int(352 + (y - 25) * 11.28), int(640 + (x - 47) * 11.28)].astype(int)


@pytest.fixture
def empty(scene):
    return PAINTER.array(replace(scene, positions=scene.positions * np.nan))


def test_the_court_has_nba_measurements(empty):
    slant = np.sqrt(0.5)
    across_x = [(19, 19.5), (4, 23), (6, 25), (9.25, 25), (25, 25), (29, 25), (41, 25), (45, 25), (47, 10)]
    across_y = [(10, 3), (10, 47), (17, 17), (17, 33), (5.25 + 23.75 * slant, 25 + 23.75 * slant)]
    for points, (dx, dy) in (across_x, (0.4, 0)), (across_y, (0, 0.4)):
        for x, y in points + [(94 - x, y) for x, y in points]:
            beside = min(colour(empty, x + side * dx, y + side * dy).sum() for side in (-1, 1))
            assert colour(empty, x, y).sum() < beside - 50, (x, y)


def test_agents_are_where_they_should_be_between_frames(scene):
    picture = PAINTER.array(scene, 2.5)
    assert picture.shape == (720, 1280, 3) and picture.dtype == np.uint8
    for agent, kind in enumerate(BASKETBALL.types):
        np.testing.assert_allclose(colour(picture, 31.5, 5 + 4 * agent), AGENTS[kind], atol=3)


def test_motion_is_finer_than_a_pixel(scene):
    def centre(shift):
        still = replace(scene, positions=scene.positions[:1] + np.array([10 + shift / 11.28, 0]))
        row = PAINTER.array(still)[int(352 - 16 * 11.28), 470:520].astype(int)
        blue = np.maximum(row[:, 2] - row[:, 0], 0)
        return np.average(np.arange(50), weights=blue)

    np.testing.assert_allclose(np.diff([centre(shift / 4) for shift in range(5)]), 0.25, atol=0.1)


def test_trails_fade_and_are_grey_in_the_burn_in(scene, empty):
    plain, marked = PAINTER.array(scene), PAINTER.array(replace(scene, burn_in=3))
    assert colour(plain, 36, 9)[0] < colour(plain, 27, 9)[0] < colour(empty, 27, 9)[0]
    assert np.ptp(colour(marked, 27, 9)) < 20 < np.ptp(colour(plain, 27, 9))
    np.testing.assert_allclose(colour(marked, 33, 9), colour(plain, 33, 9), atol=20)


def test_ghosts_and_rings_are_for_driven_agents_after_the_burn_in(scene):
    given = replace(scene, burn_in=3)
    driven = replace(given, driven=DEFENSE)
    ghosted = replace(driven, ghost=scene.positions + np.array([20, 0]))
    np.testing.assert_array_equal(PAINTER.array(ghosted, 2)[:640], PAINTER.array(given, 2)[:640])
    given, driven, ghosted = map(PAINTER.array, (given, driven, ghosted))
    for agent in range(11):
        y = 5 + 4 * agent
        assert (colour(ghosted, 59, y) != colour(driven, 59, y)).any() == DEFENSE[agent]
        assert (colour(driven, 40.38, y).sum() < colour(given, 40.38, y).sum() - 200) == DEFENSE[agent]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_absent_and_runaway_agents_are_not_drawn(scene, empty, value):
    scene.positions[:, 1] = value
    scene.positions[3:, 2] = value
    picture = PAINTER.array(scene)
    np.testing.assert_array_equal(colour(picture, 39, 9), colour(empty, 39, 9))
    np.testing.assert_array_equal(colour(picture, 39, 15), colour(empty, 39, 15))


def test_a_high_ball_is_larger(scene):
    def area(height):
        picture = PAINTER.array(replace(scene, ball_height=np.full(6, height)), 0)
        return (np.abs(picture - np.array(AGENTS[0])).max(axis=-1) < 5).sum()

    assert area(np.nan) == area(0) < area(12) / 1.4


def test_text_is_drawn_within_the_field_even_after_pygame_quits(scene):
    plain = PAINTER.array(scene)
    pygame.quit()
    worded = PAINTER.array(replace(scene, title="long " * 50, subtitle="more", labels=["23"] * 11))
    changed = (plain != worded).any(axis=-1)
    assert changed[:65].any() and changed[70:630].any()
    assert not changed[:, 1171:].any()


def test_a_play_in_progress_has_the_timeline_of_the_whole(scene):
    live = replace(scene, positions=scene.positions[:3], frames=6)
    np.testing.assert_array_equal(PAINTER.array(live), PAINTER.array(scene, 2))


def test_arrays_are_fresh_and_a_copied_painter_agrees(scene):
    first, second = PAINTER.array(scene), pickle.loads(pickle.dumps(PAINTER)).array(scene)
    np.testing.assert_array_equal(first, second)
    assert first.flags.writeable and not np.shares_memory(first, PAINTER.array(scene))


def test_a_painter_refuses_another_sport(scene):
    sport = replace(BASKETBALL, name="netball")
    with pytest.raises(SportsimError, match="netball"):
        PAINTER.draw(replace(scene, sport=sport))
    other = Painter(sport, PAINTER.layout.width).array(replace(scene, sport=sport))
    np.testing.assert_array_equal(other, PAINTER.array(scene))
