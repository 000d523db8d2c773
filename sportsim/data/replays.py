"""A collection of plays: what users load, choose from and split."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sportsim._util.files import expanded
from sportsim._util.names import OURS, refuse_ambiguous
from sportsim._util.outputs import writing_folder
from sportsim.data.arrays import plays_from_arrays
from sportsim.data.fetch.public import fetched_store, public_sets
from sportsim.data.play import Id, Play
from sportsim.data.signatures import Tracks
from sportsim.data.splits import SPLITS, canonical_id
from sportsim.data.store import (
    STORE,
    Store,
    StoreWriter,
    benchmark_folders,
    open_store,
    store_in_memory,
)
from sportsim.data.windows import Windows
from sportsim.errors import SportsimError
from sportsim.sports import SPORTS, Sport, get_sport

_PLAYS_A_WRITE = 1000


@dataclass(frozen=True, eq=False)
class Replays:
    """A read-only sequence of plays. Choosing from it copies no frames and keeps each play's split."""

    store: Store
    chosen: np.ndarray | None  # rows of the store; None means all, so that a large store opens at once

    @classmethod
    def of(cls, store: Store) -> Replays:
        return cls(store, None)

    @cached_property
    def rows(self) -> np.ndarray:
        """(P,) which of the store's plays these are."""
        return np.arange(len(self)) if self.chosen is None else self.chosen

    @classmethod
    def from_arrays(
        cls,
        arrays: Iterable[np.ndarray],
        sport: str | Sport = "basketball",
        hz: float = 25.0,
        *,
        present: Iterable[np.ndarray] | None = None,
        game_ids: Sequence[Id | float | None] | None = None,
        splits: Sequence[str | None] | None = None,
        source: str = "arrays",
    ) -> Replays:
        """Make plays, held in memory, from arrays.

        Args:
            arrays: One (T, K, 2) array per play: the ball, the offense, then the defense, in the sport's
                unit, measured from a corner, with the offense attacking x = 0.
            sport: The sport, or its registered name.
            hz: The arrays' frames per second.
            present: One (T, K) mask per play, False where an agent is absent. By default nobody is.
            game_ids: Each play's game, so that the splits keep games whole. None or NaN means no id.
            splits: Each play's split, "train", "validation" or "test". By default, and for None, it is assigned.
            source: A label that says where the plays came from.
        """
        plays = plays_from_arrays(arrays, get_sport(sport), hz, present, game_ids, splits, source)
        return cls.of(store_in_memory(plays))

    def __len__(self) -> int:
        return len(self.store.index if self.chosen is None else self.chosen)

    def __iter__(self) -> Iterator[Play]:
        return map(self.store.play, self.rows.tolist())

    def __repr__(self) -> str:
        return f"Replays({len(self)} {self.sport.name} plays, {self.seconds / 60:.1f} minutes)"

    @overload
    def __getitem__(self, key: int) -> Play: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | np.ndarray) -> Replays: ...
    def __getitem__(self, key: Any) -> Play | Replays:
        if isinstance(key, int | np.integer):
            if not -len(self) <= key < len(self):
                raise IndexError(f"there is no play {key} among {len(self)}")
            return self.store.play(int(self.rows[key]))
        return Replays(self.store, self.rows[key])

    @property
    def sport(self) -> Sport:
        return self.store.sport

    @property
    def split_by(self) -> str:
        """How the plays were split: by "game", by "possession", as the "user" said, or by a benchmark's "publisher"."""
        return self.store.split_by

    @property
    def seconds(self) -> float:
        """The total duration of the plays."""
        return float((self.column("length").to_numpy() / self.column("hz").to_numpy()).sum())

    @property
    def games(self) -> list[str]:
        """The ids of the plays' games, sorted."""
        return sorted(pc.unique(self.column("game_id")).drop_null().to_pylist())

    @property
    def digest(self) -> str:
        """A hash that changes with any play's positions, or with their order."""
        return hashlib.sha256(self.column("fingerprint").to_numpy().tobytes()).hexdigest()

    @property
    def sources(self) -> list[str]:
        """Where the plays came from, such as "sportvu" or "synthetic"."""
        return sorted(pc.unique(self.column("source")).drop_null().to_pylist())

    @property
    def benchmarks(self) -> dict[str, Replays]:
        """The published benchmarks imported with these plays, uncut and in their published split."""
        found = benchmark_folders(self.store.path) if self.store.path else []
        return {folder.name: Replays.of(open_store(folder)) for folder in found}

    @property
    def tracks(self) -> Tracks:
        """Where these plays' frames are, for recognising them by their positions."""
        self.store.check(self.rows)
        return Tracks.indexed(self.sport, self.store.frames["positions"], self.store.index, self.rows)

    def column(self, name: str) -> pa.Array:
        """One column of the store's index, with a value for each play.

        Args:
            name: Such as "split", "game_id", "length", "period" or "player_names".
        """
        return self.store.labels[name].take(self.rows).combine_chunks()

    def split(self, name: str) -> Replays:
        """The plays of one split.

        Args:
            name: "train", "validation", "test" or "all". Even "all" counts as a selection, which an env uses as
                it is, where it would take only the training split of a whole store.
        """
        if name not in (*SPLITS, "all"):
            raise SportsimError(f"unknown split {name!r}; choose from {', '.join(SPLITS)}, all")
        return self[:] if name == "all" else self[self._among("split", [name])]

    def select(
        self,
        *,
        game: Id | Iterable[Id] | None = None,
        team: Id | Iterable[Id] | None = None,
        offense: Id | Iterable[Id] | None = None,
        player: Id | Iterable[Id] | None = None,
        period: Id | Iterable[Id] | None = None,
        clock: float | tuple[float, float] | None = None,
    ) -> Replays:
        """The plays that meet every condition given. All but `clock` take one value, or a list of alternatives.

        Args:
            game: A game's id.
            team: The id or name, in any letter case, of a team on either side.
            offense: The same, for the attacking team.
            player: The id or name of a player on the field.
            period: A period's number, from 1.
            clock: Seconds left in the period at some moment of the play, or a range that the play overlaps.
        """
        keep = np.ones(len(self), bool)
        if game is not None:
            wanted = set(map(canonical_id, _texts(game)))
            keep &= self._among("game_id", [g for g in self.games if canonical_id(g) in wanted])
        if team is not None:
            keep &= self._named(team, "offense_team", "offense_name", "defense_team", "defense_name")
        if offense is not None:
            keep &= self._named(offense, "offense_team", "offense_name")
        if player is not None:
            keep &= self._named(player, "player_ids", "player_names")
        if period is not None:
            periods = _texts(period)
            if not all(text.isdecimal() and int(text) < 100 for text in periods):
                raise SportsimError(f"period must be a number such as 4, or a list of them, not {period!r}")
            keep &= self._among("period", list(map(int, periods)))
        if clock is not None:
            start, end = (self.column(n).to_numpy(zero_copy_only=False) for n in ("clock_start", "clock_end"))
            keep &= (start >= np.float32(np.min(clock))) & (end <= np.float32(np.max(clock)))
        return self[keep]

    def windows(self, length: int, stride: float = 1, hz: float | None = None) -> Windows:
        """Every window of a fixed length within these plays. Frames are read only when asked for.

        Args:
            length: The frames in a window.
            stride: The frames between the starts of two windows.
            hz: The rate to resample to. By default, the sport's.
        """
        return Windows.over(self.store, self.rows, length, stride, self.sport.hz if hz is None else hz)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write these plays as a store, each in the split that it has now.

        Args:
            path: The store's folder.
            overwrite: Whether to replace a store that is there.
        """
        if not len(self):
            raise SportsimError("there are no plays to save")
        with writing_folder(path, overwrite, STORE) as draft:
            writer = StoreWriter(draft, self.sport)
            for start in range(0, len(self), _PLAYS_A_WRITE):
                part = self[start : start + _PLAYS_A_WRITE]
                writer.add(list(part), part.column("split").to_pylist())
            writer.finish(self.split_by)

    def _among(self, name: str, values: list) -> np.ndarray:
        column = self.column(name)
        return pc.is_in(column, pa.array(values, column.type)).to_numpy(zero_copy_only=False)

    def _named(self, wanted: Id | Iterable[Id], *columns: str) -> np.ndarray:
        names = pa.array([text.lower() for text in _texts(wanted)], pa.string())
        found = np.zeros(len(self), bool)
        for column in map(self.column, columns):
            listed = pa.types.is_list(column.type)
            owners = column.value_parent_indices().to_numpy() if listed else np.arange(len(self))
            equal = pc.is_in(pc.utf8_lower(column.flatten() if listed else column), names)
            found[owners[equal.to_numpy(zero_copy_only=False)]] = True
        return found


def _texts(value: Id | Iterable[Id]) -> list[str]:
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [str(one).strip().removesuffix(".0") for one in several]


def load_replays(source: str | Path | Replays | Play) -> Replays:
    """Open stored plays. Their frames stay on disk until they are used.

    Args:
        source: A store's path, bundled plays ("demo-basketball" or "demo-soccer"), or the name of a set
            that `fetch` has downloaded, such as "sportvu". `Replays` are returned as they are, and one `Play`
            becomes a selection of that play. Where a store in the current folder has one of those names, say
            which is meant: "./sportvu" or "sportsim:sportvu".
    """
    if isinstance(source, Replays):
        return source
    if isinstance(source, Play):
        return Replays.of(store_in_memory([source])).split("all")
    return Replays.of(open_store(locate_replays(source)))


def locate_replays(source: str | Path, beside: Path = Path()) -> Path:
    """The folder that a name or path means. A relative path starts from the folder `beside`."""
    if not isinstance(source, str):
        return beside / expanded(source)
    name, theirs = source.removeprefix(OURS), beside / expanded(source)
    if name in [f"demo-{sport}" for sport in SPORTS]:
        ours = Path(str(files("sportsim.bundled") / name))
        missing = f"sportsim has no bundled plays {name}; pass a store of your own as `replays`"
    elif name in public_sets():
        ours, missing = fetched_store(name), f"{name} has not been fetched; run: sportsim fetch {name}"
    else:
        return theirs
    if name == source and STORE.is_in(theirs):
        if not STORE.is_in(ours):
            return theirs
        refuse_ambiguous(name, theirs, ours, "sportsim's replays")
    if not STORE.is_in(ours):
        raise SportsimError(missing)
    return ours
