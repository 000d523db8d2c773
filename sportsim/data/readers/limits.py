"""Sizes past which input is refused. Each is well above real use: a game's JSON is about 110 MB."""

from sportsim.errors import SportsimError

MAX_BYTES = 2 << 30  # of a file, or of everything in an archive once unpacked
MAX_MEMBERS = 500_000  # of an archive
MAX_FRAMES = 1_000_000  # of one recording: 11 hours at 25 Hz
MAX_VALUES = 50_000_000  # of a SportVU log, where a game has about 13 million
MAX_PLAYS = 500_000  # of one file of clips
MAX_ROWS = 50_000_000  # of a table
MAX_COLUMNS = 2_000
MAX_CELLS = 1_000_000_000
RATES = (1.0, 200.0)  # frames a second


def check_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise SportsimError(f"holds more than the limit of {limit:,} {what}")


def check_rate(hz: float) -> float:
    if not RATES[0] <= hz <= RATES[1]:
        raise SportsimError(f"a rate of {hz:.4g} Hz is outside the limits of {RATES[0]:g} to {RATES[1]:g} Hz")
    return hz
