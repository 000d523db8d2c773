"""Recognising a file's format, and passing the file to that format's reader."""

import re
from pathlib import PurePath

from sportsim.data.readers.checks import check_plays
from sportsim.data.readers.contents import FileContents
from sportsim.data.readers.files.npy import read_npy, read_npz
from sportsim.data.readers.files.pickles import read_pickled_arrays
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.published.clips import array_format, read_scenes, read_stats, read_stats_soccer
from sportsim.data.readers.published.sportvu import read_sportvu
from sportsim.data.readers.published.sportvu_table import is_sportvu_table, read_sportvu_table
from sportsim.data.readers.tables.columns import find_roles, normalised
from sportsim.data.readers.tables.delimited import read_delimited
from sportsim.data.readers.tables.exported import is_exported, read_exported
from sportsim.data.readers.tables.table import InputTable
from sportsim.data.readers.tables.tracking import falling_frames, read_tracking_table
from sportsim.errors import SportsimError

# What is looked at in folders and archives.
SUFFIXES = ".json .jsonl .txt .csv .tsv .parquet .npy .npz .pkl .pickle .xml .dat".split()  # noqa: SIM905
_PARQUET, _NPY, _ZIP = b"PAR1", b"\x93NUMPY", b"PK\x03\x04"
_SCORING_ROW = re.compile(
    rb'(?:^|[\r\n])[ "]*-?\d[-+\de.,;|\t "]+(?:BALL|PLAYER)[",;|\t ]*[\r\n]', re.IGNORECASE
)


def recognise(name: PurePath, data: bytes) -> str:
    """One of the FORMATS, or "array" for a file whose shape will tell."""
    head, suffix = data[:4096].removeprefix(b"\xef\xbb\xbf").lstrip(), name.suffix.lower()
    if suffix == ".xlsx":
        raise SportsimError("is an Excel workbook; save it as CSV UTF-8")
    if data.startswith((_NPY, _ZIP)) or suffix in (".npy", ".npz"):
        return "array"
    if data.startswith(b"\x80") or suffix in (".pkl", ".pickle"):
        return "stats-soccer"
    if head.startswith(b"{") or suffix == ".json":
        return "sportvu"
    if head.startswith(b"<"):
        raise SportsimError("is XML or a web page, and of no known format")
    return "scoring" if is_scoring(data) else "table"


def is_scoring(data: bytes) -> bool:
    head = data[:4096].removeprefix(b"\xef\xbb\xbf")
    return bool(_SCORING_ROW.search(head)) and b"team" not in head.lower()


def read_plays(format: str, name: PurePath, data: bytes, options: ImportOptions) -> FileContents:
    """The plays in a file of any format but Scoring and the vendors'."""
    if format == "sportvu" and data[:4096].lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[")):
        return FileContents.cut([read_sportvu(data)])
    if format == "sportvu" and name.suffix.lower() == ".json":
        raise SportsimError("is not a SportVU log (it is not JSON in UTF-8)")
    if format in ("table", "sportvu"):
        parquet = data.startswith(_PARQUET) or name.suffix.lower() == ".parquet"
        return read_table(InputTable.from_parquet(data) if parquet else read_delimited(data), options)
    if format == "stats-soccer":
        return read_stats_soccer(read_pickled_arrays(data), options)
    if format == "vendor":
        raise SportsimError("does not start as any vendor's file does")
    array = read_npz(data) if data.startswith(_ZIP) else read_npy(data)
    format = array_format(array) if format == "array" else format
    return read_stats(array, options) if format == "stats" else read_scenes(array, format, options)


def read_table(table: InputTable, options: ImportOptions) -> FileContents:
    if is_exported(table):
        return FileContents(read_exported(table, options), read_as=("a table that sportsim exported",))
    roles = find_roles(table.names, options.columns)
    if "player" not in (options.columns or {}) and _numbers_rows(table, roles.get("player", "")):
        roles = find_roles([name for name in table.names if name != roles["player"]], options.columns)
    if is_sportvu_table(table, roles, options):
        contents = FileContents.cut(read_sportvu_table(table, roles, options))
        check_plays(contents.plays, "falling")  # it is ordered by its game clock
    else:
        contents = FileContents.cut(read_tracking_table(table, roles, options))
        check_plays(contents.plays, options.time_direction, falling_frames(table, roles))
    return contents


def _numbers_rows(table: InputTable, name: str) -> bool:
    """Whether a column called `id` has too many values to be the player's, which comes again in every frame."""
    return normalised(name) == "id" and table.distinct(name) > max(table.rows / 10, 100)
