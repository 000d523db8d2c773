"""The files inside an input, read into memory. Nothing is unpacked to disk, so nothing can land astray."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

from sportsim.data.readers.limits import MAX_BYTES, MAX_MEMBERS, check_limit
from sportsim.errors import SportsimError

ARCHIVE_SUFFIXES = (".7z", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
type Members = Iterator[tuple[PurePath, bytes]]
_COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def is_archive(path: PurePath) -> bool:
    return path.name.lower().endswith(ARCHIVE_SUFFIXES)


def plain_name(path: PurePath) -> PurePath:
    """`game.csv` for `game.csv.gz`."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def read_file(path: Path, most: int = -1) -> bytes:
    """The bytes of a file, decompressed if it is a .gz, .bz2 or .xz; or the first `most` of them."""
    _check_size(path)
    if path.suffix.lower() not in _COMPRESSED:
        with path.open("rb") as file:
            return file.read(most)
    with damage(), _COMPRESSED[path.suffix.lower()](path) as file:
        if most < 0:
            # These do not state their size, so it is measured before any of it is held.
            _check(1, file.seek(MAX_BYTES + 1))
            file.seek(0)
        return file.read(most)


def members(path: Path) -> Members:
    """The name and bytes of each file in an archive."""
    _check_size(path)
    with damage(), path.open("rb") as file:
        yield from {".7z": _seven_zip, ".zip": zip_members}.get(path.suffix.lower(), _tar)(file)


@contextmanager
def damage() -> Iterator[None]:
    try:
        yield
    except SportsimError, PermissionError, MemoryError:
        raise
    except Exception as error:  # each decompressor has errors of its own, and lets others through
        cause = (str(error) or type(error).__name__).splitlines()[0].rstrip(":")
        raise SportsimError(f"is not a readable archive ({cause[:200]})") from error


def _check_size(path: Path) -> None:
    check_limit(size := path.stat().st_size, MAX_BYTES, "bytes")
    if not path.is_file():
        raise SportsimError("is not an ordinary file")
    if not size:
        raise SportsimError("is empty")


def _check(count: int, size: int) -> None:
    check_limit(count, MAX_MEMBERS, "files")
    check_limit(size, MAX_BYTES, "bytes once unpacked")


def _seven_zip(file: Any) -> Members:
    import py7zr.io  # takes as long to import as a game takes to cut

    unpacked = py7zr.io.BytesIOFactory(MAX_BYTES)
    with py7zr.SevenZipFile(file) as archive:
        listed = archive.list()
        _check(len(listed), sum(member.uncompressed for member in listed))
        archive.extractall(factory=unpacked)
    for name in sorted(unpacked.products):
        member = unpacked.products.pop(name)
        member.seek(0)
        yield PurePosixPath(name), member.read()


def zip_members(file: IO[bytes]) -> Members:
    with zipfile.ZipFile(file) as archive:
        listed = [member for member in archive.infolist() if not member.is_dir()]
        _check(len(listed), sum(member.file_size for member in listed))
        for member in listed:
            with archive.open(member) as content:
                yield PurePosixPath(member.filename), content.read(member.file_size + 1)


class _TarHeader(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, *arguments: Any) -> Any:
        header = super().frombuf(*arguments)
        if not header.isfile():  # tarfile reads a long name whole, before there is a member to check
            check_limit(header.size, 1 << 20, "bytes in one header")
        return header


def _tar(file: IO[bytes]) -> Members:
    size = 0
    with tarfile.open(fileobj=file, tarinfo=_TarHeader) as archive:
        for count, member in enumerate(archive, 1):
            size += member.size
            _check(count, size)
            if member.isfile() and (content := archive.extractfile(member)):
                yield PurePosixPath(member.name), content.read()
