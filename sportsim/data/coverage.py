"""What a policy has learned from, so that it is known again however it was cut."""

import msgspec
import numpy as np

from sportsim.data.replays import Replays
from sportsim.data.splits import canonical_id

_IDENTITY = ("game_id", "period", "clock_start", "clock_end", "fingerprint")
MOST_FINGERPRINTS = 10_000  # of plays that have ids too: 200 kB of a manifest


class Coverage(msgspec.Struct):
    """A set of play: whole games, stretches of games' clocks, and plays known by their positions alone."""

    games: set[str] = set()
    spans: dict[str, list[tuple[float, float]]] = {}  # "game/period" to (start, end) clocks
    fingerprints: set[int] = set()

    @classmethod
    def of(cls, replays: Replays) -> Coverage:
        """All that these plays give away: their whole games if they were split by game, else themselves."""
        coverage = cls()
        for game, period, start, end, fingerprint in identities(replays):
            if game is not None and replays.split_by == "game":
                coverage.games.add(canonical_id(game))
            else:
                coverage._note(game, period, start, end, fingerprint)
            if len(replays) <= MOST_FINGERPRINTS:  # for copies that have lost their ids
                coverage.fingerprints.add(fingerprint)
        return coverage

    def __or__(self, other: Coverage) -> Coverage:
        spans = {key: self.spans.get(key, []) + other.spans.get(key, []) for key in self.spans | other.spans}
        return Coverage(self.games | other.games, spans, self.fingerprints | other.fingerprints)

    def overlaps(self, replays: Replays) -> np.ndarray:
        """(P,) whether any part of each play is covered."""
        return np.array(
            [
                fingerprint in self.fingerprints
                or (game is not None and canonical_id(game) in self.games)
                or any(start > b and end < a for a, b in self._spans(game, period) if start is not None)
                for game, period, start, end, fingerprint in identities(replays)
            ],
            bool,
        )

    def can_check(self, replays: Replays) -> bool:
        """Whether `overlaps` can be trusted: both sides have game ids, or their plays are cut alike."""
        if (self.games or self.spans) and not replays.column("game_id").null_count:
            return True
        return not self.fingerprints.isdisjoint(replays.store.index["fingerprint"].to_pylist())

    def _note(
        self, game: str | None, period: int | None, start: float | None, end: float, fingerprint: int
    ) -> None:
        if game is None or start is None:
            self.fingerprints.add(fingerprint)
        else:
            self.spans.setdefault(period_key(game, period), []).append((round(start, 2), round(end, 2)))

    def _spans(self, game: str | None, period: int | None) -> list[tuple[float, float]]:
        return [] if game is None else self.spans.get(period_key(game, period), [])


def period_key(game: str, period: int | None) -> str:
    return f"{canonical_id(game)}/{period}"


def identities(replays: Replays) -> zip:
    return zip(*(replays.column(name).to_pylist() for name in _IDENTITY), strict=True)
