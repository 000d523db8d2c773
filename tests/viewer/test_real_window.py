"""The command itself, in a window on an X server of the test's own, worked by real keys and clicks."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import av
import numpy as np
import pytest

from sportsim.render.style import AGENTS, Layout
from sportsim.sports import BASKETBALL

VIEW = [sys.executable, "-m", "sportsim", "view"]
LAYOUT = Layout(BASKETBALL, 960)
DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
HEADLESS = {name: value for name, value in os.environ.items() if name not in DISPLAYS}


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.25)
    return result


class Screen:
    def __init__(self, folder, number):
        self.dump, self.env = folder / "Xvfb_screen0", HEADLESS | {"DISPLAY": f":{number}"}

    def do(self, *words):
        done = subprocess.run(["xdotool", *map(str, words)], env=self.env, capture_output=True, text=True)
        return done.stdout.strip()

    def picture(self):
        with av.open(str(self.dump), format="xwd_pipe") as file:
            return next(file.decode()).to_ndarray(format="rgb24")

    def shows(self, kind, place):
        x, y = LAYOUT.pixels(np.array(place)).astype(int)
        return np.allclose(self.picture()[y, x], AGENTS[kind], atol=5)

    def drag(self, start, end):
        (x, y), (u, v) = np.array([start, end]).astype(int)
        self.do("mousemove", x, y, "mousedown", 1, "mousemove", u, v, "mouseup", 1)


@pytest.fixture
def screen(tmp_path):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    options = ["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1440x900x24"]
    with running(["Xvfb", *options, "-fbdir", str(tmp_path)], stderr=subprocess.DEVNULL) as server:
        yield Screen(tmp_path, int(server.stdout.readline()))


def test_a_user_scrubs_passes_steers_saves_and_quits(screen, plays, tmp_path):
    plays.save(tmp_path / "lanes.replays")
    command = [*VIEW, "still", "--replays", "lanes.replays", "--width", "960"]
    with running(command, env=screen.env, cwd=tmp_path, stderr=subprocess.PIPE) as viewer:
        # SDL replaces its window as it first draws, so look for it only once there is a picture.
        until(lambda: screen.picture()[450, 720].any() or viewer.poll() is not None)
        assert viewer.poll() is None, viewer.stderr.read()
        window = screen.do("search", "--onlyvisible", "--pid", viewer.pid)
        screen.do("windowmove", window, 0, 0, "windowfocus", "--sync", window)
        until(lambda: screen.shows(1, (29, 21)))  # it plays by itself, and `still` stops everyone at x = 29

        screen.drag((480, 495), (0, 495))
        screen.do("key", "Left")
        until(lambda: screen.shows(1, (20, 21)))

        screen.drag(*[LAYOUT.pixels(np.array([20, 21]))] * 2)
        screen.do("key", "space")
        until(lambda: screen.shows(0, (33, 21)) or screen.shows(0, (35, 21)))

        screen.do("key", "x", "key", "t", "keydown", "Up")
        until(lambda: screen.shows(1, (30.4, 0.3)))
        screen.do("keyup", "Up", "key", "s")
        assert viewer.stdout.readline() == "Wrote play-0-1.png\n"

        screen.do("key", "q")
        assert (viewer.wait(60), viewer.stderr.read()) == (0, "")
    assert (tmp_path / "play-0-1.png").stat().st_size > 10_000


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_there_is_one_clear_line():
    done = subprocess.run(VIEW, env=HEADLESS, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "no display" in done.stderr
