"""Names that may mean either something that sportsim provides or a user's folder."""

from pathlib import Path

from sportsim.errors import SportsimError

OURS = "sportsim:"  # before a name, it means what sportsim provides, whatever folders there are


def refuse_ambiguous(name: str, theirs: Path, ours: Path, what: str) -> None:
    """Raise, unless the two existing paths that `name` fits are the same."""
    if not theirs.samefile(ours):
        raise SportsimError(
            f"{name!r} is ambiguous: write ./{name} for the folder {theirs.absolute()}, or {OURS}{name} for {what}"
        )
