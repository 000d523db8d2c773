"""From tracking files to a replay store."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sportsim._util.files import expanded
from sportsim._util.outputs import writing_folder
from sportsim._util.progress import Progress
from sportsim.data.cutting.plays import Cuts
from sportsim.data.importing.duplicates import Stored
from sportsim.data.importing.inputs import find_inputs
from sportsim.data.importing.reading import DUPLICATE, FileResult, read_all
from sportsim.data.play import Play
from sportsim.data.readers.options import ImportOptions
from sportsim.data.replays import Replays
from sportsim.data.splits import UNUSED
from sportsim.data.store import BENCHMARKS, STORE, StoreWriter, open_store
from sportsim.errors import SportsimError
from sportsim.sports import BASKETBALL, get_sport


@dataclass
class ImportSummary:
    plays: int = 0  # those that are new
    kept_seconds: float = 0.0
    dropped_seconds: Counter[str] = field(default_factory=Counter)
    empty: list[str] = field(default_factory=list)  # files that are sound but hold no tracking
    failed: list[str] = field(default_factory=list)  # one line for each file that could not be read
    benchmarks: Counter[str] = field(default_factory=Counter)  # how many published plays each has
    read_as: Counter[str] = field(default_factory=Counter)  # how many files were read in each way
    given_splits: Counter[str] = field(default_factory=Counter)  # how many files were named for each split
    unused: int = 0  # plays of the store that are in no split, because they share frames with another split

    @property
    def gave_plays(self) -> bool:
        """Whether any were found, new or not."""
        return bool(self.plays or self.dropped_seconds[DUPLICATE])


class NoPlays(SportsimError):
    """An import gave nothing, so nothing was written."""

    summary: ImportSummary


def import_files(
    sources: Any,
    out: str | Path,
    *,
    add: bool = False,
    overwrite: bool = False,
    workers: int = 1,
    progress: Progress = lambda name, done, total: None,
    format: str | None = None,
    sport: str | None = None,
    columns: Mapping[str, str] | None = None,
    hz: float | None = None,
    units: str | None = None,
    origin: str | None = None,
    field: tuple[float, float] | None = None,
    long_axis: str | None = None,
    flip_y: bool = False,
    time_direction: str | None = None,
    ball: str | None = None,
    teams: Sequence[str] | None = None,
    game: str | None = None,
) -> ImportSummary:
    """Cut tracking into possessions, and write them as a store.

    The arguments from `format` on describe files that do not describe themselves. One that is left out is
    worked out from the data. If the data allows several values, the file is refused with a line that names them.

    Args:
        sources: A file, an archive, a folder, a DataFrame or a kloppy `TrackingDataset`, or a list of these.
            One that cannot be read is skipped, and listed in the summary.
        out: The folder of the store.
        add: Add to the store at `out`, if there is one.
        overwrite: Replace the store at `out`.
        workers: How many files are read at once. With more than one, a script must make this call under
            `if __name__ == "__main__":`.
        progress: Called with the name of a file, the number of inputs done and their total.
        format: sportvu, scoring, table, stats, stats-soccer, led, groupnet or vendor.
        sport: The name of a registered sport.
        columns: The table's column for each role whose name is not recognised, such as `{"x": "along"}`.
            An empty name ignores a column that is recognised.
        hz: Frames a second.
        units: The unit of positions: m, cm, mm, ft, in, yd, or fraction or percent of the field.
        origin: Where (0, 0) is: corner, centre, or target, which is a hoop or the middle of a goal.
        field: The length and width of the source's field, in `units`. It is stretched to the sport's size.
        long_axis: Which of the source's axes runs from one target to the other: x or y.
        flip_y: Mirror the field, for a source whose y runs up the screen.
        time_direction: Whether a table's frame numbers or times are rising or falling as play goes on.
        ball: The team or player that is the ball, in a table that does not call it `ball`.
        teams: The two teams, in a table that also tracks others, such as referees.
        game: The id of the game, for a file that has none.
    """
    stated = ImportOptions(
        format, sport, columns, hz, units, origin, field, long_axis, flip_y, time_direction, ball, teams, game
    )
    out = expanded(out)
    if add and overwrite:
        raise SportsimError("either add to a store (--add) or overwrite it (--overwrite), not both")
    several = isinstance(sources, list | tuple | set) or hasattr(sources, "__next__")
    inputs = find_inputs(sources if several else [sources], vendors=stated.format in (None, "vendor"))
    if not (add or overwrite) and STORE.is_in(out):
        raise SportsimError(
            f"{out} already exists; add to it (--add), overwrite it (--overwrite), or choose another"
        )
    with writing_folder(out, overwrite or add, STORE) as draft:
        job = _Import(draft, Replays.of(open_store(out)) if add and STORE.is_in(out) else None, stated.sport)
        for done, result in read_all(inputs, stated, workers):
            progress(result.name, done, len(inputs))
            job.take(result)
        progress("finishing", len(inputs), len(inputs))
        summary = job.finish()
        del job  # which unmaps the old store, so that Windows lets the new files take its place
    return summary


class _Import:
    def __init__(self, folder: Path, before: Replays | None, sport: str | None) -> None:
        self.folder, self.before = folder, before
        self.summary = ImportSummary()
        self.writer = StoreWriter(folder, get_sport(sport)) if sport else None
        self.stored = Stored(before)
        if before is not None:
            self.writer = StoreWriter.from_copy(folder, before.store)
        # Scoring plays wait until the end, so that a whole game's copy, at three times the rate, wins.
        self.waiting = Cuts()
        self.published: dict[str, dict[tuple[str, int], Play]] = {}

    def take(self, result: FileResult) -> None:
        cuts = result.cuts
        if cuts.plays:
            self.writer = self.writer or StoreWriter(self.folder, cuts.plays[0].sport)
        self.summary.read_as.update(result.read_as)
        if result.error:
            self.summary.failed.append(f"{result.name}: {result.error}")
        elif not cuts.plays and not cuts.dropped:
            self.summary.empty.append(result.name)
        elif cuts.plays and self.writer and cuts.plays[0].sport != self.writer.sport:
            sports = f"is {cuts.plays[0].sport.name}, but the store is {self.writer.sport.name}"
            self.summary.failed.append(f"{result.name}: {sports}")
        elif result.scoring:
            path, play = result.scoring
            self.waiting.extend(cuts)
            if (folder := path.parent.name.lower()) in ("train", "test"):
                benchmark = path.parent.parent.name.replace("\\", "_").strip(".") or "published"
                self.published.setdefault(benchmark, {})[folder, play.fingerprint] = play
        else:
            if split := result.given_split:
                self.summary.given_splits[split] += 1
            self._store(Cuts([replace(play, given_split=split) for play in cuts.plays], cuts.dropped))

    def _store(self, cuts: Cuts) -> None:
        new = Cuts(dropped=cuts.dropped)
        for play, parts in zip(cuts.plays, self.stored.claim(cuts.plays), strict=True):
            new.drop(DUPLICATE, (len(play) - sum(map(len, parts))) / play.hz)
            for part in parts:
                (new.plays.append if len(part) == len(play) else new.keep)(part)
        if self.writer:
            self.writer.add(new.plays)
        self.summary.plays += len(new.plays)
        self.summary.kept_seconds += sum(play.seconds for play in new.plays)
        self.summary.dropped_seconds.update(new.dropped)

    def finish(self) -> ImportSummary:
        # One order, whatever the order of files in a folder or archive.
        self.waiting.plays.sort(key=_game_order)
        self._store(self.waiting)
        summary = self.summary
        if not self.writer or not summary.gave_plays:
            causes = summary.failed + [f"{path}: holds no tracking" for path in summary.empty]
            causes += [f"{s:.1f} s dropped: {reason}" for reason, s in summary.dropped_seconds.items()]
            more = f"; and {len(causes) - 3} more" if len(causes) > 3 else ""
            error = NoPlays(f"no plays were found: {'; '.join(causes[:3]) or 'nothing was given'}{more}")
            error.summary = summary
            raise error
        self.writer.give_splits(self.stored.later_splits)
        summary.unused = self.writer.finish().count(UNUSED)
        self._write_benchmarks()
        return summary

    def _write_benchmarks(self) -> None:
        for name, earlier in self.before.benchmarks.items() if self.before is not None else []:
            if name in self.published:
                splits = earlier.column("split").to_pylist()
                self.published[name] |= {(s, p.fingerprint): p for s, p in zip(splits, earlier, strict=True)}
            else:
                StoreWriter.from_copy(self.folder / BENCHMARKS / name, earlier.store).finish(earlier.split_by)
        for name, found in self.published.items():
            order = sorted(found, key=lambda key: _game_order(found[key]))
            writer = StoreWriter(self.folder / BENCHMARKS / name, BASKETBALL)
            writer.add([found[key] for key in order], [split for split, _ in order])
            writer.finish("publisher")
            self.summary.benchmarks[name] = len(order)


def _game_order(play: Play) -> tuple[str, int, float, int]:
    return play.game_id or "", play.period or 0, 0 if play.clock is None else -play.clock[0], play.fingerprint
