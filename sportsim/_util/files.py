"""Paths, and the hidden workspace in which a file or a folder of results is drafted."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path, PurePath

import filelock

from sportsim.errors import SportsimError

WORKSPACES = ".sportsim-files"  # inside the folder that is written to, with a subfolder for each output
_TRIES = 10  # to make a workspace, which a writer that is just finishing may remove again


def expanded(path: str | PurePath) -> Path:
    """With `~` for the home folder. Unlike `Path.expanduser`, it lets a name such as `~draft.csv` be."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def locked(workspace: Path, busy: str) -> Iterator[None]:
    """Make `workspace` and keep other writers out of it, or raise `busy`. Folders left empty are removed."""
    missing = takewhile(lambda folder: not os.path.lexists(folder), workspace.parents[1:])
    made = [workspace, workspace.parent, *missing]
    lock = filelock.FileLock(workspace / "lock", blocking=False)
    try:
        _acquire(lock, workspace, busy)
        try:
            yield
        finally:
            _release(lock)
    finally:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


def _acquire(lock: filelock.BaseFileLock, workspace: Path, busy: str) -> None:
    for tries_left in reversed(range(_TRIES)):
        try:
            workspace.mkdir(parents=True, exist_ok=True)
            lock.acquire()
            return
        except filelock.Timeout as error:
            raise SportsimError(busy) from error
        except OSError as error:
            if not tries_left:
                raise SportsimError(f"cannot write in {workspace.parents[1]}: {error.strerror}") from error


def _release(lock: filelock.BaseFileLock) -> None:
    """POSIX can safely delete a lock's file only while holding it, and Windows only when nobody has it open."""
    try:
        Path(lock.lock_file).unlink()
    except OSError:
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()
    else:
        lock.release()


def flush(file: Path) -> None:
    with file.open("r+b") as opened:
        os.fsync(opened.fileno())


def move_over(draft: Path, path: Path) -> None:
    """Put `draft` at `path` in one step, with the mode that the user gave the file there."""
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft that replaces `path` when the block succeeds, whoever wrote the file there.

    This is for files whose owner the caller knows, such as the cache's. Results go through `outputs`.
    """
    path = path.resolve()
    with _lone_draft(path) as draft:
        yield draft
        flush(draft)
        move_over(draft, path)


def delete_file(path: Path) -> None:
    """Delete a file that `replacing` wrote, and any draft of it that a kill left."""
    with _lone_draft(path):
        path.unlink(missing_ok=True)


@contextmanager
def _lone_draft(path: Path) -> Iterator[Path]:
    workspace = path.parent / WORKSPACES / path.name
    with locked(workspace, f"another process is writing {path}; wait for it to finish"):
        try:
            yield workspace / "draft"
        finally:
            (workspace / "draft").unlink(missing_ok=True)


def replace_file(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
