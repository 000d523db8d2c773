"""Sizes past which input is refused. Each is well above real use: a game's JSON is about 110 MB."""

from sportsim.errors import SportsimError

MAX_BYTES = 1 << 30  # of a file, or of everything in an archive once unpacked
MAX_MEMBERS = 500_000  # of an archive
MAX_FRAMES = 1_000_000  # of one recording: 11 hours at 25 Hz


def check_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise SportsimError(f"holds more than the limit of {limit:,} {what}")
