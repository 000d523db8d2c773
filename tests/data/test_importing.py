import errno
import gzip
import os
import subprocess
import sys
import zipfile

import numpy as np
import py7zr
import pytest
from fake_logs import SCORING_NAME, long_table, match, moments, play, scoring, sportvu

from sportsim import SportsimError, import_files, load_replays
from sportsim.data.importing import reading
from sportsim.data.readers.files import archives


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


def test_a_compressed_file_past_the_limit_and_an_archive_in_an_archive_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 10_000)
    (tmp_path / "big.csv.gz").write_bytes(gzip.compress(b" " * 100_000))
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as archive:
        archive.writestr("inner.zip", "PK")
    with pytest.raises(SportsimError, match=r"limit of 10,000 bytes once unpacked.*inside an archive"):
        import_files([tmp_path / "big.csv.gz", tmp_path / "outer.zip"], tmp_path / "out")


def test_no_member_of_an_archive_lands_on_disk(tmp_path):
    (folder := tmp_path / "a" / "b").mkdir(parents=True)
    with zipfile.ZipFile(folder / "plays.zip", "w") as archive:
        archive.writestr("../../train/play.txt", scoring(play()))
    import_files(folder / "plays.zip", folder / "out")
    assert [p.name for p in tmp_path.rglob("*") if folder / "out" not in p.parents and p.is_file()] == [
        "plays.zip"
    ]


@pytest.fixture
def three(tmp_path):
    for seed in range(3):
        (tmp_path / f"{seed}.json").write_text(sportvu(moments(play(seed)), game=str(seed)))
    return [tmp_path / f"{seed}.json" for seed in range(3)]


def files_of(store):
    return {str(file.relative_to(store)): file.read_bytes() for file in store.rglob("*") if file.is_file()}


def test_adding_gives_the_store_that_one_import_would(three, tmp_path):
    for split, seed in {"train": 3, "test": 4}.items():
        (folder := tmp_path / "score" / split).mkdir(parents=True)
        (folder / "play.txt").write_text(scoring(play(seed)))
    import_files([*three, tmp_path / "score"], tmp_path / "once")
    steps = [three[0], three, three[1], *sorted((tmp_path / "score").iterdir()), three[2]]
    assert [import_files(step, tmp_path / "added", add=True).plays for step in steps] == [1, 2, 0, 1, 1, 0]
    once, added = load_replays(tmp_path / "once"), load_replays(tmp_path / "added")
    assert added.benchmarks["score"].digest == once.benchmarks["score"].digest
    assert {p.fingerprint: s for p, s in zip(added, added.column("split"), strict=True)} == {
        p.fingerprint: s for p, s in zip(once, once.column("split"), strict=True)
    }


def test_another_sport_is_skipped(game, tmp_path):
    (line,) = import_files([game, long_table(match())], tmp_path / "out").failed
    assert line == "input 2 (DataFrame): is soccer, but the store is basketball"


def test_several_processes_write_the_same_bytes(three, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_BYTES_A_TASK", 1)
    files = [three[0], tmp_path / "missing.json", *three[1:]]
    alone, together = (import_files(files, tmp_path / str(count), workers=count) for count in (1, 2))
    assert alone == together and files_of(tmp_path / "1") == files_of(tmp_path / "2")


def test_a_full_disk_leaves_the_store_as_it_was(three, tmp_path, monkeypatch):
    import_files(three[0], tmp_path / "out")
    before = files_of(tmp_path)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        import_files(three, tmp_path / "out", add=True)
    assert files_of(tmp_path) == before


def test_a_kill_leaves_the_store_as_it_was_and_the_next_import_clears_up(three, tmp_path):
    import_files(three[0], out := tmp_path / "out")
    before = files_of(out)
    script = "import sys, sportsim; sportsim.import_files(sys.argv[2:], sys.argv[1], add=True, progress={})"
    pause = "lambda name, done, total: done == total and (print(flush=True), sys.stdin.read())"
    command = [sys.executable, "-c", script.format(pause), out, *three]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(SportsimError, match="another import is writing"):
            import_files(three, out, add=True)
        process.kill()
    assert files_of(out).items() > before.items() and len(load_replays(out)) == 1
    assert import_files(three, out, add=True).plays == 2 and not list(tmp_path.glob(".*"))
    assert [path.name for path in out.glob(".*/store/*")] == ["2.json"]
