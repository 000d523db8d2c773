from dataclasses import replace

import numpy as np
import pytest
from scripted_soccer import soccer_plays, with_absences

from sportsim.data.scene import Scene
from sportsim.render.painter import Painter
from sportsim.render.style import AGENTS, KEEPER
from sportsim.sports import SOCCER

PAINTER = Painter(SOCCER)
EMPTY = Scene(SOCCER, 10, np.full((1, 23, 2), np.nan))


def around(picture, x, y, pixels=0):
    """The pixels around (x, y) metres. The pitch is 564 pixels across, and its centre is at (640, 352)."""
    row, column = int(352 + (y - 34) * 564 / 68), int(640 + (x - 52.5) * 564 / 68)
    return picture[row - pixels : row + pixels + 1, column - pixels : column + pixels + 1].astype(int)


def test_the_pitch_has_the_measurements_of_the_laws():
    picture = PAINTER.array(EMPTY)
    across_x = [(0, 10), (5.5, 30), (11, 34), (16.5, 20), (20.15, 34), (43.35, 34), (52.5, 10)]
    across_y = [(30, 0), (3, 24.84), (3, 43.16), (10, 13.84), (10, 54.16), (-1, 30.34), (-1, 37.66)]
    for points, (dx, dy) in (across_x, (0.7, 0)), (across_y, (0, 0.7)):
        for x, y in points + [(105 - x, y) for x, y in points]:
            beside = max(around(picture, x + side * dx, y + side * dy).sum() for side in (-1, 1))
            assert around(picture, x, y).sum() > beside + 50, (x, y)


def test_only_keepers_are_marked_and_they_keep_their_team_colour():
    places = np.stack([8 + 4.0 * np.arange(23), np.full(23, 8)], -1)
    picture = PAINTER.array(replace(EMPTY, positions=places[None]))
    marked = [i for i, at in enumerate(places) if (abs(around(picture, *at, 13) - KEEPER).max(-1) < 8).any()]
    assert marked == [1, 12]
    for agent, kind in enumerate(SOCCER.types):
        np.testing.assert_allclose(around(picture, *places[agent])[0, 0], AGENTS[kind], atol=3)


@pytest.mark.filterwarnings("error")
def test_a_player_who_leaves_is_drawn_until_then_and_nowhere_after():
    play = with_absences(soccer_plays(1))[0]
    without = play.copy()
    without[:, 4] = np.nan
    sent_off, never_there = (Scene(SOCCER, 10, positions) for positions in (play, without))
    assert not np.array_equal(PAINTER.array(sent_off, 29), PAINTER.array(never_there, 29))
    np.testing.assert_array_equal(PAINTER.array(sent_off, 65), PAINTER.array(never_there, 65))
