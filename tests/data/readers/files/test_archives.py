"""Archives that are damaged, and small ones that unpack to more than a machine can hold."""

import bz2
import gzip
import io
import lzma
import struct
import subprocess
import sys
import tarfile
import zipfile
from compression import zstd

import numpy as np
import pytest
from fake_logs import moments, play, sportvu

from sportsim import import_files, load_replays

COMPRESS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
LOGS = [sportvu(moments(play(seed)[:75].round(2)), game=str(seed)).encode() for seed in range(2)]
MEGABYTE, GIGABYTE = 1 << 20, 1 << 30


def header(name, size=0, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


def entry(name, content, kind=tarfile.REGTYPE):
    return header(name, len(content), kind) + content + bytes(-len(content) % 512)


FIRST = entry("0.json", LOGS[0])
TAR = FIRST + entry("1.json", LOGS[1]) + bytes(1024)


@pytest.mark.parametrize("suffix", COMPRESS)
def test_each_compression_is_read_singly_and_around_a_tar(tmp_path, suffix):
    (single := tmp_path / f"game.json.{suffix}").write_bytes(COMPRESS[suffix](LOGS[0]))
    (archive := tmp_path / f"games.tar.{suffix}").write_bytes(COMPRESS[suffix](TAR))
    assert [import_files(file, tmp_path / f"{file.name}.out").plays for file in (single, archive)] == [1, 2]
    np.testing.assert_allclose(load_replays(f"{single}.out")[0].positions, play()[:75], atol=0.01)


@pytest.mark.parametrize("method", ["STORED", "DEFLATED", "BZIP2", "LZMA", "ZSTANDARD"])
def test_each_method_of_zip_is_read(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "games.zip", "w", getattr(zipfile, f"ZIP_{method}")) as archive:
        for number, log in enumerate(LOGS):
            archive.writestr(f"{number}.json", log)
    assert import_files(tmp_path / "games.zip", tmp_path / "out").plays == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in-a-header.tar", TAR[: len(FIRST) + 100]),
        ("between-files.tar", FIRST),
        ("in-a-file.tar", TAR[: len(FIRST) + 2000]),
        ("broken-header.tar", FIRST + b"?" * 200 + TAR[len(FIRST) + 200 :]),
        ("checksum.tar.gz", gzip.compress(FIRST + bytes(20_000))[:-8] + bytes(8)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_tar_is_named_and_its_whole_files_are_kept(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    summary = import_files(tmp_path / name, tmp_path / "out")
    assert summary.plays == 1 and [f"{name}: is damaged" in line for line in summary.failed] == [True]


def repeated(block, times):
    """Zstandard frames may be joined, so a block is compressed only once."""
    return zstd.compress(block) * times


def understated_zip(method, packed):
    """A zip whose one member says that it has 1,000 bytes."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("game.json", packed)
    data = bytearray(file.getvalue())
    for method_at in (8, data.rindex(b"PK\x01\x02") + 10):
        struct.pack_into("<H", data, method_at, method)
        struct.pack_into("<I", data, method_at + 14, 1000)
    return bytes(data)


def overstated_zip():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("game.json", "{}")
        archive.filelist[0].file_size = 3 * GIGABYTE
    return file.getvalue()


def crowded_zip():
    """Its list names one empty file two million times."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a", "")
    data = file.getvalue()
    start, end = data.index(b"PK\x01\x02"), data.index(b"PK\x05\x06")
    listing = data[start:end] * 2_000_000
    return data[:start] + listing + data[end : end + 12] + struct.pack("<I", len(listing)) + data[end + 16 :]


def overstated_7z():
    import py7zr

    with py7zr.SevenZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(b"{}" * 100, "game.json")
        archive.header.main_streams.substreamsinfo.unpacksizes = [3 * GIGABYTE]
        archive.header.main_streams.unpackinfo.folders[0].get_compressor()._unpacksizes[:] = [
            3 * GIGABYTE
        ] * 2
    return file.getvalue()


def bombs():
    letters = repeated(b"a" * (16 * MEGABYTE), 192)
    keys = b"".join(b"12 k%05d=v\n" % number for number in range(80_000))
    for name, kind in {"long-name": tarfile.GNUTYPE_LONGNAME, "pax": tarfile.XHDTYPE}.items():
        start = zstd.compress(header("x", 3 * GIGABYTE, kind))
        yield f"{name}.tar.zst", start + letters, "bytes of headers"
        yield f"late-{name}.tar.zst", zstd.compress(entry("a", b"")) + start + letters, "bytes of headers"
    yield (
        "chain.tar.zst",
        repeated(entry("x", b"a" * 900_000, tarfile.GNUTYPE_LONGNAME), 4000),
        "bytes of headers",
    )
    yield (
        "global.tar.zst",
        zstd.compress(entry("x", keys, tarfile.XGLTYPE) + header("a") * 9000),
        "global headers",
    )
    yield "member.tar.zst", zstd.compress(header("game.json", 3 * GIGABYTE)) + letters, "bytes once unpacked"
    yield "single.csv.zst", letters, "bytes once unpacked"
    yield "stated.zip", overstated_zip(), "bytes once unpacked"
    yield "stated.npz", overstated_zip(), "bytes once unpacked"
    yield "stated.7z", overstated_7z(), "bytes once unpacked"
    yield "crowded.zip", crowded_zip(), "bytes of headers"
    yield (
        "bzip2.zip",
        understated_zip(zipfile.ZIP_BZIP2, bz2.compress(bytes(8 * MEGABYTE)) * 400),
        "is damaged",
    )
    yield "zstd.zip", understated_zip(zipfile.ZIP_ZSTANDARD, letters), "is damaged"


# Once its libraries are loaded, the process may take only 400 MB more.
CAPPED = """
import os, resource, sys
from pathlib import Path
import py7zr
from sportsim import SportsimError, fetch, import_files
from sportsim.data.fetch.public import load_public_set
from sportsim.data.readers.files import archives

archives.MAX_MEMBERS = 10_000
used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (400 << 20),) * 2)

def attempt(call, *arguments):
    try:
        print(call(*arguments))
    except SportsimError as error:
        print(error)

public = load_public_set("nba-scoring")
download = Path("downloads", f"SocialVAE-{public.commit[:8]}", public.urls("")[0].rpartition("/")[2])
download.parent.mkdir(parents=True)
for name in sys.argv[1:]:
    attempt(import_files, name, "out")
    if ".tar" in name:  # `fetch` finds it already downloaded
        download.write_bytes(Path(name).read_bytes())
        attempt(fetch, "nba-scoring")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_each_limit_holds_under_a_cap_on_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("SPORTSIM_CACHE", str(tmp_path))
    monkeypatch.setenv("SPORTSIM_MIRROR", "file:///nowhere")
    causes = {}
    for name, content, causes[name] in [
        *bombs(),
        ("many.tar.zst", repeated(header("a") * 1000, 600), "files"),
    ]:
        (tmp_path / name).write_bytes(content)
    lines = subprocess.check_output(
        [sys.executable, "-c", CAPPED, *causes], cwd=tmp_path, text=True, timeout=120
    )
    expected = [(name, cause) for name, cause in causes.items() for _ in range(1 + (".tar" in name))]
    for (name, cause), line in zip(expected, lines.splitlines(), strict=True):
        assert cause in line and ("limit" in line or cause == "is damaged"), (name, line)
