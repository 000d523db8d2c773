import time
from dataclasses import replace

import av
import numpy as np
import pygame
import pytest
from scripted_game import Chain, Drill, Hoarder, standing

import sportsim
from sportsim.data import scene as scenes
from sportsim.render.painter import Painter
from sportsim.render.style import AGENTS, HOLDER, LOST, SURROUND
from sportsim.render.window import Window
from sportsim.sports import BASKETBALL

PAINTER = Painter(BASKETBALL)
CARD = (0.76 * 94 - 13, 7.5)


def played(policy, steps=None):
    return sportsim.rollout(standing(), policy, rules=Drill(), steps=steps, samples=2).scene(-1, -1)


def shows(picture, place, colour):
    x, y = PAINTER.layout.pixels(np.array(place)).astype(int)
    return np.abs(picture[y, x].astype(int) - colour).max() < 50  # lines are a little translucent


@pytest.fixture(scope="module")
def shot():
    """Two passes, each of three frames at most, and a shot from (30, 25)."""
    return played(Chain(3))


def test_a_scene_has_the_games_own_account(shot):
    (thrown, caught), (thrown_on, caught_last) = shot.game.passes
    assert (thrown, thrown_on, shot.last) == (9, caught, caught_last + 1)
    assert shot.game.holder[[thrown, thrown + 1, caught, caught_last]].tolist() == [1, -1, 2, 3]
    np.testing.assert_allclose(shot.game.clock, 8 - np.arange(shot.last + 1) / 6.25, atol=1e-4)
    assert shot.game.outcome.words == ("Shot", "1.25 expected points")
    assert sportsim.rollout(standing(), "still", steps=2).scene().game is None


def test_a_pass_still_in_the_air_is_shown_and_has_no_outcome():
    scene = played(Chain(3), steps=1)
    assert scene.game.passes == [(9, 10)] and scene.game.outcome is None and scene.end == scene.last
    assert not shows(PAINTER.array(scene), CARD, SURROUND)


def test_only_the_holder_is_marked(shot):
    for at, holder_y in (9, 5), (10, None), (shot.game.passes[0][1], 15):
        picture = PAINTER.array(shot, at)
        assert [y for y in (5, 15, 25) if shows(picture, (31.95, y), HOLDER)] == [holder_y] * bool(holder_y)


def test_passes_are_drawn_from_the_record_and_not_from_positions(shot):
    at, silent = shot.game.passes[0][1], replace(shot, game=replace(shot.game, passes=[]))
    rows, columns = np.nonzero((PAINTER.array(shot, at) != PAINTER.array(silent, at)).any(-1))
    corners = PAINTER.layout.pixels(np.array([(27, 5), (31, 15)]))
    assert (
        len(rows) > 50
        and (corners[0] <= np.c_[columns, rows]).all()
        and (np.c_[columns, rows] <= corners[1]).all()
    )


def test_the_shot_flies_to_the_hoop_and_its_card_is_not_shown_early(shot):
    before, halfway, end = (PAINTER.array(shot, at) for at in (shot.last - 0.5, shot.last + 2.5, None))
    assert shows(halfway, ((29 + 5.25) / 2, 25), AGENTS[0]) and shows(end, (5.25, 25), AGENTS[0])
    assert [shows(picture, CARD, SURROUND) for picture in (before, halfway, end)] == [False, True, True]


def test_a_turnover_is_crossed_where_it_happened():
    scene = played(Hoarder(0))
    assert scene.last == 50 and scene.game.outcome.words == ("Turnover", "shot clock")
    picture = PAINTER.array(scene)
    assert shows(picture, scene.positions[-1, 0] - 1.6, LOST) and not shows(picture, (5.25, 25), AGENTS[0])


def test_a_video_and_a_window_hold_the_outcome(shot, tmp_path, monkeypatch):
    sportsim.save_video(shot, tmp_path / "shot.mp4", width=160)
    with av.open(tmp_path / "shot.mp4") as video:
        assert sum(1 for _ in video.decode()) == 4 * shot.last + 1 + 2.4 * 25
    monkeypatch.setattr(scenes, "OUTCOME_SECONDS", 0.48)
    window = Window(BASKETBALL)
    window.show(replace(shot, positions=shot.positions[:-1], game=None))
    start = time.monotonic()
    window.show(shot)
    assert time.monotonic() - start >= 0.48
    window.close()
    pygame.display.quit()


def test_an_env_shows_the_outcome_that_it_paid():
    env = sportsim.parallel_env("basketball-possession", replays=standing(), controlled="defense")
    env.reset(seed=0)
    while env.agents:
        assert env.scene().game.outcome is None
        rewards = env.step({agent: np.zeros(env.action_space(agent).shape) for agent in env.agents})[1]
    assert (env.scene().game.outcome.points or 0) == pytest.approx(-rewards["defense_0"])
