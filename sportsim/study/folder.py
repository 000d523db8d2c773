"""A study's folder: the key that says which clip is whose, the clips, and the votes."""

import hmac
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from sportsim._util.files import expanded
from sportsim._util.outputs import OutputKind
from sportsim._util.records import locate, read_whole
from sportsim._util.versions import Versioned, read_versioned
from sportsim.errors import SportsimError

FORMAT, VERSION = "sportsim-study", 1
KEY, CLIPS, VOTES = "study.json", "clips", "votes.sqlite"
CLIP_DATE = 946_684_800  # of every clip's file, so that the dates tell a judge nothing
REPLAY, SCRAMBLED = "replay", "scrambled"  # the sources that are not policies

type Group = Literal["expert", "non-expert"]
type Choice = Literal["left", "tie", "right"]


class Case(msgspec.Struct, frozen=True):
    """An opening, which the clips of a pair share."""

    play: int  # its row in the store
    start: int  # its first frame there, at the study's rate
    moving: list[int]  # the agents that move on after the burn-in


class Pair(msgspec.Struct, frozen=True):
    """One question. An attention check's first source is the right answer."""

    case: int
    sources: tuple[str, str]
    clips: tuple[str, str]
    check: bool = False


class StudyKey(Versioned):
    """A study's settings, and which clip is whose. No judge may see it."""

    secret: str  # every shuffle and public id derives from it, since a seed could be guessed
    sport: str
    replays: str  # the digest of the plays that the cases were drawn from
    preset: str
    seed: int
    hz: float
    burn_in: int
    steps: int
    cases: list[Case]
    pairs: list[Pair]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Study:
    path: Path
    key: StudyKey

    @property
    def comparisons(self) -> dict[tuple[str, str], list[int]]:
        """The numbers of the pairs that set each two sources against each other."""
        found: dict[tuple[str, str], list[int]] = {}
        for number, pair in enumerate(self.key.pairs):
            if not pair.check:
                found.setdefault(pair.sources, []).append(number)
        return found

    @property
    def checks(self) -> list[int]:
        return [number for number, pair in enumerate(self.key.pairs) if pair.check]

    @property
    def invitation(self) -> str:
        return self.code("invitation")

    def clip(self, name: str) -> Path:
        return locate(self.path, STUDY.name, f"{CLIPS}/{name}.mp4")

    def code(self, *parts: object) -> str:
        """32 hex digits of a keyed hash of `parts`, which tell nothing to someone without the secret."""
        return hmac.digest(self.key.secret.encode(), msgspec.json.encode(parts), "sha256")[:16].hex()


def open_study(source: str | Path | Study) -> Study:
    if isinstance(source, Study):
        return source
    path = expanded(source).resolve()
    return Study(path, read_whole(path, STUDY.name, lambda located: _read_key(located(KEY))))


def _read_key(file: Path) -> StudyKey:
    return read_versioned(file, StudyKey, FORMAT, VERSION, "a study")


def encode_key(key: StudyKey) -> bytes:
    return msgspec.json.format(msgspec.json.encode(key))


def _recognise(folder: Path) -> list[str]:
    """A key laid out as we write it, and those of its clips that still have the date that we gave them."""
    try:
        key = _read_key(folder / KEY)
    except SportsimError:
        return []
    clips = {f"{CLIPS}/{clip}.mp4" for pair in key.pairs for clip in pair.clips}
    is_unedited = (folder / KEY).read_bytes() == encode_key(key)
    return [KEY] * is_unedited + [name for name in unedited_clips(folder) if name in clips]


def unedited_clips(folder: Path) -> list[str]:
    clips = folder.glob(f"{CLIPS}/*.mp4")
    return [f"{CLIPS}/{clip.name}" for clip in clips if clip.lstat().st_mtime == CLIP_DATE]


STUDY = OutputKind("study", (KEY,), _recognise)
