"""Writing a result, whole or not at all, without touching any file that is not ours.

A file is ours only while it has the hash that we recorded. `records` describes how a commit works.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from sportsim._util.files import WORKSPACES, expanded, flush, locked, move_over, replacing
from sportsim._util.records import latest_generation, locate, read_record, sha256_of, write_record
from sportsim.errors import SportsimError


@dataclass(frozen=True)
class OutputKind:
    """A sort of result, such as a store or a report.

    Args:
        name: The name of its workspace.
        files: The files that every such result has.
        recognise: Names the files that are evidently ours and unedited in a folder that has no record, as
            one from 0.1.0 has not.
        may_wait: Whether only sportsim reads it, so that a new file may wait in the workspace while the old
            one is open.
        writer: What to call a second writer.
    """

    name: str
    files: tuple[str, ...]
    recognise: Callable[[Path], Iterable[str]] = lambda folder: ()
    may_wait: bool = False
    writer: str = "process"

    @classmethod
    def of_file(cls, name: str, recognise: Callable[[Path], bool] = lambda file: False) -> OutputKind:
        return cls(
            name,
            (name,),
            lambda folder: [name] if (folder / name).is_file() and recognise(folder / name) else [],
        )

    def is_in(self, folder: Path) -> bool:
        return any(locate(folder, self.name, name).exists() for name in self.files)


class Output:
    """One result's place in a folder, while this process holds its lock. Write into `draft`, then `commit`."""

    def __init__(self, folder: Path, kind: OutputKind) -> None:
        self.folder, self.kind, self._workspace = folder, kind, folder / WORKSPACES / kind.name
        self._generation = latest_generation(self._workspace)
        self._record = read_record(self._workspace, self._generation)
        self._recognised: dict[str, str | None] = {}
        if not self.has_record:
            self._recognised = {name: sha256_of(folder / name) for name in kind.recognise(folder)}

    @property
    def draft(self) -> Path:
        return self._workspace / str(self._generation + 1)

    @property
    def has_record(self) -> bool:
        return bool(self._generation)

    @property
    def was_written(self) -> bool:
        """Whether we have written such a result here before."""
        return self.has_record or bool(self._recognised)

    def is_ours(self, name: str) -> bool:
        known = (hashes.get(name) for hashes in (self._record.files, self._record.replaced, self._recognised))
        hashes = set(known) - {None}
        return bool(hashes) and sha256_of(self.folder / name) in hashes

    def check(self) -> None:
        """Refuse now, before any work, if a file that the result needs the place of is not ours."""
        for name in (*self.kind.files, *self._record.files):
            self._check_place(name)

    def commit(self) -> None:
        """Make the draft the result."""
        files = {}
        for name in _files_in(self.draft):
            flush(self.draft / name)
            sha256 = str(sha256_of(self.draft / name))
            if (
                self.is_ours(name) or sha256_of(self.folder / name) != sha256
            ):  # an equal file of the user's is left
                self._check_place(name)
                files[name] = sha256
        earlier = filter(self.is_ours, {*self._record.files, *self._record.replaced, *self._recognised})
        replaced = {name: str(sha256_of(self.folder / name)) for name in earlier}
        write_record(self._workspace, self._generation + 1, files, replaced)
        self._generation += 1
        self._record = read_record(self._workspace, self._generation)
        self.place()

    def place(self) -> None:
        """Move the committed files to their places, and delete the earlier ones that they leave over."""
        committed = self._workspace / str(self._generation)
        if not committed.is_dir():
            return
        try:
            for name in self._record.replaced.keys() - self._record.files.keys():
                if self.is_ours(name):
                    (self.folder / name).unlink()
                    _remove_empty_parents(self.folder, name)
            # The files that say what a folder is go last.
            for name in sorted(self._record.files, key=lambda name: (name == self.kind.files[0], name)):
                if (committed / name).exists():
                    self._check_place(name)
                    (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                    move_over(committed / name, self.folder / name)
        except PermissionError as error:
            if self.kind.may_wait:
                return
            raise SportsimError(
                f"cannot replace {self.folder / name}; close any program that has it open, and run this again"
            ) from error
        shutil.rmtree(committed, ignore_errors=True)

    def clear_workspace(self) -> None:
        """Delete drafts and earlier generations. One that a reader has open is left for the next writer."""
        generation = latest_generation(self._workspace)
        for entry in self._workspace.glob("[0-9]*"):
            if entry.name not in (str(generation), f"{generation}.json"):
                with suppress(OSError):
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

    def _check_place(self, name: str) -> None:
        blocked = [self.folder / parent for parent in Path(name).parents[:-1]]
        blocked = [path for path in blocked if path.is_symlink() or path.is_file()]
        if (self.folder / name).exists(follow_symlinks=False) and not self.is_ours(name):
            blocked.append(self.folder / name)
        if blocked:
            edited = name in self._record.files and blocked[0] == self.folder / name
            why = "has changed since sportsim wrote it" if edited else "is not known to be sportsim's"
            raise SportsimError(
                f"{blocked[0]} would be lost, and it {why}; move or delete it, or choose another path"
            )


def _files_in(draft: Path) -> list[str]:
    found = (file.relative_to(draft) for file in draft.rglob("*") if file.is_file())
    return sorted(file.as_posix() for file in found if WORKSPACES not in file.parts)


def _remove_empty_parents(folder: Path, name: str) -> None:
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


@contextmanager
def open_output(folder: Path, kind: OutputKind) -> Iterator[Output]:
    """Lock a result's place, first finishing or clearing away what a killed writer left there."""
    shown = folder / kind.name if kind.name in kind.files else folder
    with locked(
        folder / WORKSPACES / kind.name, f"another {kind.writer} is writing {shown}; wait for it to finish"
    ):
        output = Output(folder, kind)
        try:
            output.clear_workspace()
            output.place()
            output.draft.mkdir()
            yield output
        finally:
            output.clear_workspace()


def _refuse_if_taken(output: Output, path: str | Path, overwrite: bool) -> None:
    if not overwrite and output.kind.is_in(output.folder):
        advice = ", or overwrite it (--overwrite)" if any(map(output.is_ours, output.kind.files)) else ""
        raise SportsimError(f"{path} already exists; choose another path{advice}")
    output.check()


@contextmanager
def _open_folder(path: str | Path, overwrite: bool, kind: OutputKind) -> Iterator[Output]:
    folder = expanded(path)
    with open_output(folder, kind) as output:
        if not output.was_written and any(folder.glob("[!.]*")):
            raise SportsimError(f"{path} is a folder that holds other things; choose another path")
        _refuse_if_taken(output, path, overwrite)
        yield output


@contextmanager
def _open_file(path: str | Path, overwrite: bool, resembles: Callable[[Path], bool]) -> Iterator[Output]:
    file = expanded(path).resolve()
    if file.is_dir():
        raise SportsimError(f"{path} is a folder; choose another path")
    with open_output(file.parent, OutputKind.of_file(file.name, resembles)) as output:
        _refuse_if_taken(output, path, overwrite)
        yield output


def check_folder(path: str | Path, overwrite: bool, kind: OutputKind) -> None:
    """Refuse now, before the work, what `writing_folder` would refuse."""
    with _open_folder(path, overwrite, kind):
        pass


def check_file(path: str | Path, overwrite: bool, resembles: Callable[[Path], bool]) -> None:
    """Refuse now, before the work, what `writing_file` would refuse."""
    with _open_file(path, overwrite, resembles):
        pass


@contextmanager
def writing_folder(path: str | Path, overwrite: bool, kind: OutputKind) -> Iterator[Path]:
    """Give an empty folder, whose files become the result at `path` when the block succeeds."""
    with _open_folder(path, overwrite, kind) as output:
        yield output.draft
        output.commit()


def regenerate(path: Path, content: bytes) -> None:
    """Bring a generated file up to date. It may have come from git or a package, and so have no record."""
    if not (path.is_file() and path.read_bytes() == content):
        with writing_file(path, overwrite=True, resembles=lambda file: True) as draft:
            draft.write_bytes(content)


def check_regenerable(path: Path) -> None:
    """Refuse now, before the work, a file that `regenerate` could not replace."""
    check_file(path, overwrite=True, resembles=lambda file: True)


@contextmanager
def writing_file(
    path: str | Path, overwrite: bool, resembles: Callable[[Path], bool] = lambda file: False
) -> Iterator[Path]:
    """Give a path to write, which becomes the file at `path` when the block succeeds.

    A file with no record may be overwritten if it `resembles` what the caller writes. Nothing proves that such
    a file is unedited, so a copy of it is kept beside the new one.
    """
    with _open_file(path, overwrite, resembles) as output:
        file = output.folder / output.kind.name
        yield output.draft / file.name
        if file.exists() and not output.has_record:
            names = (file.with_stem(f"{file.stem}.earlier-{number}") for number in count(1))
            with replacing(next(name for name in names if not os.path.lexists(name))) as copy:
                shutil.copy2(file, copy)
        output.commit()
