"""The files inside an input, read into memory. Nothing is unpacked to disk, so nothing can land astray."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath, PurePosixPath

import py7zr
import py7zr.io

from sportsim.errors import SportsimError
from sportsim.tracking.readers.limits import MAX_BYTES, MAX_MEMBERS, check_limit

ARCHIVE_SUFFIXES = (".7z", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
Members = Iterator[tuple[PurePath, bytes]]
_DAMAGE = (
    py7zr.exceptions.ArchiveError,
    py7zr.exceptions.PasswordRequired,
    tarfile.TarError,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
    EOFError,
)


def is_archive(path: PurePath) -> bool:
    return path.name.lower().endswith(ARCHIVE_SUFFIXES)


def members(path: Path) -> Members:
    """The name and bytes of each file in an archive, or of a plain file itself."""
    check_limit(path.stat().st_size, MAX_BYTES, "bytes")
    if not is_archive(path):
        yield path.absolute(), path.read_bytes()
        return
    unpack = {".7z": _seven_zip, ".zip": _zip}.get(path.suffix.lower(), _tar)
    try:
        yield from unpack(path)
    except _DAMAGE as error:
        raise SportsimError(
            f"is not a readable archive ({str(error).splitlines()[0].rstrip(':')})"
        ) from error


def _check(count: int, size: int) -> None:
    check_limit(count, MAX_MEMBERS, "files")
    check_limit(size, MAX_BYTES, "bytes once unpacked")


def _seven_zip(path: Path) -> Members:
    unpacked = py7zr.io.BytesIOFactory(MAX_BYTES)
    with py7zr.SevenZipFile(path) as archive:
        listed = archive.list()
        _check(len(listed), sum(member.uncompressed for member in listed))
        archive.extractall(factory=unpacked)
    for name in sorted(unpacked.products):
        member = unpacked.products.pop(name)
        member.seek(0)
        yield PurePosixPath(name), member.read()


def _zip(path: Path) -> Members:
    with zipfile.ZipFile(path) as archive:
        listed = [member for member in archive.infolist() if not member.is_dir()]
        _check(len(listed), sum(member.file_size for member in listed))
        for member in listed:
            yield PurePosixPath(member.filename), archive.read(member)


def _tar(path: Path) -> Members:
    size = 0
    with tarfile.open(path) as archive:
        for count, member in enumerate(archive, 1):
            size += member.size
            _check(count, size)
            if member.isfile() and (file := archive.extractfile(member)):
                yield PurePosixPath(member.name), file.read()
