"""Grouping a vendor's files by match, so that each tracking file is read with its metadata."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

from sportsim.data.readers.vendors.loading import VENDORS, Vendor
from sportsim.errors import SportsimError

HEAD_BYTES = 4096


@dataclass(frozen=True)
class VendorFile:
    """A file of a vendor's, and the (vendor, argument) pairs that it could be."""

    name: PurePath
    kinds: frozenset[tuple[str, str]]

    @classmethod
    def of(cls, name: PurePath, head: bytes) -> VendorFile | None:
        head = head[:HEAD_BYTES].removeprefix(b"\xef\xbb\xbf").lstrip(b" \r\n")
        kinds = {(v.name, role) for v in VENDORS for role, sign in v.signs.items() if re.search(sign, head)}
        return cls(name, frozenset(kinds)) if kinds else None


@dataclass(frozen=True)
class VendorMatch:
    vendor: Vendor
    files: dict[str, PurePath]  # by the loader's argument


def find_match(
    part: VendorFile, given: list[VendorFile], beside: Callable[[PurePath], list[VendorFile]]
) -> VendorMatch | None:
    """The match whose tracking `part` is, if it is tracking. Its other files are among those given, or beside it."""
    vendor = next((v for v in VENDORS if (v.name, v.tracking) in part.kinds), None)
    if vendor is None:
        return None
    files = {vendor.tracking: part.name}

    def suitable(parts: list[VendorFile], role: str, any_id: bool = False) -> set[PurePath]:
        names = (other.name for other in parts if (vendor.name, role) in other.kinds)
        return {name for name in names if any_id or not _ids_differ(part.name, name)}

    for role in list(vendor.signs)[1:]:
        found = suitable(given, role, len(given) == len(vendor.signs)) or suitable(beside(part.name), role)
        what = f"is {vendor.name} tracking, whose {role.replace('meta_data', 'metadata').replace('_', ' ')}"
        if not found:
            raise SportsimError(f"{what} file was not found; give that too, or put it in the same folder")
        likeness = {n: (n.parent == part.name.parent, len(_words(n) & _words(part.name))) for n in found}
        best = sorted(name for name in found if likeness[name] == max(likeness.values()))
        if len(best) > 1:
            raise SportsimError(
                f"{what} may be {best[0].name} or {best[1].name}; give it with only the right one"
            )
        files[role] = best[0]
    return VendorMatch(vendor, files)


@lru_cache(10_000)
def _words(name: PurePath) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.name.split(".")[0].casefold()))


def _ids_differ(name: PurePath, other: PurePath) -> bool:
    """Whether each name has something like an id, such as 2 or J03WPY, that the other lacks."""
    ours, theirs = ({w for w in _words(n) if re.fullmatch(r"\d|(?=.*\d).{5,}", w)} for n in (name, other))
    return bool(ours - theirs and theirs - ours)
