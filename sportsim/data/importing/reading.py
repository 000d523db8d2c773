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

from sportsim.data.cutting.plays import Cuts
from sportsim.data.importing.inputs import Input, is_wanted, pair_up
from sportsim.data.play import Play
from sportsim.data.readers.files.archives import is_archive, members, plain_name, read_file
from sportsim.data.readers.formats import cut_all, keep_all, read_plays, read_table, recognise
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.published.scoring import read_scoring
from sportsim.data.readers.tables.table import InputTable
from sportsim.data.readers.vendors.kloppy_datasets import is_dataset, read_dataset
from sportsim.data.readers.vendors.loading import load_match
from sportsim.data.readers.vendors.matches import VendorFile, VendorMatch
from sportsim.errors import SportsimError
from sportsim.sports import SPORTS, Sport

DUPLICATE = "already stored"
_BYTES_A_TASK = 4 << 20  # less than this is not worth sending to a process


@dataclass(frozen=True)
class FileResult:
    """What one file gave."""

    name: str
    cuts: Cuts = field(default_factory=Cuts)
    error: str | None = None
    scoring: tuple[PurePath, Play] | None = None  # a Scoring file's path, and its play uncut
    path: PurePath | None = None  # the file that the plays came from; in an archive, its path there
    read_as: tuple[str, ...] = ()  # the sport, coordinate system and rate that were taken


def read_all(inputs: list[Input], options: ImportOptions, workers: int) -> Iterator[tuple[int, FileResult]]:
    """Each result, with how many inputs are done. Their order does not depend on `workers`."""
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
        yield from _archive(item.source, options)
    else:
        yield _attempt(item.name, partial(_single, item, options, lambda path: read_file(Path(path))))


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
    cuts = (
        cut_all([read_dataset(source, options)])
        if is_dataset(source)
        else read_table(InputTable.of(source), options)
    )
    return FileResult(
        item.name, cuts, path=PurePath(item.name) if isinstance(item.source, VendorMatch) else None
    )


def _file(name: PurePath, data: bytes, options: ImportOptions) -> FileResult:
    if not data or data.isspace():
        raise SportsimError("is empty")
    format = options.format or recognise(name, data)
    if format != "scoring":
        return FileResult(name.name, read_plays(format, name, data, options), path=name)
    play = read_scoring(data, name)
    return FileResult(name.name, keep_all([play]), scoring=(name, play), path=name)


def _archive(path: Path, options: ImportOptions) -> Iterator[FileResult]:
    parts: dict[VendorFile, bytes] = {}
    found = False
    try:
        for name, data in (member for member in members(path) if is_wanted(member[0])):
            found = True
            if is_archive(name) or plain_name(name) != name:
                yield FileResult(
                    f"{path} ({name})", error="is an archive inside an archive; unpack the outer one"
                )
            elif options.format in (None, "vendor") and (part := VendorFile.of(name, data)):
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
