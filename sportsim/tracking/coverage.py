"""Knowing a play again, however it was cut and whichever source it came from."""

import msgspec
import numpy as np

from sportsim.tracking.play import Play, runs
from sportsim.tracking.replays import Replays
from sportsim.tracking.splits import canonical_id

_IDENTITY = ("game_id", "period", "clock_start", "clock_end", "fingerprint")


class Coverage(msgspec.Struct):
    """A set of play: whole games, stretches of games' clocks, and plays known by their positions alone."""

    games: set[str] = set()
    spans: dict[str, list[tuple[float, float]]] = {}  # "game/period" to (start, end) clocks
    fingerprints: set[int] = set()

    @classmethod
    def of(cls, replays: Replays) -> "Coverage":
        """All that these plays give away: their whole games if they were split by game, else themselves."""
        coverage = cls()
        for game, period, start, end, fingerprint in _identities(replays):
            if game is not None and replays.split_by == "game":
                coverage.games.add(canonical_id(game))
            else:
                coverage._note(game, period, start, end, fingerprint)
        return coverage

    @classmethod
    def claimed_by(cls, replays: Replays) -> "Coverage":
        """What `claim` would hold after being given these plays."""
        coverage = cls()
        for identity in _identities(replays):
            coverage._note(*identity)
            coverage.fingerprints.add(identity[-1])
        return coverage

    def __or__(self, other: "Coverage") -> "Coverage":
        spans = {key: self.spans.get(key, []) + other.spans.get(key, []) for key in self.spans | other.spans}
        return Coverage(self.games | other.games, spans, self.fingerprints | other.fingerprints)

    def overlaps(self, replays: Replays) -> np.ndarray:
        """(P,) whether any part of each play is covered."""
        return np.array(
            [
                fingerprint in self.fingerprints
                or (game is not None and canonical_id(game) in self.games)
                or any(start > b and end < a for a, b in self._spans(game, period) if start is not None)
                for game, period, start, end, fingerprint in _identities(replays)
            ],
            bool,
        )

    def claim(self, play: Play) -> list[Play]:
        """Cover `play`, and give the parts of it that are new: none if most of it was covered before."""
        if play.fingerprint in self.fingerprints:
            return []
        self.fingerprints.add(play.fingerprint)
        if play.clock is None or play.game_id is None:
            return [play]
        starts, ends = np.array(self._spans(play.game_id, play.period), np.float32).reshape(-1, 2).T
        new = np.all((play.clock[:, None] > starts) | (play.clock[:, None] < ends), axis=1)
        parts = runs(new) if new.mean() > 0.5 else []
        spans = self.spans.setdefault(_key(play.game_id, play.period), [])
        spans += [(float(play.clock[a]), float(play.clock[b - 1])) for a, b in parts]
        return [play.cut(a, b) for a, b in parts]

    def _note(
        self, game: str | None, period: int | None, start: float | None, end: float, fingerprint: int
    ) -> None:
        if game is None or start is None:
            self.fingerprints.add(fingerprint)
        else:
            self.spans.setdefault(_key(game, period), []).append((round(start, 2), round(end, 2)))

    def _spans(self, game: str | None, period: int | None) -> list[tuple[float, float]]:
        return [] if game is None else self.spans.get(_key(game, period), [])


def _key(game: str, period: int | None) -> str:
    return f"{canonical_id(game)}/{period}"


def _identities(replays: Replays) -> zip:
    return zip(*(replays.column(name).to_pylist() for name in _IDENTITY), strict=True)
