from dataclasses import replace

import av
import numpy as np
import pytest

from sportsim.errors import SportsimError
from sportsim.render.export import save_video
from sportsim.render.painter import Painter
from sportsim.render.style import AGENTS


def decode(path):
    with av.open(str(path)) as video:
        return [(frame.time, frame.to_ndarray(format="rgb24").astype(int)) for frame in video.decode(video=0)]


@pytest.mark.parametrize("name", ["play.mp4", "play.GIF"])
def test_scenes_follow_one_another_in_real_time_and_true_colour(scene, tmp_path, name):
    second = replace(scene, positions=scene.positions + np.array([30, 0]))
    save_video(iter([scene, second]), tmp_path / name, width=640, fps=10)
    times, pictures = zip(*decode(tmp_path / name), strict=True)
    np.testing.assert_allclose(times, np.arange(22) / 10)
    painter = Painter(scene.sport, 640)
    for picture, truth in (pictures[5], painter.array(scene, 2.5)), (pictures[-1], painter.array(second)):
        assert np.abs(picture - truth).mean() < 3
    for colour in AGENTS[1:]:
        team = np.abs(painter.array(scene, 0) - np.array(colour)).max(axis=-1) < 3
        np.testing.assert_allclose(np.median(pictures[0][team], axis=0), colour, atol=8)


def test_an_mp4_suits_browsers(scene, tmp_path):
    path = tmp_path / "play.mp4"
    save_video(scene, path, width=641, fps=2)
    with av.open(str(path)) as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 640, 360)
        assert codec.colorspace == 1  # BT.709
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_a_png_shows_the_first_scene_with_whole_trails(scene, tmp_path):
    slow = replace(scene, hz=0.5)
    save_video([slow, scene], tmp_path / "play.PNG", width=640)
    [(_, picture)] = decode(tmp_path / "play.PNG")
    painter = Painter(scene.sport, 640)
    np.testing.assert_array_equal(picture, painter.array(slow, whole_trails=True))
    assert picture[85, 205, 0] < painter.array(slow)[85, 205, 0] - 30


@pytest.mark.parametrize("name", ["play.mp4", "play.gif"])
def test_one_frame_is_enough(scene, tmp_path, name):
    save_video(replace(scene, positions=scene.positions[:1]), tmp_path / name, width=640)
    assert len(decode(tmp_path / name)) == 1


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("play.avi", {}, r"\.mp4, \.gif, \.png"),
        ("play.mp4", {"width": 0}, "width"),
        ("play.png", {"width": 640.5}, "width"),
        ("play.mp4", {"fps": 0}, "fps"),
        ("play.gif", {"fps": 60}, "fps"),
        ("play.mp4", {"scenes": []}, "no scenes"),
    ],
)
def test_bad_requests_write_nothing(scene, tmp_path, name, options, message):
    with pytest.raises(SportsimError, match=message):
        save_video(**{"scenes": scene, "path": tmp_path / name, **options})
    assert not list(tmp_path.iterdir())


def test_an_old_file_survives_a_refusal_and_a_failure(scene, tmp_path):
    def failing():
        yield scene
        raise KeyError

    path = tmp_path / "play.mp4"
    save_video(scene, path, width=160, fps=1)
    old, before = path.read_bytes(), sorted(tmp_path.rglob("*"))
    with pytest.raises(SportsimError, match="already exists"):
        save_video(scene, path)
    with pytest.raises(KeyError):
        save_video(failing(), path, width=640, fps=2, overwrite=True)
    assert path.read_bytes() == old and sorted(tmp_path.rglob("*")) == before
    save_video(scene, path, width=640, fps=2, overwrite=True)
    assert len(decode(path)) == 3
