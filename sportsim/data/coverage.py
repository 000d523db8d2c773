"""What a policy has learned from, so that it is known again however it was cut, labelled or resampled."""

import msgspec
import numpy as np

from sportsim.data.replays import Replays
from sportsim.data.signatures import find_moments, landmarks
from sportsim.data.splits import canonical_id

_IDENTITY = ("game_id", "period", "clock_start", "clock_end", "fingerprint")
# A very great many formations share a signature this short, so no position can be worked out from it.
_SIGNATURE_BYTES = 6
_BITS = 8 * _SIGNATURE_BYTES


class Coverage(msgspec.Struct):
    """A set of play: whole games, stretches of games' clocks, and moments known by their positions alone.

    `Coverage()` is an unknown history: joined to any other, it makes that one incomplete.
    """

    games: set[str] = set()
    spans: dict[str, list[tuple[float, float]]] = {}  # "game/period" to (start, end) clocks
    fingerprints: set[int] = set()  # of whole plays; only 0.1.0 recorded them
    signatures: bytes = b""  # the first bytes of each landmark's, sorted, so that they hold no order of time
    complete: bool = False  # whether `signatures` covers all that the policy learned from

    def __post_init__(self) -> None:
        if len(self.signatures) % _SIGNATURE_BYTES:
            raise ValueError("its signatures are cut short")

    @classmethod
    def of(cls, replays: Replays) -> Coverage:
        """All that these plays give away: themselves and, if they were split by game, their whole games."""
        signatures = landmarks(replays.tracks).signatures >> np.uint64(64 - _BITS)
        coverage = cls(signatures=_packed(signatures), complete=True)
        for game, period, start, end, _ in identities(replays):
            if game is not None and replays.split_by == "game":
                coverage.games.add(canonical_id(game))
            elif game is not None and start is not None:
                coverage.spans.setdefault(period_key(game, period), []).append(
                    (round(start, 2), round(end, 2))
                )
        return coverage

    def __or__(self, other: Coverage) -> Coverage:
        return Coverage(
            self.games | other.games,
            {key: self.spans.get(key, []) + other.spans.get(key, []) for key in self.spans | other.spans},
            self.fingerprints | other.fingerprints,
            _packed(_unpacked(self.signatures + other.signatures)),
            self.complete and other.complete,
        )

    def overlaps(self, replays: Replays) -> np.ndarray:
        """(P,) whether any part of each play is covered."""
        games = set(map(canonical_id, self.games))
        covered = np.array(
            [
                fingerprint in self.fingerprints
                or (game is not None and canonical_id(game) in games)
                or any(start > b and end < a for a, b in self._spans(game, period) if start is not None)
                for game, period, start, end, fingerprint in identities(replays)
            ],
            bool,
        )
        rest = np.flatnonzero(~covered)
        covered[rest[find_moments(_unpacked(self.signatures), replays[rest].tracks, _BITS).plays]] = True
        return covered

    def _spans(self, game: str | None, period: int | None) -> list[tuple[float, float]]:
        return [] if game is None else self.spans.get(period_key(game, period), [])


def _packed(signatures: np.ndarray) -> bytes:
    return np.unique(signatures).astype("<u8").view(np.uint8).reshape(-1, 8)[:, :_SIGNATURE_BYTES].tobytes()


def _unpacked(packed: bytes) -> np.ndarray:
    rows = np.frombuffer(packed, np.uint8).reshape(-1, _SIGNATURE_BYTES)
    return np.pad(rows, ((0, 0), (0, 8 - _SIGNATURE_BYTES))).view("<u8")[:, 0]


def period_key(game: str, period: int | None) -> str:
    return f"{canonical_id(game)}/{period}"


def identities(replays: Replays) -> zip:
    return zip(*(replays.column(name).to_pylist() for name in _IDENTITY), strict=True)
