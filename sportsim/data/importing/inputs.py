"""Listing what to read: folders are expanded, and a vendor's files are grouped by match."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath
from typing import Any

from sportsim._util.files import expanded
from sportsim.data.readers.files.archives import is_archive, plain_name, read_file
from sportsim.data.readers.formats import SUFFIXES
from sportsim.data.readers.vendors.matches import HEAD_BYTES, VendorFile, VendorMatch, find_match
from sportsim.data.store import MANIFEST
from sportsim.errors import SportsimError


@dataclass(frozen=True)
class Input:
    """A file or archive, a vendor's match, an object in memory, or the reason why a path is none of these."""

    name: str
    source: Any = None
    error: str | None = None

    @property
    def size(self) -> int:
        """The bytes on disk."""
        files = self.source.files.values() if isinstance(self.source, VendorMatch) else [self.source]
        return sum(file.stat().st_size for file in files if isinstance(file, Path) and file.is_file())


def is_wanted(name: PurePath) -> bool:
    """Whether a file in a folder or archive is looked at."""
    return not name.name.startswith(".") and (is_archive(name) or plain_name(name).suffix.lower() in SUFFIXES)


def find_inputs(sources: Iterable[Any], vendors: bool) -> list[Input]:
    found: list[Input] = []
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | PurePath):
            found += _expand(expanded(source))
        else:
            found.append(Input(f"input {number} ({type(source).__name__})", source))
    return _with_matches(found) if vendors else found


def _expand(path: Path) -> list[Input]:
    if not path.is_dir():
        return [Input(str(path), path)]
    if (path / MANIFEST).is_file():
        return [Input(str(path), error="is a replay store already; `sportsim export` makes a table of it")]
    every = sorted(path.rglob("*"))
    ours = {file.parent for file in every if file.name == MANIFEST}
    ours |= {folder for folder in every if folder.name.startswith(".")}
    files = [file for file in every if is_wanted(file) and file.is_file() and ours.isdisjoint(file.parents)]
    return [Input(str(file), file) for file in files] or [Input(str(path), error="has no tracking files")]


def _with_matches(inputs: list[Input]) -> list[Input]:
    @cache
    def part(file: Path) -> VendorFile | None:
        try:
            return None if is_archive(file) else VendorFile.of(file, read_file(file, HEAD_BYTES))
        except SportsimError, OSError:
            return None  # it is reported when it is read

    def beside(file: PurePath) -> list[VendorFile]:
        return [found for other in Path(file).parent.iterdir() if is_wanted(other) and (found := part(other))]

    parts = {
        i: found
        for i, item in enumerate(inputs)
        if isinstance(item.source, Path) and (found := part(item.source))
    }
    matches = pair_up(list(parts.values()), beside)
    paired = [matches.get(parts[i].name) if i in parts else item for i, item in enumerate(inputs)]
    return [item for item in paired if item is not None]


def pair_up(
    parts: list[VendorFile], beside: Callable[[PurePath], list[VendorFile]] = lambda name: []
) -> dict[PurePath, Input]:
    """An input for each tracking file, and an error for each other part that no tracking file could use."""
    inputs: dict[PurePath, Input] = {}
    for part in parts:
        try:
            if match := find_match(part, parts, beside):
                inputs[part.name] = Input(str(part.name), match)
        except SportsimError as error:
            inputs[part.name] = Input(str(part.name), error=str(error))
    tracked = {vendor for part in parts if part.name in inputs for vendor, _ in part.kinds}
    for part in parts:
        if tracked.isdisjoint(vendors := sorted({vendor for vendor, _ in part.kinds})):
            error_line = f"is only a part of a {' or '.join(vendors)} match; give its tracking file too"
            inputs[part.name] = Input(str(part.name), error=error_line)
    return inputs
