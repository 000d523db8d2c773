"""Writing results so that a failure or a kill loses nothing."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sportsim.errors import SportsimError


def check_free(path: Path, overwrite: bool, marker: str | None = None) -> None:
    """Refuse a `path` that holds something, unless asked to overwrite it.

    A folder is only ever replaced when it holds the file `marker`, which shows that we wrote it.
    """
    if not path.exists() or (marker and path.is_dir() and not any(path.iterdir())):
        return
    if path.is_dir() and not (marker and (path / marker).is_file()):
        raise SportsimError(f"{path} is a folder that holds other things; choose another path")
    if not overwrite:
        raise SportsimError(f"{path} already exists; choose another path, or overwrite it (--overwrite)")


@contextmanager
def replacing(path: Path, overwrite: bool, marker: str | None = None) -> Iterator[Path]:
    """Give a draft path to write, and move it to `path` when the block succeeds.

    The draft is a file of the same name or, with a `marker` (see `check_free`), an empty folder.
    """
    check_free(path, overwrite, marker)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    draft, old = scratch / path.name, scratch / f"{path.name}.old"
    try:
        if marker:
            draft.mkdir()
        yield draft
        check_free(path, overwrite, marker)
        if marker and path.exists():
            path.rename(old)
        draft.replace(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        shutil.rmtree(scratch)


def replace_file(path: Path, content: bytes) -> None:
    """Write a file that is ours to replace, whole or not at all."""
    with replacing(path, overwrite=True) as draft:
        draft.write_bytes(content)
