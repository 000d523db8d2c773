"""Reading compressed files and archives into memory. Nothing is unpacked to disk."""

import bz2
import copy
import gzip
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

from sportsim.data.readers.limits import MAX_BYTES, MAX_MEMBERS, check_limit
from sportsim.errors import SportsimError

type Members = Iterator[tuple[PurePath, bytes]]
type Wanted = Callable[[PurePath], bool]
# For each suffix, the bytes that such a file starts with, and how it is opened.
_COMPRESSED: dict[str, tuple[bytes, Callable[..., Any]]] = {
    ".gz": (b"\x1f\x8b", gzip.open),
    ".bz2": (b"BZh", bz2.open),
    ".xz": (b"\xfd7zXZ", lzma.open),
    ".zst": (b"\x28\xb5\x2f\xfd", zstd.open),
}
_ARCHIVES = (".7z", ".zip", ".tar", ".tgz", ".tzst", *(f".tar{suffix}" for suffix in _COMPRESSED))
_TAR_HEADER_BYTES = 1 << 20  # of one member
_ALL_HEADER_BYTES = 64 << 20  # of the list of a zip's members


def is_archive(path: PurePath) -> bool:
    return path.name.lower().endswith(_ARCHIVES)


def plain_name(path: PurePath) -> PurePath:
    """`game.csv` for `game.csv.gz`."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def read_file(path: Path, most: int = -1) -> bytes:
    """The bytes of a file, or the first `most` of them. A compressed file is decompressed."""
    _check_size(path)
    if path.suffix.lower() not in _COMPRESSED:
        with path.open("rb") as file:
            return file.read(most)
    with damage(), _COMPRESSED[path.suffix.lower()][1](path) as file:
        if most < 0:
            # These do not state their size, so it is measured before any of it is held.
            _check(1, file.seek(MAX_BYTES + 1))
            file.seek(0)
        return file.read(most)


def members(path: Path, wanted: Wanted) -> Members:
    """The name and bytes of each wanted file in an archive. The others count towards the limits too."""
    _check_size(path)
    with damage(), path.open("rb") as file:
        yield from {".7z": _seven_zip, ".zip": zip_members}.get(path.suffix.lower(), _tar)(file, wanted)


@contextmanager
def damage() -> Iterator[None]:
    """Turn whatever a decompressor raises into one line."""
    try:
        yield
    except SportsimError, PermissionError, MemoryError:
        raise
    except Exception as error:  # each decompressor has errors of its own, and lets others through
        cause = (str(error) or type(error).__name__).splitlines()[0].rstrip(":")
        raise SportsimError(f"is damaged, or is not a readable archive ({cause[:200]})") from error


def _check_size(path: Path) -> None:
    check_limit(size := path.stat().st_size, MAX_BYTES, "bytes")
    if not path.is_file():
        raise SportsimError("is not an ordinary file")
    if not size:
        raise SportsimError("is empty")


def _check(count: int, size: int) -> None:
    check_limit(count, MAX_MEMBERS, "files")
    check_limit(size, MAX_BYTES, "bytes once unpacked")


class _MeteredFile:
    """A file that limits how much a library may read while it parses headers.

    tarfile and zipfile hold a header whole before they give us a member whose size we could check.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.seek, self.tell, self.seekable = file, file.seek, file.tell, file.seekable
        self.limit: int | None = None
        self.used, self.last_read = 0, b""

    def read(self, size: int = -1) -> bytes:
        if self.limit is not None:
            self.used += max(size, 0)
            check_limit(self.used, self.limit, "bytes of headers")
        self.last_read = self.file.read(size)
        return self.last_read

    def headers[Result](self, limit: int, parse: Callable[[], Result]) -> Result:
        """Call `parse`, which may read `limit` bytes."""
        self.limit, self.used = limit, 0
        found, self.limit = parse(), None
        return found


def _seven_zip(file: Any, wanted: Wanted) -> Members:
    import py7zr.io  # takes as long to import as a game takes to cut

    unpacked = py7zr.io.BytesIOFactory(MAX_BYTES)
    with py7zr.SevenZipFile(file, max_extract_size=MAX_BYTES) as archive:
        listed = archive.list()
        _check(len(listed), sum(member.uncompressed for member in listed))
        archive.extractall(factory=unpacked)
    for name in sorted(unpacked.products):
        member = unpacked.products.pop(name)
        if wanted(PurePosixPath(name)):
            member.seek(0)
            yield PurePosixPath(name), member.read()


def zip_members(file: IO[bytes], wanted: Wanted) -> Members:
    metered: Any = _MeteredFile(file)
    with metered.headers(_ALL_HEADER_BYTES, lambda: zipfile.ZipFile(metered)) as archive:
        listed = [member for member in archive.infolist() if not member.is_dir()]
        _check(len(listed), sum(member.file_size for member in listed))
        for member in listed:
            if wanted(PurePosixPath(member.filename)):
                yield PurePosixPath(member.filename), _unzip(archive, member)


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A member may be far larger than it states, and zipfile bounds only what it inflates with deflate."""
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(member) as content:
            return content.read(member.file_size + 1)
    if member.compress_type != zipfile.ZIP_BZIP2:
        with archive.open(member) as content:
            return b"".join(iter(partial(content.read1, 4096), b""))  # type: ignore[attr-defined]
    # Even 4 kB of bzip2 can hold gigabytes, so the member is opened as if it were not compressed.
    raw = copy.copy(member)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
    del raw.CRC  # bzip2 has a checksum of its own
    with archive.open(raw) as packed, bz2.open(packed) as content:
        if len(data := content.read(member.file_size + 1)) != member.file_size:
            raise zipfile.BadZipFile(f"{member.filename} is not of the size that it states")
        return data


def _tar(file: IO[bytes], wanted: Wanted) -> Members:
    start = file.read(8)
    file.seek(0)
    stream = next((opener(file) for sign, opener in _COMPRESSED.values() if start.startswith(sign)), file)
    metered: Any = _MeteredFile(stream)
    count = size = 0
    with metered.headers(_TAR_HEADER_BYTES, lambda: tarfile.TarFile(fileobj=metered, stream=True)) as archive:
        while member := metered.headers(_TAR_HEADER_BYTES, archive.next):
            count, size = count + 1, size + abs(member.size)
            _check(count, max(size, stream.tell()))
            check_limit(len(archive.pax_headers), 1000, "global headers")  # every member gets a copy
            if member.isfile() and wanted(PurePosixPath(member.name)):
                yield PurePosixPath(member.name), archive.extractfile(member).read()
    # tarfile stops without a word at a header that is broken or cut off.
    if metered.last_read != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError(f"it breaks off after {count} of its files")
    if stream is not file:  # the checksum of a compressed stream is at its end
        _check(count, stream.seek(MAX_BYTES + 1))
