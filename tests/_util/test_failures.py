"""Results survive a failure or a kill at each file operation, Windows's rules, and other writers."""

import errno
import io
import itertools
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from fake_logs import moments, play, scoring, sportvu

import sportsim
from sportsim import SportsimError
from sportsim._util.files import WORKSPACES
from sportsim._util.outputs import OutputKind, writing_folder
from sportsim._util.records import read_whole
from sportsim.models.folder import weights_of
from sportsim.training.imitation import run
from sportsim.training.recipe import load_recipe

OPERATIONS = [(os, name) for name in ("mkdir", "rmdir", "unlink", "rename", "replace", "fsync", "chmod")]
USERS = {"notes.txt": b"mine", "media/2016-finals.mp4": b"mine too"}


def game_file(folder, seed):
    (file := folder / f"{seed}.json").write_text(sportvu(moments(play(seed)), game=str(seed)))
    return file


# Each case gives a function that writes version 0 or 1 of a result, and one that reads all of it.
def store_case(inputs, scripted):
    games = [game_file(inputs, seed) for seed in range(2)]
    for version, split in enumerate(["train", "test"]):
        (folder := inputs / "score" / split).mkdir(parents=True)
        (folder / "play.txt").write_text(scoring(play(5 + version)))

    def write(out, version):
        sportsim.import_files([games[version], inputs / "score" / ["train", "test"][version]], out, add=True)

    def read(out):
        replays = sportsim.load_replays(out)
        return [one.positions.tobytes() for one in [*replays, *replays.benchmarks["score"]]]

    return write, read


def policy_case(inputs, scripted):
    policies = [sportsim.load_policy(name) for name in ("basketball/linear", "soccer/linear")]
    return (
        lambda out, version: sportsim.save_policy(policies[version], out, overwrite=True),
        lambda out: weights_of(sportsim.load_policy(out)),
    )


def training_case(inputs, scripted):
    (inputs / "recipe.toml").write_text(
        "model = {family = 'graph', width = 4}\n"
        "training = {steps = 1, batch = 1, window = 3, given = 2, validations = 1, validation_windows = 1}"
    )

    def write(out, version):
        sportsim.train(inputs / "recipe.toml", scripted, out, steps=1 + version, overwrite=True)
        assert load_recipe(out).training.steps == 1 + version

    return write, lambda out: weights_of(sportsim.load_policy(out))


def file_case(inputs, scripted):
    return (
        lambda out, version: sportsim.export(scripted[[version]], out / "plays.parquet", overwrite=True),
        lambda out: (out / "plays.parquet").read_bytes(),
    )


def media_case(inputs, scripted):
    """As in a report, a study or a survey, the two versions share only some of their files' names."""
    kind = OutputKind("test", ("index",))

    def write(out, version):
        with writing_folder(out, True, kind) as draft:
            (draft / "media").mkdir()
            for name in ("index", "media/shared", f"media/{version}"):
                (draft / name).write_text(str(version))

    def read(located):
        names = ("index", "media/shared", "media/0", "media/1")
        return {name: located(name).read_text() for name in names if located(name).exists()}

    return write, lambda out: read_whole(out, kind.name, read)


@contextmanager
def before_each_change(act):
    """Call `act` before each operation that changes a file or a folder, but not before those of `act` itself."""
    acting = False

    def hooked(real, changes=lambda *_, **__: True):
        def operation(*arguments, **options):
            nonlocal acting
            if not acting and changes(*arguments, **options):
                acting = True
                try:
                    act()
                finally:
                    acting = False
            return real(*arguments, **options)

        return operation

    with pytest.MonkeyPatch.context() as patch:
        for module, name in OPERATIONS:
            patch.setattr(module, name, hooked(getattr(module, name)))
        patch.setattr(io, "open", hooked(io.open, lambda file, mode="r", *_, **__: mode not in ("r", "rb")))
        yield


def listing(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in found if WORKSPACES not in path.parts and "curves" not in path.parts}


@pytest.mark.parametrize("case", [store_case, policy_case, training_case, file_case, media_case])
def test_a_kill_or_a_failure_at_any_operation_leaves_a_whole_result(case, scripted, tmp_path):
    (tmp_path / "inputs").mkdir()
    write, read = case(tmp_path / "inputs", scripted)
    write(start := tmp_path / "start", 0)
    for name, content in USERS.items():
        (start / name).parent.mkdir(exist_ok=True)
        (start / name).write_bytes(content)

    # What a kill would leave is what the folder holds just before an operation.
    out, left = shutil.copytree(start, tmp_path / "out"), []
    with before_each_change(lambda: left.append(shutil.copytree(out, tmp_path / f"killed-{len(left)}"))):
        write(out, 1)
    old, new = read(start), read(out)
    assert old != new and len(left) > 10

    for failing in range(len(left)):
        calls = itertools.count()

        def fail(calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(errno.EIO, "Input/output error")

        left.append(shutil.copytree(start, tmp_path / f"failed-{failing}"))
        with before_each_change(fail), suppress(OSError, SportsimError):
            write(left[-1], 1)

    found = [read(folder) for folder in left]
    assert all(one in (old, new) for one in found) and old in found and new in found
    for folder in left:
        write(folder, 1)
        assert read(folder) == new and listing(folder) == listing(out)
        assert all((folder / name).read_bytes() == content for name, content in USERS.items())
        assert {path.suffix for path in folder.glob(f"{WORKSPACES}/*/*")} == {".json"}, folder


def test_a_first_write_that_is_killed_at_any_operation_can_be_run_again(tmp_path):
    (tmp_path / "inputs").mkdir()
    write, read = store_case(tmp_path / "inputs", None)
    (out := tmp_path / "out").mkdir()
    left = []
    with before_each_change(lambda: left.append(shutil.copytree(out, tmp_path / f"killed-{len(left)}"))):
        write(out, 0)
    for folder in left:
        write(folder, 0)
        assert read(folder) == read(out) and listing(folder) == listing(out)


@pytest.fixture
def windows(monkeypatch):
    """Windows's rule: what a process has open or mapped, or a folder that holds it, cannot be moved or deleted."""
    if not Path("/proc/self/maps").exists():
        pytest.skip("this needs /proc to see what is open")
    processes = ["self"]

    def in_use():
        for process in processes:
            lines = Path(f"/proc/{process}/maps").read_text().splitlines()
            yield from (line.split(maxsplit=5)[-1] for line in lines)
            for descriptor in Path(f"/proc/{process}/fd").iterdir():
                with suppress(OSError):
                    yield str(descriptor.readlink())

    def refusing(real):
        def operation(*paths, dir_fd=None):
            within = Path.cwd() if dir_fd is None else Path(f"/proc/self/fd/{dir_fd}").readlink()
            targets = tuple(f"{(within / path).resolve()}/" for path in paths)
            if any(f"{used}/".startswith(targets) for used in in_use()):
                raise PermissionError(
                    errno.EACCES, "The file is being used by another process", str(paths[0])
                )
            return real(*paths) if dir_fd is None else real(*paths, dir_fd=dir_fd)

        return operation

    for name in ("rename", "replace", "unlink", "remove"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    return processes


def is_in_place(folder):
    return {path.suffix for path in folder.glob(f"{WORKSPACES}/*/*")} == {".json"}


@pytest.mark.parametrize("case", [store_case, policy_case, training_case, file_case, media_case])
def test_no_writer_is_in_its_own_way_on_windows(case, windows, scripted, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    write, read = case(tmp_path, scripted)
    write(out := tmp_path / "out", 0)
    old = read(out)
    write(out, 1)
    assert read(out) != old and is_in_place(out) and not (out / "checkpoint.safetensors").exists()


def test_finetuning_on_windows(windows, tmp_path, monkeypatch):
    monkeypatch.setattr("sportsim.training.rl.ppo.CHECKPOINT_SECONDS", 0)
    tiny = {"num_envs": 2, "drivers": {"all": "replay"}, "ppo": {"n_steps": 2, "batch_size": 4}, "steps": 12}
    for _ in range(2):
        sportsim.finetune(
            "basketball-attacker", "linear", tmp_path, replays="demo-basketball", overwrite=True, **tiny
        )
    assert sportsim.load_policy(tmp_path).heads and is_in_place(tmp_path)


def test_a_store_that_is_open_can_be_added_to_on_windows(windows, tmp_path):
    out, opened = tmp_path / "out", []
    for seed in range(3):
        sportsim.import_files(game_file(tmp_path, seed), out, add=True)
        opened.append(sportsim.load_replays(out))
    assert [len(list(replays)) for replays in opened] == [1, 2, 3] and not is_in_place(out)
    opened.clear()

    script = "import sys, sportsim; plays = sportsim.load_replays(sys.argv[1]); print(flush=True); input()"
    script += "; print(len(list(plays)))"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, out], **pipes) as reader:
        reader.stdout.readline()
        windows.append(reader.pid)
        sportsim.import_files(game_file(tmp_path, 3), out, add=True)
        assert len(list(sportsim.load_replays(out))) == 4
        windows.pop()
        assert reader.communicate("\n")[0] == "3\n"
    sportsim.import_files(game_file(tmp_path, 4), out, add=True)
    assert len(list(sportsim.load_replays(out))) == 5 and is_in_place(out)


def test_a_table_that_is_open_on_windows_is_named_and_a_rerun_replaces_it(windows, scripted, tmp_path):
    rows = sportsim.export(scripted[:1], file := tmp_path / "plays.csv")
    with file.open(), pytest.raises(SportsimError, match=r"plays.csv; close any program that has it open"):
        sportsim.export(scripted[:2], file, overwrite=True)
    assert len(file.read_text().splitlines()) == 1 + rows
    assert (
        sportsim.export(scripted[:2], file, overwrite=True) == len(file.read_text().splitlines()) - 1 > rows
    )


RACER = """
import sys, time, sportsim
out, *files = sys.argv[1:]
sportsim.import_files
print(flush=True), input()
for file in files:
    while True:
        try:
            sportsim.import_files(file, out, add=True)
            break
        except sportsim.SportsimError as error:
            assert "another import is writing" in str(error), error
            time.sleep(0.005)
"""


def test_racing_writers_lose_no_play_and_a_reader_always_finds_a_whole_store(tmp_path):
    out, files = tmp_path / "out", [game_file(tmp_path, seed) for seed in range(15)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    racers = [subprocess.Popen([sys.executable, "-c", RACER, out, *files[i::3]], **pipes) for i in range(3)]
    counts = []
    try:
        for racer in racers:
            racer.stdout.readline()
        for racer in racers:
            racer.stdin.write(b"\n")
            racer.stdin.close()
        while any(racer.poll() is None for racer in racers):
            if counts or (out / "store.json").exists():
                counts.append(len(list(sportsim.load_replays(out))))
            time.sleep(0.002)
    finally:
        for racer in racers:
            racer.kill()
            racer.stdout.close()
    assert [racer.wait() for racer in racers] == [0, 0, 0] and counts == sorted(counts)
    assert sorted(map(int, sportsim.load_replays(out).games)) == list(range(15)) and is_in_place(out)
