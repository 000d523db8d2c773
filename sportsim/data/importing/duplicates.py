"""Storing play once, however it was cut and whichever source it came from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sportsim.data.coverage import identities, period_key
from sportsim.data.cutting.plays import SHORTEST_PLAY
from sportsim.data.importing.repeats import LaterSplits, StoredMoments, takes_over
from sportsim.data.play import Play, runs
from sportsim.data.replays import Replays

_PUT_BACK = 1.5  # seconds
_ALIKE = 0.5  # of the sport's reach


class _Stretch(NamedTuple):
    start: np.float32  # clocks
    end: np.float32
    formations: np.ndarray  # at both ends, and often enough between that any play within it holds one

    @classmethod
    def of(cls, play: Play) -> _Stretch:
        assert play.clock is not None
        frames = [*range(0, len(play), max(int(SHORTEST_PLAY * play.hz), 1)), -1]
        return cls(play.clock[0], play.clock[-1], _formations(play)[frames].astype(np.float16))

    def resembles(self, play: Play) -> bool:
        """Whether they share a moment. Any will do, since two sources' clocks may disagree."""
        gaps = np.fmax.reduce(np.abs(_formations(play)[:, None] - self.formations), axis=(2, 3))
        return bool((gaps < _ALIKE * play.sport.reach).any())


def _formations(play: Play) -> np.ndarray:
    """(T, K - 1, 2) where the players are, the same in any order of them and any turn or mirror of the field."""
    return np.sort(np.abs(play.positions[:, 1:] - play.sport.size / 2), axis=1)


def _kept(repeated: np.ndarray, play: Play, whole: bool) -> np.ndarray:
    """(T,) the frames to keep, given those that are `repeated`. A play that must stay `whole` keeps all or none."""
    if whole or not repeated.any():
        return np.full(len(play), not repeated.any() or np.count_nonzero(~repeated) > 1)
    kept = np.zeros(len(play), bool)
    for start, stop in runs(~repeated):
        kept[start:stop] = stop - start >= SHORTEST_PLAY * play.hz
    return kept


class Stored:
    """What an import has so far, starting with the store that it adds to."""

    def __init__(self, before: Replays | None = None) -> None:
        self._before = before
        self.later_splits = LaterSplits()
        self._moments = StoredMoments(before, self.later_splits)
        self._fingerprints: dict[int, str | None] = {}  # to the play's given split
        self._stretches: dict[str, list[_Stretch]] = {}
        self._unread: dict[str, list[int]] = {}  # plays of `before`, read only if their period comes again
        given_splits = before.column("given_split").to_pylist() if before else []
        for number, (game, period, start, _, fingerprint) in enumerate(identities(before) if before else []):
            self._fingerprints[fingerprint] = given_splits[number]
            if None not in (game, period, start):
                self._unread.setdefault(period_key(game, period), []).append(number)

    def claim(self, plays: Sequence[Play]) -> list[list[Play]]:
        """Take the plays of one file, and give the parts of each that are new.

        By their positions, they are compared only with earlier files. Windows that a file holds on purpose are
        therefore kept, however they overlap, and `assign_splits` keeps them together.
        """
        are_windows = len(plays) > 1 and len(set(map(len, plays))) == 1
        parts = [
            self._new_parts(play, _kept(repeated, play, whole=are_windows or play.given_split is not None))
            for play, repeated in zip(plays, self._moments.repeated_frames(plays), strict=True)
        ]
        self._moments.add([part for of_play in parts for part in of_play])
        return parts

    def _new_parts(self, play: Play, kept: np.ndarray) -> list[Play]:
        """Those of the `kept` frames that the clock shows to be new: none if most of the play was stored before."""
        fingerprint = play.fingerprint
        if fingerprint in self._fingerprints and not takes_over(
            play.given_split, self._fingerprints[fingerprint]
        ):
            self.later_splits.give(fingerprint, self._fingerprints[fingerprint], play.given_split)
            return []
        self._fingerprints[fingerprint] = play.given_split
        if play.clock is None or play.game_id is None or play.period is None:
            return [play.cut(a, b) for a, b in runs(kept)]
        stretches = self._of_period(period_key(play.game_id, play.period))
        same, other = np.zeros((2, len(play)), bool)
        for stretch in stretches:
            if (inside := (play.clock <= stretch.start) & (play.clock >= stretch.end)).any():
                (same if stretch.resembles(play) else other)[inside] = True
        # A clock that was put back runs over a moment twice. That is trimmed, unless it would cost the play.
        put_back = other.sum() / play.hz < min(_PUT_BACK, play.seconds - SHORTEST_PLAY)
        new = ~(same | other) if put_back else ~same
        parts = [play.cut(a, b) for a, b in runs(new & kept)] if new.mean() > 0.5 else []
        stretches += map(_Stretch.of, parts)
        return parts

    def _of_period(self, key: str) -> list[_Stretch]:
        if self._before and key in self._unread:
            self._stretches[key] = list(map(_Stretch.of, self._before[self._unread.pop(key)]))
        return self._stretches.setdefault(key, [])
