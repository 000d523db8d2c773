"""From a public set's name to a store in the cache."""

import io
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import msgspec

from sportsim._util.extras import require
from sportsim._util.files import replace_file
from sportsim._util.progress import Progress
from sportsim._util.versions import Versioned, read_versioned
from sportsim.data.fetch.downloads import Unreachable, download
from sportsim.data.fetch.public import PublicSet, cache_folder, fetched_store, load_public_set
from sportsim.data.importing.run import ImportSummary, NoPlays, import_files
from sportsim.data.readers.files.archives import members
from sportsim.data.replays import Replays
from sportsim.data.store import STORE, open_store
from sportsim.errors import SportsimError

_FORMAT, _VERSION = "sportsim-fetched", 1


@dataclass
class FetchSummary:
    store: Path
    stored: list[str] = field(default_factory=list)  # the games asked for that the store now holds
    empty: list[str] = field(default_factory=list)  # those published with no tracking
    failed: list[str] = field(default_factory=list)  # a line for each that could not be had


class _Ledger(Versioned):
    """What has been read, so that fetching again does only what is new."""

    digest: str = ""  # of the store that it speaks of
    stored: set[str] = set()  # noqa: RUF012
    empty: set[str] = set()  # noqa: RUF012


def fetch(
    name: str,
    *,
    games: int | None = None,
    team: str | None = None,
    workers: int = 1,
    progress: Progress = lambda name, done, total: None,
) -> FetchSummary:
    """Download a public set and import it, after which `load_replays(name)` opens it.

    Args:
        name: The set, such as "sportvu". `sportsim fetch` lists them all.
        games: How many games to take of a set that comes by the game. By default one, or all those of `team`.
        team: Take only this team's games of "sportvu", such as "GSW".
        workers: How many files are read at once. With more than one, a script must make this call under
            `if __name__ == "__main__":`.
        progress: Called with the name of a file, how much is done and how much there is.
    """
    public = load_public_set(name)
    if games is not None and (games < 1 or not public.games):
        raise SportsimError(
            "games must be 1 or more" if public.games else f"{name} comes whole, not by the game"
        )
    if public.extra:
        require("kloppy", public.extra)
    listed = public.games_of(team) if team else public.games or [name]
    wanted = games or (len(listed) if team else 1)
    job = _Fetch(name, public, workers, progress)
    summary, tried = job.summary, 0
    while job.reachable and (batch := listed[tried : wanted + len(summary.empty)]):
        # A soccer match takes gigabytes to read, and may need to be told its id.
        batch = batch[:1] if public.extra else batch
        tried += len(batch)
        job.take(batch)
    if not summary.stored:
        raise SportsimError(f"nothing was fetched: {'; '.join(summary.failed[:3]) or 'every game is empty'}")
    return summary


class _Fetch:
    def __init__(self, name: str, public: PublicSet, workers: int, progress: Progress) -> None:
        self.public, self.workers, self.progress = public, workers, progress
        self.summary, self.reachable = FetchSummary(fetched_store(name)), True
        self.downloads = (
            cache_folder() / "downloads" / f"{public.home.rpartition('/')[2]}-{public.commit[:8]}"
        )
        self.file = cache_folder() / f"{name}.json"
        try:
            self.ledger = read_versioned(self.file, _Ledger, _FORMAT, _VERSION, "a cache")
        except SportsimError:
            self.ledger = _Ledger(_FORMAT, _VERSION)
        if self.ledger.digest != self._digest():
            self.ledger.stored = set()

    def take(self, games: list[str]) -> None:
        ledger = self.ledger
        new = (game for game in games if game not in ledger.stored | ledger.empty)
        if files := {game: found for game in new if self.reachable and (found := self._download(game))}:
            result = self._import(files)
            self.summary.failed += result.failed
            for game, paths in files.items():
                names = tuple(path.name for path in paths)
                if len(files) == 1 and result.gave_plays:  # a set keeps its good files, whatever the others
                    ledger.stored.add(game)
                elif any(name in line for line in result.failed for name in names):
                    for path in paths:  # so that the next fetch downloads it afresh
                        path.unlink()
                elif any(name in line for line in result.empty for name in names):
                    ledger.empty.add(game)
                else:
                    ledger.stored.add(game)
            ledger.digest = self._digest()
            replace_file(self.file, msgspec.json.encode(ledger, order="sorted"))
        self.summary.stored += [game for game in games if game in ledger.stored and ledger.digest]
        self.summary.empty += [game for game in games if game in ledger.empty]

    def _digest(self) -> str:
        return Replays.of(open_store(self.summary.store)).digest if STORE.is_in(self.summary.store) else ""

    def _download(self, game: str) -> list[Path]:
        paths = {url: self.downloads / url.rpartition("/")[2] for url in self.public.urls(game)}
        try:
            for url, path in paths.items():
                download(url, path, self.progress)
        except SportsimError as error:
            self.summary.failed.append(str(error))
            self.reachable = not isinstance(error, Unreachable)
            return []
        return list(paths.values())

    def _import(self, files: dict[str, list[Path]]) -> ImportSummary:
        paths = [path for found in files.values() for path in found]
        with tempfile.TemporaryDirectory(dir=self.downloads) as scratch:
            if self.public.folder:
                try:
                    paths = [_repack(paths[0], self.public.folder, Path(scratch))]
                except SportsimError as error:
                    return ImportSummary(failed=[f"{paths[0]}: {error}"])
            try:
                game = next(iter(files)) if self.public.extra else None
                return import_files(
                    paths,
                    self.summary.store,
                    add=True,
                    workers=self.workers,
                    progress=self.progress,
                    game=game,
                )
            except NoPlays as error:
                return error.summary


def _repack(archive: Path, folder: str, scratch: Path) -> Path:
    """A plain archive of one folder of a repository's, whose other folders hold other sets."""
    packed, count = scratch / f"{archive.name}.tar", 0
    with tarfile.open(packed, "w") as sink:
        for name, data in members(
            archive, lambda name: PurePosixPath(*name.parts[1:]).is_relative_to(folder)
        ):
            member = tarfile.TarInfo(str(name))
            member.size, count = len(data), count + 1
            sink.addfile(member, io.BytesIO(data))
    if not count:
        raise SportsimError(f"has no folder {folder}")
    return packed
