"""Soccer vendors' files: knowing each by how it starts, finding the rest of its match, and having kloppy read them."""

import io
import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from sportsim.errors import SportsimError
from sportsim.extras import require
from sportsim.tracking.readers.limits import MAX_FRAMES
from sportsim.tracking.readers.options import Options
from sportsim.tracking.sports import SOCCER

HEAD_BYTES = 4096


@dataclass(frozen=True)
class Vendor:
    name: str
    loader: str  # in kloppy
    signs: dict[str, bytes]  # each file that the loader takes, tracking first, to a pattern near its start

    @property
    def tracking(self) -> str:
        return next(iter(self.signs))


_MATCH_XML = rb"|<match\s[^>]*iFrameRateFps"  # TRACAB's layout, which Second Spectrum also writes
VENDORS = [
    Vendor("Metrica", "metrica.load_tracking_csv", {"home_data": rb"^,,,Home,", "away_data": rb"^,,,Away,"}),
    Vendor(
        "Metrica EPTS",
        "metrica.load_tracking_epts",
        {"raw_data": rb"^\d+:(?:NaN|-?\d\.\d+)?,[^;:\n]*;", "meta_data": rb"<GlobalConfig>"},
    ),
    Vendor(
        "PFF",
        "pff.load_tracking",
        {
            "raw_data": rb'"gameRefId"',
            "meta_data": rb'"awayTeamKit"',
            "roster_meta_data": rb'"positionGroupType"',
        },
    ),
    Vendor(
        "Second Spectrum",
        "secondspectrum.load",
        {"raw_data": rb'"frameIdx"', "meta_data": rb'"startFrameClock"' + _MATCH_XML},
    ),
    Vendor(
        "Signality",
        "signality.load",
        {
            "raw_data_feeds": rb'"utc_time"',
            "meta_data": rb'"deployment_state"',
            "venue_information": rb'"pitch_size"',
        },
    ),
    Vendor(
        "SkillCorner",
        "skillcorner.load",
        {
            "raw_data": rb'"possession":\s*\{\s*"(?:player_id|trackable_object|group)"',
            "meta_data": rb'"home_team_score"',
        },
    ),
    Vendor(
        "Sportec",
        "sportec.load_tracking",
        {"raw_data": rb"<Positions\b", "meta_data": rb"<MatchInformation\b"},
    ),
    Vendor(
        "Stats Perform",
        "statsperform.load_tracking",
        {"ma25_data": rb"^\d+;\d+,\d+,\d+:", "ma1_data": rb'"matchInfo"|<matchInfo\b'},
    ),
    Vendor(
        "TRACAB",
        "tracab.load",
        {"raw_data": rb'^\d+:-?\d+,\d+,-?\d+,|"FrameData"', "meta_data": rb"PitchShortSide" + _MATCH_XML},
    ),
]


@dataclass(frozen=True)
class Part:
    """A file of a vendor's, and the (vendor, argument) pairs that it could be."""

    name: PurePath
    kinds: frozenset[tuple[str, str]]

    @classmethod
    def of(cls, name: PurePath, head: bytes) -> "Part | None":
        head = head[:HEAD_BYTES].removeprefix(b"\xef\xbb\xbf").lstrip()
        kinds = {(v.name, role) for v in VENDORS for role, sign in v.signs.items() if re.search(sign, head)}
        return cls(name, frozenset(kinds)) if kinds else None


@dataclass(frozen=True)
class Match:
    vendor: Vendor
    files: dict[str, PurePath]  # by the loader's argument


def find_match(part: Part, *neighbours: list[Part]) -> Match | None:
    """The match whose tracking `part` is, if it is tracking. Its other files come from the first list to have them."""
    vendor = next((v for v in VENDORS if (v.name, v.tracking) in part.kinds), None)
    if vendor is None:
        return None
    files = {vendor.tracking: part.name}
    for role in list(vendor.signs)[1:]:
        found = next(
            filter(None, ([p.name for p in near if (vendor.name, role) in p.kinds] for near in neighbours)),
            [],
        )
        what = f"is {vendor.name} tracking, whose {role.replace('meta_data', 'metadata').replace('_', ' ')}"
        if not found:
            raise SportsimError(f"{what} file was not found; give that too, or put it in the same folder")
        closest = max(_likeness(part.name, name) for name in found)
        best = sorted({name for name in found if _likeness(part.name, name) == closest})
        if len(best) > 1:
            raise SportsimError(
                f"{what} may be {best[0].name} or {best[1].name}; give it with only the right one"
            )
        files[role] = best[0]
    return Match(vendor, files)


def _likeness(name: PurePath, other: PurePath) -> tuple[bool, int]:
    """Files of one match share a folder, and words or an id in their names."""
    ours, theirs = (set(re.findall(r"[^\W_]+", path.name.split(".")[0].casefold())) for path in (name, other))
    return name.parent == other.parent, len(ours & theirs)


def load_match(vendor: Vendor, files: dict[str, bytes], options: Options) -> Any:
    """kloppy's dataset. It is given bytes, never a name, which it might take for an address."""
    module, function = vendor.loader.split(".")
    load = getattr(require(f"kloppy.{module}", "soccer"), function)
    arguments: dict[str, Any] = {role: io.BytesIO(data) for role, data in files.items()}
    if module == "signality":
        arguments[vendor.tracking] = [arguments[vendor.tracking]]
    if module == "statsperform":
        arguments["pitch_length"], arguments["pitch_width"] = options.field or (SOCCER.length, SOCCER.width)
    try:
        return load(**arguments, limit=MAX_FRAMES + 1)
    except Exception as error:  # on damaged files, kloppy lets through whatever its parsers raise
        cause = " ".join(str(error).split())[:200]
        raise SportsimError(
            f"is not whole {vendor.name} data (kloppy: {type(error).__name__}: {cause})"
        ) from error
