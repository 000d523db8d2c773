import io
import os
import pickle

import numpy as np
import pytest
from fake_logs import TURNOVER, match, play, plays_of, swapped, turned
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from sportsim import SportsimError
from sportsim.data.readers.files.npy import read_npy
from sportsim.data.readers.files.pickles import read_pickled_arrays

NUMBERS = arrays.arrays(arrays.floating_dtypes() | arrays.integer_dtypes(), arrays.array_shapes(max_dims=2))


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def npz(**named):
    np.savez_compressed(file := io.BytesIO(), **named)
    return file.getvalue()


def test_stats_basketball_is_turned_to_one_basket():
    clip = play()[::4][-50:]
    found = plays_of(npz(data=np.stack([clip, turned(clip)]).reshape(2, 50, 22), other=[1]), "all.npz")
    np.testing.assert_allclose([p.positions for p in found], [clip, clip], atol=1e-4)
    assert found[0].hz == 6.25


@pytest.mark.parametrize(("step", "frames", "hz"), [(5, 30, 5), (10, 15, 2.5)], ids=["led", "groupnet"])
@pytest.mark.parametrize("scale", [1, 28 / 94], ids=["feet", "as LED scales them"])
def test_scenes_have_the_ball_last_and_either_team_attacking(step, frames, hz, scale):
    clip = play()[::step][:frames]
    scenes = np.roll([clip, swapped(turned(clip))], -1, axis=2) * scale
    found = plays_of(npy(scenes), "nba_test.npy")
    np.testing.assert_allclose([p.positions for p in found], [clip, clip], atol=1e-3)
    assert found[0].hz == hz


def test_stats_soccer_has_the_defense_first_and_a_centre_origin():
    clip = match()[:TURNOVER]
    sequence = ((52.5, 34) - clip[:, [*range(12, 23), *range(1, 12), 0]]).reshape(-1, 46)
    (found,) = plays_of(pickle.dumps({b"sequence_1": sequence}, 2), "train_data.pkl")
    np.testing.assert_allclose(found.positions, clip, atol=1e-4)


@given(NUMBERS, st.booleans(), st.integers(0, pickle.HIGHEST_PROTOCOL))
def test_any_array_of_numbers_comes_back(array, transposed, protocol):
    array = array.T if transposed else array
    np.testing.assert_array_equal(read_npy(npy(array)), array)
    np.testing.assert_array_equal(read_pickled_arrays(pickle.dumps({"a": array}, protocol))["a"], array)


def test_a_pickle_as_python_2_wrote_it_is_read():
    text = (
        b"(dS'sequence_1'\ncnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(I0\ntS'b'\ntR(I1\n(I1\nt"
        b"cnumpy\ndtype\n(S'f4'\nI0\nI1\ntR(I3\nS'<'\nNNNI-1\nI-1\nI0\ntbI00\nS'\\x00\\x00\\xc0?'\ntbs."
    )
    assert read_pickled_arrays(text)["sequence_1"].tolist() == [1.5]


def test_a_pickle_runs_nothing(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(SportsimError, match="only arrays are admitted"):
        read_pickled_arrays(pickle.dumps({"sequence_1": Trap()}))
    with pytest.raises(SportsimError, match="not of numbers"):
        read_npy(npy(np.array([Trap()])))
    assert not list(tmp_path.iterdir())


SCENES = np.stack([play(seed)[::5][start : start + 30] for seed in (0, 1) for start in (0, 15, 30)])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npy(SCENES), "does not have the ball where"),
        (npy(SCENES[:, :20]), r"shape \(6, 20, 11, 2\).*--format led and --hz"),
        (npy((SCENES - 25).reshape(6, 30, 22) / 30), "does not fit"),
        (npy(SCENES)[:-1], "cut short"),
        (npy(SCENES).replace(b"(6, 30", b"(9**99"), "not a NumPy array"),
        (npz(a=[1], b=[2]), "no array named 'data'; it has a, b"),
        (pickle.dumps([1]), "other than a dict of arrays"),
        (pickle.dumps({"a": np.array([None])}), "not of numbers"),
        (pickle.dumps({"a": np.zeros((9, 44))}), r"shape \(9, 44\)"),
        (b"\x80\x02})" + b"\x85" * 100_000 + b"Ns.", "not a whole pickle"),
        (b"\x80\x05\x96" + (1 << 50).to_bytes(8, "little"), "not a whole pickle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_array_is_refused_with_its_cause(content, cause):
    with pytest.raises(SportsimError, match=cause):
        plays_of(content, "data")


@pytest.mark.parametrize(("format", "step"), [("led", 5), ("stats", 4)])
def test_a_long_clip_with_two_possessions_is_cut(format, step):
    there, back = play(0)[::step], swapped(turned(play(1)))[::step]
    clip = np.concatenate([there, back])[None]
    array = np.roll(clip, -1, axis=2) if format == "led" else clip.reshape(1, -1, 22)
    first, second = plays_of(npy(array), "uncut.npy", format=format)
    np.testing.assert_allclose(first.positions, there, atol=1e-3)
    np.testing.assert_allclose(second.positions, play(1)[::step], atol=1e-3)
