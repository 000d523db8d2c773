import json
import pickle
from dataclasses import fields

import numpy as np
import pytest
from fake_logs import HOME, moments, play, sportvu, swapped, turned
from hypothesis import given
from hypothesis import strategies as st

from sportsim import Replays, SportsimError, import_files, load_replays
from sportsim.data.splits import game_split


@pytest.fixture
def store(tmp_path):
    (tmp_path / "a.json").write_text(sportvu(moments(play(0), clock=700), game="0001"))
    (tmp_path / "b.json").write_text(sportvu(moments(swapped(turned(play(1))), 300, period=4), game="0002"))
    import_files([tmp_path], tmp_path / "store")
    return tmp_path / "store"


def test_a_saved_copy_has_every_field(store, tmp_path):
    original = load_replays(store)
    original[[1]].save(tmp_path / "copy")
    (copy,) = load_replays(tmp_path / "copy")
    for field in fields(copy):
        np.testing.assert_equal(getattr(copy, field.name), getattr(original[1], field.name))


def test_frames_are_mapped_in_open_formats_and_travel_as_a_path(store):
    replays = load_replays(store)
    assert isinstance(replays.store.frames["positions"].base, np.memmap)
    np.testing.assert_array_equal(np.load(store / "positions.npy")[: len(play())], play())
    assert len(pickle.dumps(replays)) < 1000
    assert pickle.loads(pickle.dumps(replays)).digest == replays.digest


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"game": 2}, ["0002"]),
        ({"game": ["1", "002"]}, ["0001", "0002"]),
        ({"team": "vis"}, ["0001", "0002"]),
        ({"offense": HOME}, ["0001"]),
        ({"player": "player 7", "period": 4}, ["0002"]),
        ({"player": 11}, []),
        ({"clock": 695}, ["0001"]),
        ({"clock": (0, 295)}, ["0002"]),
    ],
)
def test_choosing_plays(store, conditions, expected):
    assert load_replays(store).select(**conditions).games == expected


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("store.json", json.dumps({"format": "sportsim-replays", "version": 99}), "upgrade sportsim"),
        ("store.json", "{}", "another program's"),
        ("positions.npy", "", "damaged"),
        ("plays.arrow", "junk", "damaged"),
    ],
)
def test_a_bad_store_says_what_is_wrong(store, file, content, message):
    (store / file).write_text(content)
    with pytest.raises(SportsimError, match=message):
        load_replays(store)


def test_a_game_has_one_split_however_its_id_is_written():
    ids = [f"00215{i:05}" for i in range(600)]
    splits = [game_split(game) for game in ids]
    assert splits == [game_split(int(game)) for game in ids]
    assert 0.07 < splits.count("test") / 600 < 0.13
    replays = Replays.from_arrays([play()[2 * i : 2 * i + 2] for i in range(120)], game_ids=ids[:60] * 2)
    assert replays.split_by == "game"
    assert replays.column("split").to_pylist() == splits[:60] * 2


def test_too_few_games_are_split_by_possession(scripted):
    assert scripted.split_by == "possession"
    sizes = [len(scripted.split(name)) for name in ("train", "validation", "test")]
    assert sum(sizes) == 12 and min(sizes) > 0


def test_windows_take_every_fourth_frame_exactly():
    windows = Replays.from_arrays([play()[:197], play()[:196], play()[:297]]).windows(50, stride=25)
    assert [v.tolist() for v in windows.locate(np.arange(len(windows)))] == [[0, 2, 2], [0, 0, 25]]
    np.testing.assert_array_equal(windows.read([2])[0], play()[100:297:4])


@given(
    st.floats(2, 30), st.floats(2, 30), st.integers(4, 40), st.lists(st.floats(-1, 1), min_size=4, max_size=4)
)
def test_resampling_reproduces_any_cubic(source_hz, hz, frames, coefficients):
    def track(seconds):
        return np.polyval(coefficients, seconds * source_hz / frames)[:, None, None] * np.ones((11, 2))

    windows = Replays.from_arrays([track(np.arange(frames) / source_hz)], hz=source_hz).windows(1, hz=hz)
    np.testing.assert_allclose(windows.read()[:, 0], track(np.arange(len(windows)) / hz), atol=1e-4)
    assert (len(windows) - 1.001) / hz <= (frames - 1) / source_hz < len(windows) / hz


def test_arrays_are_checked():
    with pytest.raises(SportsimError, match=r"shape \(5, 10, 2\)"):
        Replays.from_arrays([np.zeros((5, 10, 2))])
    holed = play().copy()
    holed[7, 3] = np.nan
    with pytest.raises(SportsimError, match="offense_2 at frame 7"):
        Replays.from_arrays([holed])
    present = ~np.isnan(holed[..., 0])
    np.testing.assert_array_equal(Replays.from_arrays([holed], present=[present])[0].present, present)


def test_all_splits_are_a_selection_of_every_play(scripted):
    everything = scripted.split("all")
    assert scripted.chosen is None
    assert everything.chosen.tolist() == list(range(len(scripted)))


def test_one_play_loads_as_a_selection_of_that_play(scripted):
    replays = load_replays(scripted[3])
    assert replays.chosen.tolist() == [0]
    assert np.array_equal(replays[0].positions, scripted[3].positions)


def test_positions_far_from_the_field_are_refused():
    stray = play().copy()
    stray[7, 3] = 1e6
    for positions, message in (
        (play() * 1e6, "in ft from a corner"),
        (play() * 12, "in ft"),
        (stray, "1e\\+06 ft"),
    ):
        with pytest.raises(SportsimError, match=message):
            Replays.from_arrays([positions])


@pytest.mark.parametrize("hz", [1e9, "25", None])
def test_a_rate_that_no_store_could_have_is_refused(hz):
    with pytest.raises(SportsimError, match="hz must be a positive number"):
        Replays.from_arrays([np.ones((5, 11, 2))], hz=hz)


def test_frames_of_unequal_sizes_are_refused():
    with pytest.raises(SportsimError, match="array 0 is not an array of numbers"):
        Replays.from_arrays([[np.ones((11, 2)), np.ones((10, 2))]])
