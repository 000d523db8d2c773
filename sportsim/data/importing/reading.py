"""Reading inputs into plays, in this process or in several. A bad file gives a line, never an exception."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePath

import numpy as np

from sportsim.data.importing.excerpts import join_overlapping
from sportsim.data.importing.inputs import Input, is_wanted, pair_up
from sportsim.data.play import Play
from sportsim.data.readers.checks import check_plays
from sportsim.data.readers.contents import FileContents
from sportsim.data.readers.files.archives import is_archive, members, plain_name, read_file
from sportsim.data.readers.formats import is_scoring, read_plays, read_table, recognise
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.published.scoring import read_scoring
from sportsim.data.readers.tables.table import InputTable
from sportsim.data.readers.vendors.kloppy_datasets import is_dataset, read_dataset
from sportsim.data.readers.vendors.loading import load_match
from sportsim.data.readers.vendors.matches import VendorFile, VendorMatch
from sportsim.data.splits import split_named_by
from sportsim.errors import SportsimError
from sportsim.sports import SPORTS, Sport

DUPLICATE = "already stored"
_BYTES_A_TASK = 4 << 20  # less than this is not worth sending to a process
_MOST_HELD = 1000  # excerpts that wait to be joined; a game has about 500 events


@dataclass(frozen=True)
class FileResult:
    """What one file gave."""

    name: str
    cuts: FileContents = field(default_factory=FileContents)
    error: str | None = None
    scoring: tuple[PurePath, Play] | None = None  # a Scoring file's path, and its play uncut
    path: PurePath | None = None  # the file that the plays came from; in an archive, its path there
    archive: PurePath | None = None

    @property
    def given_split(self) -> str | None:
        """The split that the name of the file, of its folder or of its archive puts the plays in."""
        return next(filter(None, map(split_named_by, filter(None, (self.path, self.archive)))), None)

    @property
    def read_as(self) -> tuple[str, ...]:
        """The sport, coordinate system and rate that were taken."""
        return self.cuts.read_as


def read_all(inputs: list[Input], options: ImportOptions, workers: int) -> Iterator[tuple[int, FileResult]]:
    """Each result, with how many inputs are done. Their order does not depend on `workers`."""
    held: list[FileResult] = []  # consecutive excerpts of one game
    done = 0
    for done, result in _read_each(inputs, options, workers):
        game = _game_of(result)
        if held and (game or result.cuts.plays) and (game != _game_of(held[0]) or len(held) == _MOST_HELD):
            yield from ((done, joined) for joined in _joined(held))
            held = []
        if game:
            held.append(result)
        else:
            yield done, result
    yield from ((done, joined) for joined in _joined(held))


def _game_of(result: FileResult) -> tuple[str, str | None] | None:
    """What excerpts must have in common to be joined. A user's train and test files are kept apart."""
    excerpt = result.cuts.excerpt
    if excerpt is None or not excerpt.game_id:
        return None
    return excerpt.game_id, result.given_split


def _joined(results: list[FileResult]) -> Iterator[FileResult]:
    """Files that share frames give one result, under the name of the first of them."""
    excerpts = [result.cuts.excerpt for result in results if result.cuts.excerpt]
    for numbers, whole in join_overlapping(excerpts):
        if len(numbers) == 1:
            yield results[numbers[0]]
            continue
        contents = FileContents.cut([whole])
        contents.read_as = tuple(way for number in numbers for way in results[number].read_as)
        contents.drop(DUPLICATE, (sum(len(excerpts[n].time) for n in numbers) - len(whole.time)) / whole.hz)
        yield replace(results[numbers[0]], cuts=contents)


def _read_each(inputs: list[Input], options: ImportOptions, workers: int) -> Iterator[tuple[int, FileResult]]:
    tasks, size = list[list[Input]](), _BYTES_A_TASK
    for item in inputs:
        if size >= _BYTES_A_TASK:
            tasks, size = [*tasks, []], 0
        tasks[-1].append(item)
        size += item.size
    in_files = all(isinstance(item.source, Path | VendorMatch | None) for item in inputs)
    if min(workers, len(tasks)) < 2 or not in_files:
        yield from ((done, result) for done, item in enumerate(inputs) for result in _read(item, options))
        return
    done = 0
    for task, results in zip(tasks, _in_parallel(tasks, options, min(workers, len(tasks))), strict=True):
        done += len(task)
        yield from ((done, result) for result in results)


def _in_parallel(
    tasks: list[list[Input]], options: ImportOptions, workers: int
) -> Iterator[list[FileResult]]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent, (SPORTS,))
    waiting: deque[Future] = deque()
    try:
        for task in tasks:
            waiting.append(pool.submit(_read_task, task, options))
            if len(waiting) > 2 * workers:  # so that a season never waits in memory
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool as error:
        raise SportsimError("a reading process died, perhaps for lack of memory; try --workers 1") from error
    finally:
        pool.shutdown(wait=not waiting, cancel_futures=True)


def _follow_parent(sports: dict[str, Sport]) -> None:
    """Learn the parent's sports. Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    SPORTS.update(sports)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _read_task(task: list[Input], options: ImportOptions) -> list[FileResult]:
    return [result for item in task for result in _read(item, options)]


def _read(item: Input, options: ImportOptions) -> Iterator[FileResult]:
    if isinstance(item.source, Path) and is_archive(item.source):
        yield from (
            replace(result, archive=item.source.absolute()) for result in _archive(item.source, options)
        )
    else:
        result = _attempt(item.name, partial(_single, item, options, lambda path: read_file(Path(path))))
        # `split_named_by` takes a relative path for one within an archive.
        yield replace(result, path=result.path and Path(result.path).absolute())


def _attempt(name: str, read: Callable[[], FileResult]) -> FileResult:
    try:
        with np.errstate(all="ignore"):  # absurd numbers are refused by the checks that follow them
            return replace(read(), name=name)
    except (SportsimError, OSError, MemoryError) as error:
        return _failure(name, error)


def _failure(name: str, error: Exception) -> FileResult:
    cause = "needs more memory than there is" if isinstance(error, MemoryError) else str(error)
    # A cause may quote the file, whose bytes must not reach a terminal as commands.
    line = " ".join((getattr(error, "strerror", None) or cause).split())[:1500]
    return FileResult(name, error="".join(letter if letter.isprintable() else "?" for letter in line))


def _single(item: Input, options: ImportOptions, content: Callable[[PurePath], bytes]) -> FileResult:
    source = item.source
    if item.error:
        raise SportsimError(item.error)
    if isinstance(source, Path):
        return _file(plain_name(source.absolute()), content(source), options)
    if isinstance(source, VendorMatch):
        source = load_match(
            source.vendor, {role: content(name) for role, name in source.files.items()}, options
        )
    if not is_dataset(source):
        return FileResult(item.name, read_table(InputTable.of(source), options))
    contents = FileContents.cut([read_dataset(source, options)])
    check_plays(contents.plays, "rising")  # vendors state their times
    return FileResult(item.name, contents, path=PurePath(item.name) if source is not item.source else None)


def _file(name: PurePath, data: bytes, options: ImportOptions) -> FileResult:
    if not data or data.isspace():
        raise SportsimError("is empty")
    format = options.format or recognise(name, data)
    if format != "scoring":
        return FileResult(name.name, read_plays(format, name, data, options), path=name)
    play = read_scoring(data, name)
    contents = FileContents(read_as=(f"scoring: basketball in ft from a corner, at {play.hz:.4g} Hz",))
    contents.keep(play)
    return FileResult(name.name, contents, scoring=(name, play), path=name)


def _archive(path: Path, options: ImportOptions) -> Iterator[FileResult]:
    parts: dict[VendorFile, bytes] = {}
    found = False
    try:
        for name, data in members(path, is_wanted):
            found = True
            if is_archive(name) or plain_name(name) != name:
                yield FileResult(
                    f"{path} ({name})", error="is an archive inside an archive; unpack the outer one"
                )
            elif (
                options.format in (None, "vendor")
                and not is_scoring(data)
                and (part := VendorFile.of(name, data))
            ):
                parts[part] = data
            else:
                yield _attempt(f"{path} ({name})", partial(_file, name, data, options))
    except (SportsimError, OSError, MemoryError) as error:
        yield _failure(str(path), error)
        return
    contents = {part.name: data for part, data in parts.items()}
    for item in pair_up(list(parts)).values():
        yield _attempt(f"{path} ({item.name})", partial(_single, item, options, contents.__getitem__))
    if not found:
        yield FileResult(str(path))
