"""From tracking files to a replay store."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from sportsim.errors import SportsimError
from sportsim.files import replacing
from sportsim.tracking.coverage import Coverage
from sportsim.tracking.cutting import Cuts, cut_possessions
from sportsim.tracking.play import Play
from sportsim.tracking.readers.archives import is_archive, members
from sportsim.tracking.readers.scoring import read_scoring
from sportsim.tracking.readers.sportvu import read_sportvu
from sportsim.tracking.sports import BASKETBALL
from sportsim.tracking.store import BENCHMARKS, MANIFEST, StoreWriter

FORMATS = {".json": "sportvu", ".txt": "scoring"}
DUPLICATE = "already stored"


@dataclass
class ImportSummary:
    plays: int = 0
    kept_seconds: float = 0.0
    dropped_seconds: Counter[str] = field(default_factory=Counter)
    empty: list[str] = field(default_factory=list)  # files that are sound but hold no tracking
    failed: list[str] = field(default_factory=list)  # one line for each file that could not be read
    benchmarks: Counter[str] = field(default_factory=Counter)  # how many published plays each has


def import_files(
    paths: Sequence[str | Path],
    out: str | Path,
    *,
    format: str | None = None,
    overwrite: bool = False,
    progress: Callable[[str, int, int], None] = lambda name, done, total: None,
) -> ImportSummary:
    """Read files, archives and folders into a new store. A bad file is skipped and listed in the summary."""
    if format not in (None, *FORMATS.values()):
        raise SportsimError(f"unknown format {format!r}; known formats: {', '.join(FORMATS.values())}")
    inputs = _expand([Path(path) for path in paths])
    with replacing(Path(out), overwrite, MANIFEST) as draft:
        job = _Import(draft, format)
        for done, path in enumerate(inputs):
            for name in job.read(path):
                progress(name, done, len(inputs))
        progress("finishing", len(inputs), len(inputs))
        return job.finish()


def _expand(paths: list[Path]) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        inside = sorted(p for p in path.rglob("*") if _is_tracking(p.relative_to(path)) or is_archive(p))
        found += inside or [path]
    return found


def _is_tracking(name: PurePath) -> bool:
    return name.suffix.lower() in FORMATS and not name.name.startswith(".")


class _Import:
    def __init__(self, folder: Path, format: str | None) -> None:
        self.folder, self.format = folder, format
        self.summary = ImportSummary()
        self.writer = StoreWriter(folder, BASKETBALL)
        self.stored = Coverage()
        # Scoring plays wait until the end, so that a whole game's copy, at three times the rate, wins.
        self.waiting = Cuts()
        self.published: dict[str, dict[tuple[str, str], tuple[str, Play]]] = {}

    def read(self, path: Path) -> Iterator[str]:
        """Take in one input, yielding the name of each file as work on it starts."""
        yield path.name
        found = False
        for name, data in self._members(path):
            found = True
            yield name.name
            try:
                self._read_member(name, data, path)
            except SportsimError as error:
                self.summary.failed.append(f"{path}{f' ({name})' if is_archive(path) else ''}: {error}")
        if not found and not any(line.startswith(f"{path}:") for line in self.summary.failed):
            self.summary.empty.append(str(path))

    def _members(self, path: Path) -> Iterator[tuple[PurePath, bytes]]:
        try:
            if path.is_dir():
                raise SportsimError("has no .json or .txt files and no archives")
            yield from (m for m in members(path) if not is_archive(path) or _is_tracking(m[0]))
        except (SportsimError, OSError) as error:
            self.summary.failed.append(f"{path}: {getattr(error, 'strerror', None) or error}")

    def _read_member(self, name: PurePath, data: bytes, path: Path) -> None:
        format = self.format or FORMATS.get(name.suffix.lower())
        if not data or data.isspace():
            raise SportsimError("is empty")
        if format == "sportvu":
            recording = read_sportvu(data)
            if recording is None:
                self.summary.empty.append(str(path))
            else:
                self._store(cut_possessions(recording))
        elif format == "scoring":
            play = read_scoring(data, name)
            self.waiting.keep(play)
            if (split := name.parent.name.lower()) in ("train", "test"):
                benchmark = name.parent.parent.name.strip(".") or "published"
                self.published.setdefault(benchmark, {})[split, name.name] = (split, play)
        else:
            raise SportsimError(
                f"is of no known format; name one with --format ({', '.join(FORMATS.values())})"
            )

    def _store(self, cuts: Cuts) -> None:
        new = Cuts(dropped=cuts.dropped)
        for play in cuts.plays:
            parts = self.stored.claim(play)
            new.drop(DUPLICATE, (len(play) - sum(map(len, parts))) / play.hz)
            for part in parts:
                new.keep(part)
        self.writer.add(new.plays)
        self.summary.plays += len(new.plays)
        self.summary.kept_seconds += sum(play.seconds for play in new.plays)
        self.summary.dropped_seconds.update(new.dropped)

    def finish(self) -> ImportSummary:
        # One order, whatever the order of files in a folder or archive.
        self.waiting.plays.sort(key=_game_order)
        self._store(self.waiting)
        summary = self.summary
        if not summary.plays:
            causes = summary.failed + [f"{path}: holds no tracking" for path in summary.empty]
            causes += [f"{s:.0f} s dropped: {reason}" for reason, s in summary.dropped_seconds.items()]
            more = f"; and {len(causes) - 3} more" if len(causes) > 3 else ""
            raise SportsimError(f"no plays were found: {'; '.join(causes[:3])}{more}")
        self.writer.finish()
        for benchmark, found in self.published.items():
            splits, plays = zip(*sorted(found.values(), key=lambda pair: _game_order(pair[1])), strict=True)
            writer = StoreWriter(self.folder / BENCHMARKS / benchmark, BASKETBALL)
            writer.add(plays, splits)
            writer.finish("publisher")
            summary.benchmarks[benchmark] = len(plays)
        return summary


def _game_order(play: Play) -> tuple[str, int, float, int]:
    return play.game_id or "", play.period or 0, 0 if play.clock is None else -play.clock[0], play.fingerprint
