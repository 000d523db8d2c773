"""Finding which frames of new plays are already stored, from their positions alone."""

from collections.abc import Sequence

import numpy as np

from sportsim.data.play import Play
from sportsim.data.replays import Replays
from sportsim.data.signatures import Moments, Tracks, counting, find_moments, landmarks
from sportsim.data.splits import SPLITS, canonical_id

type _Labels = tuple[str | None, str | None, int]  # a play's game, given split and fingerprint
_SIMULATED = "rollout"  # the source of exported rollouts, which repeat real frames on purpose
_SECONDS_A_MATCH = 3  # an overlap has a landmark every second, and even a rough copy matches one in this many


def takes_over(new: str | None, stored: str | None) -> bool:
    """Whether a copy with the given split `new` is kept, as one in test.npz is though train.npz has it too."""
    return new is not None and stored is not None and SPLITS.index(new) > SPLITS.index(stored)


class LaterSplits(dict[int, str]):
    """By fingerprint, the splits that copies gave to stored plays which had none. Test wins over the others."""

    def give(self, fingerprint: int, stored: str | None, new: str | None) -> None:
        if new is not None and stored is None:
            self[fingerprint] = max(new, self.get(fingerprint, new), key=SPLITS.index)


class StoredMoments:
    """The landmarks of the stored plays."""

    def __init__(self, before: Replays | None, later_splits: LaterSplits) -> None:
        self._later_splits = later_splits
        self._landmarks = Moments.join([])
        self._durations: list[float] = []
        self._labels: list[_Labels] = []
        if before is not None:
            real = before[before.column("source").to_numpy(zero_copy_only=False) != _SIMULATED]
            columns = (real.column(name).to_pylist() for name in ("game_id", "given_split", "fingerprint"))
            self._add(real.tracks, list(zip(*columns, strict=True)))

    def add(self, plays: Sequence[Play]) -> None:
        if real := [play for play in plays if play.source != _SIMULATED]:
            self._add(Tracks.of(real), [(play.game_id, play.given_split, play.fingerprint) for play in real])

    def _add(self, tracks: Tracks, labels: list[_Labels]) -> None:
        new = landmarks(tracks)
        places = np.searchsorted(self._landmarks.signatures, new.signatures)
        columns = zip(self._landmarks, new._replace(plays=new.plays + len(self._durations)), strict=True)
        self._landmarks = Moments(*(np.insert(old, places, values) for old, values in columns))
        self._durations += ((tracks.lengths - 1) / tracks.hz).tolist()
        self._labels += labels

    def repeated_frames(self, plays: Sequence[Play]) -> list[np.ndarray]:
        """For each play, a (T,) mask of the frames that lie within a stored play."""
        masks = [np.zeros(len(play), bool) for play in plays]
        if not (plays and self._durations):
            return masks
        for (number, stored), offsets in self._offsets(Tracks.of(plays)).items():
            play, (game, split, fingerprint) = plays[number], self._labels[stored]
            # A game that has its own id is never dropped for resembling another. They go in one split instead.
            is_other_game = game and play.game_id and canonical_id(game) != canonical_id(play.game_id)
            if is_other_game or play.source == _SIMULATED or takes_over(play.given_split, split):
                continue
            frames = (
                np.arange(len(play)) - np.median(offsets) * play.hz
            )  # counted from the stored play's start
            inside = (frames > -0.5) & (frames < self._durations[stored] * play.hz + 0.5)
            # Plays that share a moment and then part, as a simulated play and its real start do, are not copies.
            if len(offsets) >= inside.sum() / play.hz / _SECONDS_A_MATCH:
                masks[number] |= inside
                self._later_splits.give(fingerprint, split, play.given_split)
        return masks

    def _offsets(self, tracks: Tracks) -> dict[tuple[int, int], list[float]]:
        """For each new play and stored play that share moments, how much later each comes in the new play."""
        known = self._landmarks.signatures
        found = find_moments(known, tracks)
        first = np.searchsorted(known, found.signatures)
        counts = np.searchsorted(known, found.signatures, "right") - first
        new = found.take(np.repeat(np.arange(len(counts)), counts))
        stored = self._landmarks.take(np.repeat(first, counts) + counting(counts))
        offsets: dict[tuple[int, int], list[float]] = {}
        pairs = zip(new.plays.tolist(), stored.plays.tolist(), strict=True)
        for pair, offset in zip(pairs, (new.seconds - stored.seconds).tolist(), strict=True):
            offsets.setdefault(pair, []).append(offset)
        return offsets
