"""Events and pictures, with SDL's dummy display."""

import av
import numpy as np
import pygame
import pytest

from sportsim.cli.view import load_panels
from sportsim.data.replays import Replays
from sportsim.render.style import AGENTS
from sportsim.sports import SPORTS
from sportsim.viewer import jobs, keys
from sportsim.viewer.app import App
from sportsim.viewer.screen import Screen
from sportsim.viewer.session import Session


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    def open_app(session, at=12):
        session.playing, session.at = False, at
        jobs.simulate_now(session)
        return App(session, tmp_path, 640)

    yield open_app
    pygame.display.quit()


def press(app, character, key=0, release=True):
    for kind in [pygame.KEYDOWN, pygame.KEYUP][: 1 + release]:
        app.handle(pygame.Event(kind, key=key, unicode=character))


def drag(app, start, end):
    for kind, pixel in (pygame.MOUSEBUTTONDOWN, start), (pygame.MOUSEBUTTONUP, end):
        app.handle(pygame.Event(kind, pos=tuple(pixel), button=pygame.BUTTON_LEFT))


def pixels(surface):
    return pygame.surfarray.array3d(surface).astype(int)


@pytest.mark.parametrize("panels", [1, 2])
def test_the_mouse_acts_on_what_is_drawn_under_it(opened, watch, panels):
    app = opened(watch(*["velocity"] * panels))
    session, point = app.session, app.screen.pixel(panels - 1, np.array([32, 21]))
    app.draw()
    assert tuple(app.window.get_surface().get_at(point.astype(int).tolist()))[:3] == AGENTS[1]
    drag(app, point, point + 2)
    assert all(np.nanmax(playthrough.edits[12].paths[0][:, 1]) == 21 for playthrough in session.playthroughs)
    drag(app, point, app.screen.pixel(panels - 1, np.array([70, 60])))
    np.testing.assert_allclose(session.playthroughs[0].edits[12].goals[4], (70, 50), atol=1e-3)
    drag(app, (100, 330), (320, 300))
    assert session.at == pytest.approx(29 / 2)


@pytest.mark.parametrize("sport", SPORTS.values(), ids=SPORTS)
def test_a_click_on_the_timeline_brings_the_end_of_its_bar_there(opened, watch, lanes, sport):
    app = opened(watch("replay", replays=Replays.from_arrays([lanes(sport)], sport, sport.hz)))
    drag(app, (500, 330), (500, 330))
    white = np.flatnonzero((pixels(app.screen.draw(app.session))[:, 330] > 200).all(-1))
    assert abs(white[-1] - 503) <= 1 and (np.diff(white) == 1).all()


def test_every_command_is_listed_on_screen():
    listed = {key.lower() for row in keys.ROWS for hint in row for key in hint.keys.split("  ")}
    assert {
        {" ": "space", "\t": "tab", "=": "+"}.get(key, key) for key in [*keys.COMMANDS, *"schq"]
    } <= listed


def test_arrows_step_until_a_player_is_taken_over(opened, watch):
    app = opened(watch("velocity"))
    press(app, "", pygame.K_LEFT)
    assert app.session.at == 11
    press(app, "T")
    for key in pygame.K_LEFT, pygame.K_UP:
        press(app, "", key, release=False)
    assert (app.session.at, app.session.direction) == (11, (-1, -1)) and "offense_0" in app.notice
    press(app, "t")
    press(app, "", pygame.K_LEFT, release=False)  # the held key repeats
    assert app.session.at == 11
    app.handle(pygame.Event(pygame.WINDOWFOCUSLOST))
    assert app.session.direction == (0, 0)


def test_a_refusal_is_said_in_the_window(opened, watch, tmp_path):
    app = opened(watch("replay"))
    press(app, "t")
    assert app.open and app.notice.startswith("The real play cannot be changed")
    app.folder = tmp_path / "file"
    app.folder.touch()
    press(app, "s")
    assert app.open and "file" in app.notice and "Saved" not in app.notice


def test_saving_keeps_earlier_files_and_the_session(opened, watch, tmp_path):
    app = opened(watch("chaser", "replay", futures=2))
    (tmp_path / "play-0-1.png").write_text("mine")
    for character in "f++ssc":
        press(app, character)
    assert sorted(path.name[7:] for path in tmp_path.glob("[!.]*")) == ["1.mp4", "1.png", "2.png", "3.png"]
    assert (tmp_path / "play-0-1.png").read_text() == "mine" and app.session.at == 12
    saved = pixels(pygame.image.load(tmp_path / "play-0-2.png"))
    np.testing.assert_array_equal(saved, pixels(app.screen.draw(app.session)))
    with av.open(str(tmp_path / "play-0-1.mp4")) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == 36  # 29 steps at 4 x 6.25 Hz, 30 times a second
    x, y = app.screen.pixel(1, np.array([49, 21])).astype(int)
    np.testing.assert_allclose(frames[-1][y, x], AGENTS[1], atol=45)


def test_a_clip_that_is_stopped_leaves_nothing(opened, watch, tmp_path):
    app = opened(watch("velocity"))
    pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE))
    press(app, "c")
    assert app.open and not list(tmp_path.iterdir())


def test_the_fan_is_drawn_where_the_futures_go(watch):
    session, screen = watch("velocity"), Screen(SPORTS["basketball"], 1, 1280)
    session.selected, session.at = 4, 9
    plain = pixels(screen.draw(session))
    session.toggle("futures")
    jobs.simulate_now(session)
    changed = np.argwhere((pixels(screen.draw(session)) != plain).any(-1)[:, :640])
    np.testing.assert_allclose(screen.place(0, changed.max(0)), (29 + 16, 21), atol=0.5)
    np.testing.assert_allclose(screen.place(0, changed.min(0)), (29, 21), atol=2.5)


def test_hpn_shows_its_macro_goal_and_attention(plays):
    session = Session(plays, load_panels(["hpn"], None, ("offense_2",), "cpu")[1])
    session.selected = 3
    session.send(3, np.array([11, 41]))
    session.at = 9
    jobs.simulate_now(session)
    screen = Screen(session.sport, 1, 1280)
    shown = pixels(screen.draw(session))
    session.toggle("plans")
    changed = np.abs(shown - pixels(screen.draw(session))).sum(-1) > 100
    for place, drawn in ((14, 44), True), ((16, 44), False), ((14, 46), False), ((80, 8), True):
        assert changed[tuple(screen.pixel(0, np.array(place)).astype(int))] == drawn, place


def test_with_no_arguments_playmaker_plays_the_bundled_plays():
    replays, (panel,) = load_panels([], None, (), "cpu")
    session = Session(replays, [panel])
    session.pass_to(3)
    session.send(2, np.array(replays.sport.target))
    session.at = 14
    jobs.simulate_now(session)
    assert [policy.name for policy in panel.policies] == ["basketball/playmaker"]
    assert "synthetic" in session.real.subtitle
    assert np.isfinite(session.playthroughs[0].scene.positions[15]).all()
