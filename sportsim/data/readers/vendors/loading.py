"""Soccer vendors' files: how each starts, and how kloppy reads them."""

import codecs
import io
import re
from dataclasses import dataclass
from typing import Any

from sportsim._util.extras import require
from sportsim.data.readers.limits import MAX_FRAMES
from sportsim.data.readers.options import ImportOptions
from sportsim.errors import SportsimError
from sportsim.sports import SOCCER


@dataclass(frozen=True)
class Vendor:
    name: str
    loader: str  # in kloppy
    signs: dict[str, bytes]  # each file that the loader takes, tracking first, to a pattern near its start

    @property
    def tracking(self) -> str:
        return next(iter(self.signs))


_MATCH_XML = rb"|<match\s[^>]*iFrameRateFps"  # TRACAB's layout, which Second Spectrum also writes
_METRICA = rb'(?i)(?:^|[\r\n])(?:[" ]*[,;\t]){3}[" ]*%b[" ]*[,;\t]'
_SIGNS = {
    ("Metrica", "metrica.load_tracking_csv"): {
        "home_data": _METRICA % b"Home",
        "away_data": _METRICA % b"Away",
    },
    ("Metrica EPTS", "metrica.load_tracking_epts"): {
        "raw_data": rb"^\d+:(?:NaN|-?\d\.\d+)?,[^;:\n]*;",
        "meta_data": rb"<GlobalConfig>",
    },
    ("PFF", "pff.load_tracking"): {
        "raw_data": rb'"gameRefId"',
        "meta_data": rb'"awayTeamKit"',
        "roster_meta_data": rb'"positionGroupType"',
    },
    ("Second Spectrum", "secondspectrum.load"): {
        "raw_data": rb'"frameIdx"',
        "meta_data": rb'"startFrameClock"' + _MATCH_XML,
    },
    ("Signality", "signality.load"): {
        "raw_data_feeds": rb'"utc_time"',
        "meta_data": rb'"deployment_state"',
        "venue_information": rb'"pitch_size"',
    },
    ("SkillCorner", "skillcorner.load"): {
        "raw_data": rb'"possession":\s*\{\s*"(?:player_id|trackable_object|group)"',
        "meta_data": rb'"home_team_score"',
    },
    ("Sportec", "sportec.load_tracking"): {
        "raw_data": rb"<Positions\b",
        "meta_data": rb"<MatchInformation\b",
    },
    ("Stats Perform", "statsperform.load_tracking"): {
        "ma25_data": rb"^\d+;\d+,\d+,\d+:",
        "ma1_data": rb'"matchInfo"|<matchInfo\b',
    },
    ("TRACAB", "tracab.load"): {
        "raw_data": rb'^\d+:-?\d+,\d+,-?\d+,|"FrameData"',
        "meta_data": rb"PitchShortSide" + _MATCH_XML,
    },
}
VENDORS = [Vendor(name, loader, signs) for (name, loader), signs in _SIGNS.items()]


def load_match(vendor: Vendor, files: dict[str, bytes], options: ImportOptions) -> Any:
    """kloppy's dataset. It is given bytes, never a name, which it might take for an address."""
    module, function = vendor.loader.split(".")
    load = getattr(require(f"kloppy.{module}", "soccer"), function)
    tidy = _plain_metrica if vendor.name == "Metrica" else _plain_lines
    files = {role: tidy(data.removeprefix(codecs.BOM_UTF8)) for role, data in files.items()}
    arguments: dict[str, Any] = {role: io.BytesIO(data) for role, data in files.items()}
    if module == "signality":
        arguments[vendor.tracking] = [files[vendor.tracking]]
    if module == "statsperform":
        arguments["pitch_length"], arguments["pitch_width"] = options.field or (SOCCER.length, SOCCER.width)
    try:
        dataset = load(**arguments, limit=MAX_FRAMES + 1)
    except Exception as error:  # on damaged files, kloppy lets through whatever its parsers raise
        cause = " ".join(str(error).split())[:200]
        raise SportsimError(
            f"is not whole {vendor.name} data (kloppy: {type(error).__name__}: {cause})"
        ) from error
    if module == "signality" and (phase := re.search(rb'"phase":\s*(\d)', files[vendor.tracking])):
        dataset.metadata.periods[0].id = int(phase[1])  # a file is one period, which kloppy calls the first
    return dataset


def _plain_lines(data: bytes) -> bytes:
    """Without the empty lines that kloppy's parsers stop at."""
    return b"\n".join(line for line in data.splitlines() if line.strip())


def _plain_metrica(data: bytes) -> bytes:
    """Metrica's CSV as published, from one that has been through a spreadsheet."""
    start = re.search(_METRICA % b"(?:Home|Away)", data)
    if start is None:
        return data
    separator = start[0][-1:]
    text = data[start.start() :].translate(bytes.maketrans(b"," + separator, b".,"), delete=b'" ')
    lines = [line for line in text.splitlines() if line.strip(b",\t")]
    width = lines[-1].rstrip(b",").count(b",") + 1
    if any(line.rstrip(b",").count(b",") >= width for line in lines):
        raise SportsimError("is not whole Metrica data: its last row is cut short")
    return b"\n".join(b",".join(line.split(b",")[:width]) for line in lines)
