"""Replays and rollouts as a tidy table: a row for each agent in each frame. docs/tables.md lists the columns."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from sportsim._util.outputs import writing_file
from sportsim._util.spreadsheets import escape_formulas
from sportsim.data.play import Play
from sportsim.data.readers.tables.exported import VERSION, VERSION_COLUMN
from sportsim.data.replays import Replays, load_replays
from sportsim.errors import SportsimError
from sportsim.sports import GROUPS

WRITERS = {".csv": pyarrow.csv.CSVWriter, ".parquet": pyarrow.parquet.ParquetWriter}
_ROWS_A_WRITE = 200_000


class Exportable(Protocol):
    """The fields of `sportsim.rollout`'s result that are exported."""

    replays: Replays
    hz: float
    burn_in: int
    positions: np.ndarray
    truth: np.ndarray
    driven: np.ndarray
    plays: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray


type ExportSource = Replays | str | Path | Exportable | Iterable[Exportable]


def to_table(source: ExportSource) -> pa.Table:
    """An Arrow table with a row for each agent in each frame. Its `.to_pandas()` gives a DataFrame.

    Args:
        source: Replays, their name or path, the result of `rollout`, or several such results.
    """
    return pa.concat_tables(_tables(source, for_spreadsheets=False))


def export(source: ExportSource, path: str | Path, overwrite: bool = False) -> int:
    """Write the table of `to_table` without holding all of it in memory, and return its number of rows.

    Args:
        source: Replays, their name or path, the result of `rollout`, or several such results.
        path: A .csv or .parquet file.
        overwrite: Whether to replace an earlier export. A file that was edited, or is not ours, is refused.
    """
    path = Path(path)
    if (suffix := path.suffix.lower()) not in WRITERS:
        raise SportsimError(f"{path} must end in {' or '.join(WRITERS)}")
    with writing_file(path, overwrite, _is_our_table) as draft:
        tables, rows = _tables(source, for_spreadsheets=suffix == ".csv"), 0
        first = next(tables)
        with pa.OSFile(str(draft), "wb") as sink, WRITERS[suffix](sink, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
                rows += len(table)
    return rows


def _is_our_table(file: Path) -> bool:
    if file.suffix.lower() == ".parquet":
        with suppress(pa.ArrowException):
            return VERSION_COLUMN in pyarrow.parquet.read_schema(file).names
    with file.open("rb") as opened:
        return f',"{VERSION_COLUMN}","split"'.encode() in opened.readline(1000)


def _tables(source: Any, for_spreadsheets: bool) -> Iterator[pa.Table]:
    if isinstance(source, str | Path | Replays):
        replays = load_replays(source)
        splits = replays.column("split").to_pylist()
        plays: Iterator[tuple[Play, dict]] = ((p, {"split": s}) for p, s in zip(replays, splits, strict=True))
    else:
        plays = _samples([source] if hasattr(source, "truth") else source)
    waiting, number = [], -1
    for number, (play, more) in enumerate(plays):
        waiting.append(_rows(_columns(play, number) | more, play, for_spreadsheets))
        if len(waiting) * len(waiting[-1]) >= _ROWS_A_WRITE:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if number < 0:
        raise SportsimError("there are no plays to export")
    if waiting:
        yield pa.Table.from_batches(waiting)


def _samples(blocks: Iterable[Exportable]) -> Iterator[tuple[Play, dict[str, Any]]]:
    """Each sample as a play. It gets no clock, so that importing it cannot mistake it for the real game."""
    windows = ((block, w) for block in blocks for w in range(len(block.plays)))
    for number, (block, w) in enumerate(windows):
        chosen = block.replays[[int(block.plays[w])]]
        real, split = chosen[0], chosen.column("split")[0].as_py()
        for sample, length in enumerate(block.lengths[w]):
            positions, truth = block.positions[w, sample, :length], block.truth[w, :length]
            later = np.arange(length)[:, None] >= block.burn_in
            labels: dict[str, Any] = dict.fromkeys(["ball_height", "clock", "shot_clock"])
            more = {"split": split, "window": number, "sample": sample, "real_play": int(chosen.rows[0])}
            more |= {"real_start": block.starts[w] / block.hz, "generated": later & block.driven[w, sample]}
            more |= {"real_x": truth[..., 0], "real_y": truth[..., 1]}
            yield replace(real, hz=block.hz, positions=positions, source="rollout", **labels), more


def _columns(play: Play, number: int) -> dict[str, Any]:
    """A play's columns. Each is one value, a list with one for each agent, or an array that broadcasts to (T, K)."""
    frames, types = np.arange(len(play))[:, None], play.sport.types

    def by_frame(values: np.ndarray | None) -> np.ndarray:
        return np.array(np.nan, np.float32) if values is None else values[:, None]

    return {
        "play": number,
        "frame": frames,
        "time": frames / play.hz,
        "agent": play.sport.agents,
        "role": [GROUPS[kind] for kind in types],
        "x": play.positions[..., 0],
        "y": play.positions[..., 1],
        "z": np.where(types == 0, by_frame(play.ball_height), np.float32("nan")),
        "player_id": play.player_ids,
        "player_name": play.player_names,
        "jersey": play.jerseys,
        "team_id": [(None, play.offense_team, play.defense_team)[kind] for kind in types],
        "team_name": [(None, play.offense_name, play.defense_name)[kind] for kind in types],
        "game_id": play.game_id,
        "date": play.date,
        "period": np.ma.masked_equal(play.period or 0, 0),
        "clock": by_frame(play.clock),
        "shot_clock": by_frame(play.shot_clock),
        "source": play.source,
        "sport": play.sport.name,
        "hz": float(play.hz),
        VERSION_COLUMN: VERSION,
    }


def _rows(columns: dict[str, Any], play: Play, for_spreadsheets: bool) -> pa.RecordBatch:
    shape = play.positions.shape[:2]
    agent = pa.array(np.tile(np.arange(shape[1]), shape[0]))

    def text(value: object) -> str | None:
        written = "" if value is None else str(value)
        return (escape_formulas(written) if for_spreadsheets else written) or None

    def column(values: Any) -> pa.Array:
        if values is None or isinstance(values, str):
            return pa.repeat(pa.scalar(text(values), pa.string()), len(agent))
        if isinstance(values, list | tuple):
            return pa.array(map(text, values), pa.string()).take(agent)
        flat = np.broadcast_to(values, shape).ravel()
        return pa.array(flat, mask=np.isnan(flat) | np.ma.is_masked(values))

    return pa.record_batch({name: column(values) for name, values in columns.items()})
