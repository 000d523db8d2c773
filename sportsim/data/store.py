"""The replay store's files. docs/data.md describes the format."""

import io
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
import pyarrow as pa

from sportsim._util.versions import Versioned, read_versioned
from sportsim.data.play import FRAME_FIELDS, Id, Play
from sportsim.data.splits import assign_splits
from sportsim.errors import SportsimError
from sportsim.sports import Sport, check_definition, get_sport

FORMAT, VERSION = "sportsim-replays", 1
MANIFEST = "store.json"
INDEX = "plays.arrow"
BENCHMARKS = "benchmarks"
BENCHMARK_FILES = rf"{BENCHMARKS}/[^/]+/({MANIFEST}|{INDEX}|({'|'.join(FRAME_FIELDS)})\.npy)"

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


@dataclass(frozen=True, eq=False)
class Store:
    """Every play's frames end to end, and an index with a row for each play."""

    sport: Sport
    index: pa.Table
    frames: dict[str, np.ndarray]
    split_by: str  # "game", "possession" or "publisher"
    path: Path | None = None

    def __reduce_ex__(self, protocol: Any) -> Any:
        # A store on disk is pickled as its path, so that pickling an env does not copy a season.
        return (open_store, (self.path, self.sport)) if self.path else super().__reduce_ex__(protocol)

    def __deepcopy__(self, memo: dict) -> Store:
        return self

    def play(self, number: int) -> Play:
        (row,) = self.index.slice(number, 1).to_pylist()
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
        "fingerprint": play.fingerprint,
        "split": split,
    }


def _column(play: Play, name: str) -> np.ndarray:
    values = getattr(play, name)
    return np.full(len(play), np.nan, "<f4") if values is None else np.ascontiguousarray(values, "<f4")


def _with_splits(index: pa.Table) -> tuple[pa.Table, str]:
    splits, split_by = assign_splits(index["game_id"].to_pylist(), index["fingerprint"].to_numpy())
    return index.set_column(SCHEMA.get_field_index("split"), "split", pa.array(splits, _TEXT)), split_by


def store_in_memory(plays: Sequence[Play]) -> Store:
    starts = np.cumsum([0, *map(len, plays)]).tolist()
    rows = [_index_row(play, start, None) for play, start in zip(plays, starts, strict=False)]
    index, split_by = _with_splits(pa.Table.from_pylist(rows, SCHEMA))
    frames = {name: np.concatenate([_column(play, name) for play in plays]) for name in FRAME_FIELDS}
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
        for name in FRAME_FIELDS:
            (folder / f"{name}.npy").write_bytes(self._header(name))

    @classmethod
    def from_copy(cls, folder: Path, store: Store) -> StoreWriter:
        """A writer that already holds the plays of a store on disk."""
        assert store.path is not None
        writer = cls(folder, store.sport)
        for name in FRAME_FIELDS:
            shutil.copyfile(store.path / f"{name}.npy", folder / f"{name}.npy")
        writer._frames, writer._batches = len(store.frames["positions"]), store.index.to_batches()
        return writer

    def add(self, plays: Sequence[Play], splits: Sequence[str] | None = None) -> None:
        rows = []
        for i, play in enumerate(plays):
            rows.append(_index_row(play, self._frames, splits[i] if splits else None))
            self._frames += len(play)
        self._batches.append(pa.RecordBatch.from_pylist(rows, SCHEMA))
        for name in FRAME_FIELDS:
            with (self.folder / f"{name}.npy").open("ab") as file:
                file.writelines(_column(play, name).data for play in plays)

    def finish(self, split_by: str | None = None) -> None:
        """Complete the store. Pass `split_by` if `add` was given the splits; otherwise they are assigned here."""
        index = pa.Table.from_batches(self._batches, SCHEMA).combine_chunks()
        if split_by is None:
            index, split_by = _with_splits(index)
        for name in FRAME_FIELDS:
            with (self.folder / f"{name}.npy").open("r+b") as file:
                file.write(self._header(name))
                _sync(file)
        with (self.folder / INDEX).open("wb") as sink:
            with pa.ipc.new_file(sink, SCHEMA) as writer:
                writer.write_table(index)
            _sync(sink)
        manifest = _Manifest(FORMAT, VERSION, self.sport.name, split_by, self.sport.definition())
        with (self.folder / MANIFEST).open("wb") as sink:
            sink.write(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
            _sync(sink)

    def _header(self, name: str) -> bytes:
        # NumPy pads a header so that its length stays the same as the first axis grows.
        shape = (self._frames, *_frame_shape(self.sport, name))
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
        return header.getvalue()


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def _frame_shape(sport: Sport, name: str) -> tuple[int, ...]:
    return (len(sport.agents), 2) if name == "positions" else ()


def open_store(path: Path, sport: Sport | None = None) -> Store:
    """Map a store's files into memory, reading no frames. Its sport must be registered, or given as `sport`."""
    manifest = read_versioned(
        path / MANIFEST, _Manifest, FORMAT, VERSION, "a store made by `sportsim import`"
    )
    sport = sport or get_sport(manifest.sport)
    check_definition(sport, manifest.sport_definition or {}, path)
    try:
        index = pa.ipc.open_file(pa.memory_map(str(path / INDEX))).read_all()
        frames = {name: np.asarray(np.load(path / f"{name}.npy", mmap_mode="r")) for name in FRAME_FIELDS}
        if index.schema != SCHEMA:
            raise ValueError(f"{INDEX} has other columns")
        total = index["start"][-1].as_py() + index["length"][-1].as_py()
        for name, column in frames.items():
            if column.shape != (total, *_frame_shape(sport, name)) or column.dtype != np.float32:
                raise ValueError(f"{name}.npy does not match {INDEX}")
    except (OSError, ValueError, EOFError, IndexError) as error:
        raise SportsimError(f"{path} is damaged: {error}") from error
    return Store(sport, index, frames, manifest.split_by, path.resolve())
