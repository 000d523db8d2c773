"""The replay store's files. docs/data.md describes the format."""

import io
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from sportsim._util.files import WORKSPACES
from sportsim._util.outputs import OutputKind
from sportsim._util.records import read_whole, unplaced
from sportsim._util.versions import Versioned, read_versioned
from sportsim.data.play import FRAME_FIELDS, Id, Play
from sportsim.data.signatures import Tracks
from sportsim.data.splits import SPLITS, UNUSED, assign_splits
from sportsim.errors import SportsimError
from sportsim.sports import Sport, check_definition, get_sport

FORMAT, VERSION = "sportsim-replays", 2
MANIFEST = "store.json"
INDEX = "plays.arrow"
CHECKSUMS = "checksums.npy"
BENCHMARKS = "benchmarks"
_FILES = (MANIFEST, INDEX, *(f"{name}.npy" for name in FRAME_FIELDS))
_CHECKED_BY = ("start", "length", "hz", "fingerprint")
SLOWEST_HZ, FASTEST_HZ = 1e-3, 1e5  # frames a second; a rate outside these is damage

_TEXT, _TEXTS = pa.string(), pa.list_(pa.string())
_LABELS = {
    "game_id": _TEXT,
    "date": _TEXT,
    "period": pa.int16(),
    "offense_team": _TEXT,
    "defense_team": _TEXT,
    "offense_name": _TEXT,
    "defense_name": _TEXT,
    "player_ids": _TEXTS,
    "player_names": _TEXTS,
    "jerseys": _TEXTS,
    "source": _TEXT,
    "given_split": _TEXT,
}
SCHEMA = pa.schema(
    {
        "start": pa.int64(),
        "length": pa.int64(),
        "hz": pa.float64(),
        "fingerprint": pa.int64(),
        "clock_start": pa.float32(),
        "clock_end": pa.float32(),
        "split": _TEXT,
        **_LABELS,
    }
)


class _Manifest(Versioned):
    sport: str
    split_by: str
    sport_definition: dict[str, Any] | None = None  # None in 0.1.0's stores
    checksums: bool = False  # whether it has that file, which 0.1.0's stores lack


@dataclass(frozen=True, eq=False)
class Store:
    """Every play's frames end to end, and an index with a row for each play."""

    sport: Sport
    index: pa.Table
    frames: dict[str, np.ndarray]
    split_by: str  # "game", "possession", "user" or "publisher"
    path: Path | None = None
    checksums: np.ndarray | None = None  # (P,) of what a play's fingerprint does not cover
    _checked: np.ndarray = field(init=False, repr=False)  # (P,) which plays are known to be undamaged

    def __post_init__(self) -> None:
        object.__setattr__(self, "_checked", np.full(len(self.index), self.path is None))

    @cached_property
    def labels(self) -> pa.Table:
        """The index, checked so that its text is safe to read. That takes too long to do on opening."""
        try:
            self.index.validate(full=True)
            if not set(self.index["split"].unique().to_pylist()) <= {*SPLITS, UNUSED}:
                raise ValueError("a play has an unknown split")
        except ValueError as error:
            raise SportsimError(f"{self.path} is damaged: {INDEX}: {error}") from error
        return self.index

    def check(self, rows: np.ndarray) -> None:
        """Refuse these plays if they are not as they were stored. Each is checked once, when it is first read."""
        if self._checked[rows].all():
            return
        rows = np.unique(rows[~self._checked[rows]])
        columns = (self.index[name].to_numpy()[rows].tolist() for name in _CHECKED_BY)
        for row in zip(rows.tolist(), *columns, strict=True):
            self._check_play(*row)

    def _check_play(self, number: int, start: int, length: int, hz: float, fingerprint: int) -> None:
        positions, *others = (self.frames[name][start : start + length] for name in FRAME_FIELDS)
        if Play(self.sport, hz, positions).fingerprint != fingerprint:
            raise self._damaged(f"play {number}'s frames in positions.npy")
        if self.checksums is not None and _checksum(hz, others) != self.checksums[number]:
            raise self._damaged(f"play {number}'s rate, clocks or ball heights")
        self._checked[number] = True

    def _damaged(self, what: str) -> SportsimError:
        return SportsimError(
            f"{self.path} is damaged: {what} are not those stored; import it again into a new folder"
        )

    def __reduce_ex__(self, protocol: Any) -> Any:
        # A store on disk is pickled as its path, so that pickling an env does not copy a season.
        return (open_store, (self.path, self.sport)) if self.path else super().__reduce_ex__(protocol)

    def __deepcopy__(self, memo: dict) -> Store:
        return self

    def play(self, number: int) -> Play:
        (row,) = self.labels.slice(number, 1).to_pylist()
        if not self._checked[number]:
            self._check_play(number, *(row[name] for name in _CHECKED_BY))
        span = slice(row["start"], row["start"] + row["length"])
        known: dict[str, Any] = {
            name: v[span] for name, v in self.frames.items() if not np.isnan(v[span]).all()
        }
        labels = {name: row[name] for name in _LABELS if row[name] is not None}
        for name, value in labels.items():
            convert = _parse_id if name.endswith(("_team", "_ids")) else lambda text: text
            labels[name] = tuple(map(convert, value)) if isinstance(value, list) else convert(value)
        return Play(self.sport, row["hz"], **known, **labels)


def _parse_id(text: str) -> Id:
    digits = text.removeprefix("-")
    return int(text) if digits.isdecimal() and str(int(text)) == text else text


def _index_row(play: Play, start: int, split: str | None) -> dict[str, Any]:
    row = {name: getattr(play, name) for name in _LABELS}
    for name in ("offense_team", "defense_team"):
        row[name] = None if row[name] is None else str(row[name])
    row["player_ids"] = play.player_ids and [str(i) for i in play.player_ids]
    if play.clock is not None:
        row |= {"clock_start": float(play.clock[0]), "clock_end": float(play.clock[-1])}
    return row | {
        "start": start,
        "length": len(play),
        "hz": play.hz,
        "fingerprint": Play(play.sport, play.hz, _column(play, "positions")).fingerprint,
        "split": split,
    }


def _column(play: Play, name: str) -> np.ndarray:
    values = getattr(play, name)
    return np.full(len(play), np.nan, "<f4") if values is None else np.ascontiguousarray(values, "<f4")


def _checksum(hz: float, columns: Iterable[np.ndarray]) -> int:
    return zlib.crc32(b"".join([np.array(hz, "<f8").tobytes(), *(column.tobytes() for column in columns)]))


def _with_splits(index: pa.Table, sport: Sport, positions: np.ndarray) -> tuple[pa.Table, str]:
    games, given = (index[name].to_pylist() for name in ("game_id", "given_split"))
    tracks = Tracks.indexed(sport, positions, index)
    splits, split_by = assign_splits(games, index["fingerprint"].to_numpy(), given, tracks)
    return index.set_column(SCHEMA.get_field_index("split"), "split", pa.array(splits, _TEXT)), split_by


def store_in_memory(plays: Sequence[Play]) -> Store:
    starts = np.cumsum([0, *map(len, plays)]).tolist()
    rows = [_index_row(play, start, None) for play, start in zip(plays, starts, strict=False)]
    frames = {name: np.concatenate([_column(play, name) for play in plays]) for name in FRAME_FIELDS}
    index, split_by = _with_splits(pa.Table.from_pylist(rows, SCHEMA), plays[0].sport, frames["positions"])
    for column in frames.values():
        column.flags.writeable = False
    return Store(plays[0].sport, index, frames, split_by)


class StoreWriter:
    """Streams plays into a new folder. Only the index is held in memory."""

    def __init__(self, folder: Path, sport: Sport) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.sport = folder, sport
        self._frames = 0
        self._batches: list[pa.RecordBatch] = []
        self._checksums: list[int] = []
        for name in FRAME_FIELDS:
            (folder / f"{name}.npy").write_bytes(self._header(name))

    @classmethod
    def from_copy(cls, folder: Path, store: Store) -> StoreWriter:
        """A writer that already holds the plays of a store on disk. Damage to them is still detected in the copy."""
        writer = cls(folder, store.sport)
        for name, column in store.frames.items():
            with (folder / f"{name}.npy").open("ab") as file:
                file.write(column.data)
        writer._frames, writer._batches = len(store.frames["positions"]), store.labels.to_batches()
        if store.checksums is not None:
            writer._checksums = store.checksums.tolist()
            return writer
        for start, length, hz in zip(
            *(store.index[n].to_pylist() for n in ("start", "length", "hz")), strict=True
        ):
            others = (store.frames[name][start : start + length] for name in FRAME_FIELDS[1:])
            writer._checksums.append(_checksum(hz, others))
        return writer

    def add(self, plays: Sequence[Play], splits: Sequence[str] | None = None) -> None:
        rows = []
        for i, play in enumerate(plays):
            rows.append(_index_row(play, self._frames, splits[i] if splits else None))
            self._frames += len(play)
            self._checksums.append(_checksum(play.hz, (_column(play, name) for name in FRAME_FIELDS[1:])))
        self._batches.append(pa.RecordBatch.from_pylist(rows, SCHEMA))
        for name in FRAME_FIELDS:
            with (self.folder / f"{name}.npy").open("ab") as file:
                file.writelines(_column(play, name).data for play in plays)

    def give_splits(self, splits: Mapping[int, str]) -> None:
        """Set the given split of the plays that have these fingerprints, and had none."""
        for number, batch in enumerate(self._batches if splits else []):
            rows = zip(batch["fingerprint"].to_pylist(), batch["given_split"].to_pylist(), strict=True)
            given = pa.array([split or splits.get(fingerprint) for fingerprint, split in rows], _TEXT)
            self._batches[number] = batch.set_column(SCHEMA.names.index("given_split"), "given_split", given)

    def finish(self, split_by: str | None = None) -> list[str]:
        """Complete the store and give its splits. Pass `split_by` if `add` was given them; else they are assigned."""
        index = pa.Table.from_batches(self._batches, SCHEMA).combine_chunks()
        for name in FRAME_FIELDS:
            with (self.folder / f"{name}.npy").open("r+b") as file:
                file.write(self._header(name))
        if split_by is None:
            positions = np.asarray(np.load(self.folder / "positions.npy", mmap_mode="r"))
            index, split_by = _with_splits(index, self.sport, positions)
        np.save(self.folder / CHECKSUMS, np.array(self._checksums, "<u4"))
        with (self.folder / INDEX).open("wb") as sink, pa.ipc.new_file(sink, SCHEMA) as writer:
            writer.write_table(index)
        manifest = _Manifest(FORMAT, VERSION, self.sport.name, split_by, self.sport.definition(), True)
        (self.folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        return index["split"].to_pylist()

    def _header(self, name: str) -> bytes:
        # NumPy pads a header so that its length stays the same as the first axis grows.
        shape = (self._frames, *_frame_shape(self.sport, name))
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
        return header.getvalue()


def _frame_shape(sport: Sport, name: str) -> tuple[int, ...]:
    return (len(sport.agents), 2) if name == "positions" else ()


def open_store(path: Path, sport: Sport | None = None) -> Store:
    """Map a store's files into memory, reading no frames. Its sport must be registered, or given as `sport`."""
    # A benchmark's files are written with those of the store that holds it.
    is_part = path.parent.name == BENCHMARKS and not (path / WORKSPACES).exists()
    root, prefix = (path.parent.parent, f"{BENCHMARKS}/{path.name}/") if is_part else (path, "")
    return read_whole(
        root, STORE.name, lambda located: _open(path, lambda name: located(prefix + name), sport)
    )


def _open(path: Path, located: Callable[[str], Path], sport: Sport | None) -> Store:
    manifest = read_versioned(
        located(MANIFEST), _Manifest, FORMAT, VERSION, "a store made by `sportsim import`"
    )
    sport = sport or get_sport(manifest.sport)
    check_definition(sport, manifest.sport_definition or {}, path)
    try:
        with pa.memory_map(str(located(INDEX))) as source:
            index = pa.ipc.open_file(source).read_all()
        if manifest.version == 1:  # which kept no splits that users gave
            index = index.append_column("given_split", pa.nulls(len(index), _TEXT))
        frames = {name: np.asarray(np.load(located(f"{name}.npy"), mmap_mode="r")) for name in FRAME_FIELDS}
        total = _checked_total(index)
        for name, column in frames.items():
            if column.shape != (total, *_frame_shape(sport, name)) or column.dtype != np.float32:
                raise ValueError(f"{name}.npy does not match {INDEX}")
        checksums = np.load(located(CHECKSUMS), mmap_mode="r") if manifest.checksums else None
        if checksums is not None and checksums.shape != (len(index),):
            raise ValueError(f"{CHECKSUMS} does not match {INDEX}")
    except (OSError, ValueError, EOFError, IndexError, pa.ArrowException) as error:
        raise SportsimError(f"{path} is damaged: {error}") from error
    return Store(sport, index, frames, manifest.split_by, path.resolve(), checksums)


def _checked_total(index: pa.Table) -> int:
    """The number of frames that an index lists. Raises ValueError if its numbers cannot be right."""
    if index.schema != SCHEMA:
        raise ValueError(f"{INDEX} has other columns")
    index.validate()
    if any(index[name].null_count for name in ("start", "length", "hz", "fingerprint", "split")):
        raise ValueError(f"{INDEX} lacks a play's start, length, hz, fingerprint or split")
    start, length, hz = (index[name].to_numpy() for name in ("start", "length", "hz"))
    if not (hz.min() >= SLOWEST_HZ and hz.max() <= FASTEST_HZ):
        raise ValueError(f"{INDEX} gives a play an impossible hz")
    if start[0] or length.min() < 1 or (start[1:] - start[:-1] != length[:-1]).any():
        raise ValueError(f"the plays in {INDEX} do not lie end to end")
    return int(start[-1] + length[-1])


def benchmark_folders(path: Path) -> list[Path]:
    """The folders of the benchmarks that the store at `path` holds."""
    manifests = {file.relative_to(path).as_posix(): file for file in path.glob(f"{BENCHMARKS}/*/{MANIFEST}")}
    manifests |= unplaced(path, STORE.name)
    pattern = f"{BENCHMARKS}/*/{MANIFEST}"
    return sorted(
        (path / name).parent
        for name, file in manifests.items()
        if Path(name).match(pattern) and file.exists()
    )


def _recognise(folder: Path) -> list[str]:
    """The files of a store and its benchmarks, if every play is undamaged and the manifest has no other fields."""
    found = []
    for path in (folder, *benchmark_folders(folder)):
        with suppress(SportsimError):
            store = open_store(path)
            store.check(np.arange(len(store.index)))
            fields = msgspec.json.decode((path / MANIFEST).read_bytes())
            names = [*_FILES, CHECKSUMS] if store.checksums is not None else list(_FILES)
            if not set(fields) <= set(_Manifest.__struct_fields__):
                names.remove(MANIFEST)
            found += [(path / name).relative_to(folder).as_posix() for name in names]
    return found


STORE = OutputKind("store", (*_FILES, CHECKSUMS), _recognise, may_wait=True, writer="import")
