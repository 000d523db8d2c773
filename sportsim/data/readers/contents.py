"""What a reader gives for one file."""

from collections.abc import Iterable
from dataclasses import dataclass

from sportsim.data.cutting.plays import Cuts, cut_possessions
from sportsim.data.recording import Recording

_LONGEST_EXCERPT = 300.0  # seconds


@dataclass
class FileContents(Cuts):
    """A file's plays, and how it was read."""

    read_as: tuple[str, ...] = ()
    excerpt: Recording | None = (
        None  # its frames, if they are a short part of a game that other files may overlap
    )

    @classmethod
    def cut(cls, recordings: Iterable[Recording | None]) -> FileContents:
        found = list(filter(None, recordings))
        contents = cls(read_as=tuple(sorted({recording.read_as for recording in found})))
        for recording in found:
            contents.extend(cut_possessions(recording))
        if len(found) == 1 and len(found[0].time) < _LONGEST_EXCERPT * found[0].hz:
            contents.excerpt = found[0]
        return contents
