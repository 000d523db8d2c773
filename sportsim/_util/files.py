"""Writing results so that a failure or a kill loses nothing."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from sportsim.errors import SportsimError


def expanded(path: str | PurePath) -> Path:
    """With `~` for the home folder. Unlike `Path.expanduser`, it lets a name such as `~draft.csv` be."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_free(path: Path, overwrite: bool, marker: str | None = None) -> None:
    """Refuse a `path` that holds something, unless asked to overwrite it.

    A folder is only ever replaced when it holds the file `marker`, which shows that we wrote it.
    """
    path = expanded(path)
    if not path.exists() or (marker and path.is_dir() and not any(path.iterdir())):
        return
    if path.is_dir() and not (marker and (path / marker).is_file()):
        raise SportsimError(f"{path} is a folder that holds other things; choose another path")
    if not overwrite:
        raise SportsimError(f"{path} already exists; choose another path, or overwrite it (--overwrite)")


@contextmanager
def replacing(path: Path, overwrite: bool, marker: str | None = None, stale: str = "") -> Iterator[Path]:
    """Give a draft path to write, and move it to `path` when the block succeeds.

    The draft is a file of the same name or, with a `marker` (see `check_free`), an empty folder. What the
    old folder holds and the draft does not replace is kept, but for files of ours: those whose path within it
    matches the regular expression `stale`.
    """
    check_free(path, overwrite, marker)
    path = expanded(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    draft, old = scratch / path.name, scratch / f"{path.name}.old"
    try:
        if marker:
            draft.mkdir()
        yield draft
        check_free(path, overwrite, marker)
        if marker and path.exists():
            _others(path, draft, stale)  # to refuse a clash while nothing has moved
            path.rename(old)
        draft.replace(path)
    finally:
        salvage(old, path, stale)
        shutil.rmtree(scratch)


def salvage(old: Path, path: Path, stale: str) -> None:
    """Put a folder that was set aside back or, if a new one has its place, move what must be kept into that."""
    if old.exists() and not path.exists():
        old.rename(path)
    for name in _others(old, path, stale) if old.exists() else []:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (old / name).rename(path / name)


def _others(old: Path, new: Path, stale: str, within: Path = Path()) -> list[Path]:
    """The files and whole folders of `old` that `new` must take over, as paths within them."""

    def is_stale(entry: Path) -> bool:
        return bool(re.fullmatch(stale, entry.relative_to(old).as_posix()))

    found = []
    for entry in (old / within).iterdir():
        name, is_folder = entry.relative_to(old), entry.is_dir() and not entry.is_symlink()
        if (new / name).exists() and is_folder != (new / name).is_dir():
            raise SportsimError(f"{entry} would be lost; move it, or choose another path")
        if is_folder and ((new / name).exists() or any(map(is_stale, entry.rglob("*")))):
            found += _others(old, new, stale, name)
        elif not (new / name).exists() and not is_stale(entry):
            found.append(name)
    return found


def replace_file(path: Path, content: bytes) -> None:
    """Write a file that is ours to replace, whole or not at all."""
    with replacing(path, overwrite=True) as draft:
        draft.write_bytes(content)
