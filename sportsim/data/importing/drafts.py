"""Writing a store beside its place, and clearing up after writers that were killed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sportsim._util.files import replacing, salvage
from sportsim.data.store import BENCHMARK_FILES, MANIFEST
from sportsim.errors import SportsimError

_LOCK = "writing.lock"


@contextmanager
def drafting(path: Path, overwrite: bool) -> Iterator[Path]:
    """`replacing` for a store, which only one process may write at a time."""
    _sweep(path.resolve(), None)
    with replacing(path, overwrite, MANIFEST, BENCHMARK_FILES) as draft:
        (draft.parent / f"{_LOCK}.mark").touch()
        with FileLock(draft.parent / _LOCK):
            _sweep(path.resolve(), draft.parent)
            yield draft


def _sweep(path: Path, ours: Path | None) -> None:
    """Remove the drafts of `path` that nobody is writing, first salvaging a store that one was replacing."""
    for scratch in path.parent.iterdir() if path.parent.is_dir() else []:
        if scratch == ours or scratch.name.rpartition(".")[0] != f".{path.name}":
            continue
        if not (scratch / f"{_LOCK}.mark").exists():
            continue
        try:
            with FileLock(scratch / _LOCK, timeout=0):
                salvage(scratch / f"{path.name}.old", path, BENCHMARK_FILES)
        except FileNotFoundError:  # its writer has just finished
            continue
        except Timeout as error:
            raise SportsimError(f"another import is writing {path}; wait for it to finish") from error
        shutil.rmtree(scratch, ignore_errors=True)
