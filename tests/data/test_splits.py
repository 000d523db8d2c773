"""No frame is in two splits. The truth is a plain comparison of frames, or how the copies were made."""

import zipfile
from itertools import combinations
from pathlib import PurePath

import numpy as np
import pytest
from fake_logs import long_table, moments, play, sportvu
from hypothesis import given
from hypothesis import strategies as st

from sportsim import Replays, import_files, load_replays
from sportsim.data.splits import SPLITS, game_split, split_named_by
from sportsim.training.imitation.batches import training_plays, validation_plays

GAMES = {split: [str(n) for n in range(200) if game_split(n) == split] for split in SPLITS}
PLAYERS = [f"{team}_{number}" for team in ("home", "away") for number in range(5)]


def splits_of(replays):
    return replays.column("split").to_pylist()


def frames_of(replays):
    return {frame.tobytes() for one in replays for frame in one.positions}


def assert_no_frame_in_two_splits(replays):
    frames = [frames_of(replays.split(name)) for name in SPLITS]
    assert not any(a & b for a, b in combinations(frames, 2))


def windows(seeds, length=20, stride=10):
    """Overlapping windows at 6.25 Hz."""
    tracks = [play(seed)[::4] for seed in seeds]
    return np.array([t[i : i + length] for t in tracks for i in range(0, len(t) - length + 1, stride)])


def save_stats(path, clips):
    path.parent.mkdir(exist_ok=True)
    np.savez(path, data=clips.reshape(*clips.shape[:2], 22))
    return path


def mirrored_and_reordered(positions):
    return (positions * (1, -1) + (0, 50))[:, [0, 3, 1, 2, 5, 4, 10, 9, 8, 7, 6]]


COPIES = {
    "the same": lambda p: (p, 25),
    "a part": lambda p: (p[40:200], 25),
    "a third of the rate": lambda p: (p[1::3], 25 / 3),
    "a fifth of the rate": lambda p: (p[2::5], 5),
    "mirrored and reordered": lambda p: (mirrored_and_reordered(p), 25),
    "rounded": lambda p: (p.round(2), 25),
}


@given(st.integers(2, 30), st.integers(1, 29), st.booleans())
def test_overlapping_windows_stay_together_whatever_their_ids(length, overlap, with_ids):
    clips = windows(range(10), length, max(length - overlap, 1))
    replays = Replays.from_arrays(clips, hz=6.25, game_ids=range(len(clips)) if with_ids else None)
    assert_no_frame_in_two_splits(replays)
    assert set(splits_of(replays)) <= set(SPLITS)


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_under_another_id_follows_the_game_that_came_first(copy):
    games = [GAMES[split][0] for split in SPLITS]
    others = [GAMES[split][1] for split in ("test", "train", "train")]
    arrays = [play(seed) for seed in range(3)]
    replays = Replays.from_arrays(arrays + [COPIES[copy](a)[0] for a in arrays], game_ids=games + others)
    assert replays.split_by == "game" and splits_of(replays) == [*SPLITS, *SPLITS]


def test_windows_of_one_long_recording_fill_every_split():
    seconds = np.arange(3000)[:, None, None] / 6.25
    pace, phase = np.random.default_rng(0).uniform(0.1, 0.6, (2, 11, 2))
    track = 25 + 20 * np.sin(seconds * pace + 20 * phase)
    replays = Replays.from_arrays([track[i : i + 50] for i in range(0, 2950, 25)], hz=6.25)
    assert_no_frame_in_two_splits(replays)
    sizes = [len(replays.split(name)) for name in SPLITS]
    assert min(sizes) >= 10 and sum(sizes) >= 0.9 * len(replays)


def test_padding_and_a_common_opening_join_no_plays():
    arrays = [np.concatenate([play(20)[:1], play(seed), np.zeros((3, 11, 2))]) for seed in range(12)]
    assert set(splits_of(Replays.from_arrays(arrays))) == set(SPLITS)


def test_train_and_test_files_keep_their_split_also_when_added_or_saved(tmp_path):
    train, test, more = windows(range(4)), windows([4, 5]), windows([6])
    files = [save_stats(tmp_path / f"{name}.npz", c) for name, c in {"train": train, "test": test}.items()]
    import_files(files, tmp_path / "store")
    load_replays(tmp_path / "store").save(tmp_path / "saved")
    import_files(save_stats(tmp_path / "more.npz", more), tmp_path / "saved", add=True)
    for name in "store", "saved":
        replays = load_replays(tmp_path / name)
        assert splits_of(replays)[: len(train) + len(test)] == ["train"] * len(train) + ["test"] * len(test)
        assert replays.split_by == "user"
        assert_no_frame_in_two_splits(replays)


@pytest.mark.parametrize("order", [1, -1])
def test_where_a_users_files_share_frames_the_test_file_keeps_them(tmp_path, order):
    clips = windows(range(4))
    test, train = clips[1::9], np.delete(clips, 10, 0)  # one test window is in both files, and one is not
    files = [save_stats(tmp_path / "train.npz", train), save_stats(tmp_path / "test.npz", test)]
    summary = import_files(files[::order], tmp_path / "store")
    replays = load_replays(tmp_path / "store")
    assert summary.unused == len(replays) - sum(len(replays.split(name)) for name in SPLITS) > 0
    assert_no_frame_in_two_splits(replays)
    np.testing.assert_array_equal([one.positions for one in replays.split("test")], test)
    held = {frame.tobytes() for clip in test for frame in clip}
    clear = [clip for clip in train if held.isdisjoint(frame.tobytes() for frame in clip)]
    np.testing.assert_array_equal([one.positions for one in replays.split("train")], clear)


@pytest.mark.parametrize("add", [False, True])
@pytest.mark.parametrize("rounded", [False, True])
def test_a_test_file_keeps_its_split_though_its_plays_were_stored_with_none(tmp_path, add, rounded):
    clips = np.array([play(seed)[::4][:30] for seed in range(12)])
    everything = save_stats(tmp_path / "all.npz", clips)
    test = save_stats(tmp_path / "test.npz", clips[:6].round(2) if rounded else clips[:6])
    for sources in [everything, test] if add else [[everything, test]]:
        import_files(sources, tmp_path / "store", add=True)
    replays = load_replays(tmp_path / "store")
    assert (len(replays), splits_of(replays)[:6], replays.split_by) == (12, ["test"] * 6, "user")


def test_plays_that_stand_in_for_validation_share_no_frame_with_training():
    clips = windows(range(12))
    replays = Replays.from_arrays(clips, hz=6.25, splits=["train"] * len(clips))
    train, validation = training_plays(replays), validation_plays(replays)
    assert 0 < len(validation) < len(train) and len(validation) + len(train) == len(clips)
    assert frames_of(train).isdisjoint(frames_of(validation))


def test_folders_name_a_split_on_disk_and_in_an_archive(tmp_path):
    lone = save_stats(tmp_path / "test" / "a.npz", windows([0]))
    assert split_named_by(lone) is None
    save_stats(tmp_path / "train" / "a.npz", windows([1]))
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        for name in "test/a.npz", "train/a.npz":
            archive.write(tmp_path / name, name)
    expected = ["test"] * len(windows([0])) + ["train"] * len(windows([1]))
    for sources in [tmp_path / "test", tmp_path / "train"], tmp_path / "both.zip":
        import_files(sources, tmp_path / "store", overwrite=True)
        assert splits_of(load_replays(tmp_path / "store")) == expected


def test_an_archives_name_gives_its_members_a_split(tmp_path):
    with zipfile.ZipFile(tmp_path / "nba-test.zip", "w") as archive:
        archive.write(save_stats(tmp_path / "a.npz", windows(range(3))), "a.npz")
    import_files(tmp_path / "nba-test.zip", tmp_path / "store")
    assert set(splits_of(load_replays(tmp_path / "store"))) == {"test"}


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("nba_test.npy", "test"),
        ("TrainData.pkl", "train"),
        ("train-01.csv.gz", "train"),
        ("all_data.test.npz", "test"),
        ("nba_val.npy", "validation"),
        ("latest.csv", None),
        ("training_session.csv", None),
        ("VAL_BAR.csv", None),
        ("BAR_VAL.csv", None),
        ("train_and_test.npz", None),
    ],
)
def test_which_names_give_a_split(name, split):
    assert split_named_by(PurePath(name)) == split


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize("add", [False, True])
def test_a_game_that_comes_again_as_a_plain_table_is_stored_once(tmp_path, copy, add):
    (tmp_path / "game.json").write_text(sportvu(moments(play())))
    again, other = (long_table(*COPIES[copy](play(seed)), PLAYERS) for seed in (0, 1))
    stated = {"sport": "basketball", "units": "ft", "origin": "corner"}
    if add:
        import_files(tmp_path / "game.json", tmp_path / "store")
        summary = import_files([again, other], tmp_path / "store", add=True, **stated)
    else:
        summary = import_files([long_table(play(), 25, PLAYERS), again, other], tmp_path / "store", **stated)
    assert not summary.failed and len(load_replays(tmp_path / "store")) == 2
    positions, hz = COPIES[copy](play())
    assert summary.dropped_seconds["already stored"] == pytest.approx(len(positions) / hz, abs=0.2)


def test_an_imported_copy_under_another_id_joins_the_split_of_the_original(tmp_path):
    logs = {GAMES[split][0]: play(seed) for seed, split in enumerate(SPLITS)} | {GAMES["test"][1]: play()[5:]}
    for game, positions in logs.items():
        (tmp_path / "game.json").write_text(sportvu(moments(positions), game=game))
        import_files(tmp_path / "game.json", tmp_path / "store", add=True)
    assert splits_of(load_replays(tmp_path / "store")) == [*SPLITS, "train"]


def test_only_the_new_part_of_a_table_is_added(tmp_path):
    tables = [long_table(play()[part], 25, PLAYERS) for part in (slice(100, None), slice(250))]
    import_files(tables, tmp_path / "store", sport="basketball", units="ft", origin="corner")
    np.testing.assert_allclose(load_replays(tmp_path / "store")[1].positions, play()[:100], atol=1e-3)


def test_ids_that_became_floats_are_the_same_and_nan_is_no_id():
    ids = [21500126.0, np.float32(21500126), np.nan, None, "LAC-PHX"]
    replays = Replays.from_arrays([play(seed) for seed in range(5)], game_ids=ids)
    assert [one.game_id for one in replays] == ["21500126", "21500126", None, None, "LAC-PHX"]
    assert [game_split(f"{game}.0") for game in range(40)] == [game_split(game) for game in range(40)]


def test_splits_can_be_given_with_arrays():
    splits = ["test", "test", "validation", "train"]
    assert splits_of(Replays.from_arrays([play(seed) for seed in range(4)], splits=splits)) == splits


def test_every_real_play_has_its_games_split(games):
    assert splits_of(games) == [game_split(game) for game in games.column("game_id").to_pylist()]
