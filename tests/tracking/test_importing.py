import zipfile

import numpy as np
import py7zr
import pytest
from fake_logs import SCORING_NAME, moments, play, scoring, sportvu

from sportsim import SportsimError, import_files, load_replays
from sportsim.tracking.readers import archives


@pytest.fixture
def game(tmp_path):
    file = tmp_path / "game.json"
    file.write_text(sportvu(moments(play(), clock=600, period=2)))
    return file


def test_an_archive_gives_what_its_file_does(game, tmp_path):
    with py7zr.SevenZipFile(tmp_path / "game.7z", "w") as archive:
        archive.write(game, "game.json")
    import_files([tmp_path / "game.7z"], tmp_path / "out")
    np.testing.assert_array_equal(load_replays(tmp_path / "out")[0].positions, play())


@pytest.mark.parametrize("order", [1, -1])
def test_a_play_from_two_sources_is_stored_once_at_the_higher_rate(game, tmp_path, order):
    (tmp_path / SCORING_NAME).write_text(scoring(play()))
    summary = import_files([tmp_path / SCORING_NAME, game, game][::order], tmp_path / "out")
    assert [p.hz for p in load_replays(tmp_path / "out")] == [25]
    assert summary.dropped_seconds["already stored"] == pytest.approx(2 * len(play()) / 25, abs=0.2)


@pytest.mark.parametrize("benchmark", ["score", "rebound"])
def test_a_benchmark_keeps_its_files_uncut_and_its_split(tmp_path, benchmark):
    jumpy = play(1).copy()
    jumpy[150:, 3] += 9
    for split, positions in {"train": play(), "test": jumpy}.items():
        (folder := tmp_path / benchmark / split).mkdir(parents=True)
        (folder / f"{split}.txt").write_text(scoring(positions))
    import_files([tmp_path / benchmark], tmp_path / "out")
    replays = load_replays(tmp_path / "out")
    (published,) = replays.benchmarks[benchmark].split("test")
    assert len(replays) == 3
    np.testing.assert_allclose(published.positions, jumpy[::3], atol=1e-3)


def test_bad_files_are_listed_and_cost_no_good_one(game, tmp_path):
    (tmp_path / "broken.7z").write_bytes(b"not an archive")
    (tmp_path / "silent.json").write_text(sportvu([]))
    names = ["broken.7z", "missing.json", "silent.json", "game.json"]
    summary = import_files([tmp_path / name for name in names], tmp_path / "out")
    assert summary.plays == 1 and summary.empty == [str(tmp_path / "silent.json")]
    assert ["broken.7z" in summary.failed[0], "missing.json" in summary.failed[1]] == [True, True]


def test_a_failed_import_leaves_the_old_store(game, tmp_path):
    import_files([game], tmp_path / "out")
    with pytest.raises(SportsimError, match="already exists"):
        import_files([game], tmp_path / "out")
    with pytest.raises(SportsimError, match="no plays were found"):
        import_files([tmp_path / "missing.json"], tmp_path / "out", overwrite=True)
    assert len(load_replays(tmp_path / "out")) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["game.json", "out"]


def test_a_folder_of_other_things_is_never_overwritten(game, tmp_path):
    with pytest.raises(SportsimError, match="holds other things"):
        import_files([game], tmp_path, overwrite=True)
    assert game.exists()


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.json", " " * 100_000)
    with pytest.raises(SportsimError, match="limit of 10,000 bytes once unpacked"):
        import_files([tmp_path / "big.zip"], tmp_path / "out")
