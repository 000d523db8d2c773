"""The record of which files we wrote in a folder, and reading a result while a writer replaces it.

An output's workspace holds numbered generations. A writer drafts its files in `N/`, and commits them all
at once by creating the record `N.json`. Only then does it move them to their places, one by one. Readers
take a file from `N/` while it is still there, so they find the new result whole even if the writer was
killed, or if Windows would not let it replace a file that is open.
"""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import msgspec

from sportsim._util.files import WORKSPACES, flush
from sportsim._util.versions import Versioned, read_versioned
from sportsim.errors import SportsimError

FORMAT, VERSION = "sportsim-files", 1
_HASH_ONCE_BYTES = 1 << 20


class Record(Versioned):
    """Each file's SHA-256, by its path within the folder."""

    files: dict[str, str]
    replaced: dict[str, str]  # our earlier files, which these take the place of

    def __post_init__(self) -> None:
        if any(Path(name).anchor or ".." in Path(name).parts for name in self.files | self.replaced):
            raise ValueError("it names a file outside its folder")


def latest_generation(workspace: Path) -> int:
    """The number of the last commit, or 0."""
    return max((int(file.stem) for file in workspace.glob("*.json") if file.stem.isdecimal()), default=0)


def read_record(workspace: Path, generation: int) -> Record:
    if not generation:
        return Record(FORMAT, VERSION, {}, {})
    return read_versioned(workspace / f"{generation}.json", Record, FORMAT, VERSION, "a record of files")


def sha256_of(file: Path) -> str | None:
    """None for anything but a plain file: we write no links."""
    if file.is_symlink() or not file.is_file():
        return None
    found = file.stat()
    if found.st_size < _HASH_ONCE_BYTES:
        return _sha256(file)
    return _remembered_sha256(file, found.st_ino, found.st_mtime_ns, found.st_ctime_ns)


def _sha256(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


@lru_cache(64)
def _remembered_sha256(file: Path, *stamps: int) -> str:
    return _sha256(file)


def unplaced(folder: Path, output: str) -> dict[str, Path]:
    """Where to read those of an output's files that are committed but not yet in place. Usually there are none.

    An earlier file that is still to be deleted is given a path that does not exist.
    """
    workspace = folder / WORKSPACES / output
    generation = latest_generation(workspace)
    if not (draft := workspace / str(generation)).is_dir():
        return {}
    record = read_record(workspace, generation)
    names = record.files | record.replaced
    return {name: draft / name for name in names if name not in record.files or (draft / name).exists()}


def locate(folder: Path, output: str, name: str) -> Path:
    """Where one file of an output is now."""
    return read_whole(folder, output, lambda located: located(name))


def read_whole[T](folder: Path, output: str, read: Callable[[Callable[[str], Path]], T]) -> T:
    """Call `read` with a function that locates the output's files, and again if a writer moved any meanwhile."""
    workspace = folder / WORKSPACES / output
    while True:
        generation, moved = latest_generation(workspace), None
        try:
            moved = unplaced(folder, output)
            result = read(lambda name, moved=moved: moved.get(name, folder / name))  # type: ignore[misc]
        except SportsimError, OSError:
            if _is_unchanged(workspace, generation, moved):
                raise
        else:
            if _is_unchanged(workspace, generation, moved):
                return result


def _is_unchanged(workspace: Path, generation: int, moved: dict[str, Path] | None) -> bool:
    try:
        same = moved is None or unplaced(workspace.parents[1], workspace.name) == moved
    except SportsimError, OSError:  # the record has just been succeeded by another
        same = False
    return same and latest_generation(workspace) == generation


def write_record(workspace: Path, generation: int, files: dict[str, str], replaced: dict[str, str]) -> None:
    draft = workspace / f"{generation}.draft"
    draft.write_bytes(msgspec.json.encode(Record(FORMAT, VERSION, files, replaced), order="deterministic"))
    flush(draft)
    draft.replace(workspace / f"{generation}.json")
