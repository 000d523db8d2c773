"""Which plays are for training, validation and test. No frame is in two splits."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from sportsim.data.signatures import Moments, Tracks, find_moments, landmarks

SPLITS = ("train", "validation", "test")  # of two that share a frame, the later keeps it
UNUSED = "unused"  # in place of a split, for a play that shares a frame with one in a later split
_TRAIN, _VALIDATION, _TEST = range(3)
# The bucket of a game never changes: stores and policies made at different times must agree on it.
_BUCKETS = np.array([_TEST, *[_TRAIN] * 8, _VALIDATION])
_DEAL = np.array([_TEST, _TRAIN, _VALIDATION, *[_TRAIN] * 7])
_SHORTEST_CUT_CHAIN = 30  # plays
# "training" is also a practice session, and VAL a club, so those count only where they can hardly mean that.
_FILE_NAMES = {
    "train": r"(.*_)?train(set)?(_.*)?|training(_data|_set)?",
    "validation": r"(.*_)?(val|valid|validation(_.*)?)|val(id)?_(data|set)",
    "test": r"(.*_)?test(set)?(_.*)?|testing(_data|_set)?",
}


def canonical_id(game_id: str | int) -> str:
    """The form in which game ids are compared, since a spreadsheet drops leading zeros and pandas adds ".0"."""
    text = str(game_id).strip().casefold()
    digits = text.removesuffix(".0")
    return (digits.lstrip("0") or "0") if digits.isdigit() else text


def game_split(game_id: str | int) -> str:
    digest = hashlib.sha256(f"sportsim:{canonical_id(game_id)}".encode()).digest()
    return SPLITS[_BUCKETS[int.from_bytes(digest[:8]) % len(_BUCKETS)]]


def split_named_by(path: PurePath) -> str | None:
    """The split that a file's name, such as nba_test.npy, or a folder above it puts its plays in.

    On disk, a folder counts only beside that of another split, so that working in ~/test changes nothing.
    """
    if split := _split_named(path.name.removesuffix(path.suffix)):
        return split
    for folder in path.parents[:2] if path.is_absolute() else path.parents:
        split = _split_named(folder.name)
        if split and not path.is_absolute():
            return split
        if split and {_split_named(other.name) for other in Path(folder.parent).glob("*/")} - {split, None}:
            return split
    return None


def _split_named(name: str) -> str | None:
    words = "_".join(
        word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name) if word != "VAL"
    )
    found = [split for split, pattern in _FILE_NAMES.items() if re.fullmatch(pattern, words)]
    return found[0] if found and (len(found) == 1 or "test" not in found) else None


class _Sharing(NamedTuple):
    """A row for each play that has each of the moments that are in several plays."""

    plays: np.ndarray
    moments: np.ndarray  # numbered from 0

    @classmethod
    def of(cls, tracks: Tracks) -> _Sharing:
        if len(tracks.lengths) < 2:
            return cls(*np.zeros((2, 0), np.int64))
        own = landmarks(tracks)
        found = find_moments(own.signatures, tracks)
        both = Moments.join([own.take(np.isin(own.signatures, found.signatures)), found])
        moments = np.unique(both.signatures, return_inverse=True)[1]
        shared = _largest(both.plays, moments) > _smallest(both.plays, moments)
        return cls(both.plays[shared], np.unique(moments[shared], return_inverse=True)[1])

    def named(self, splits: np.ndarray) -> np.ndarray:
        """(P,) the names of numbered splits, with UNUSED for a play that shares a moment with a later split."""
        names, held = np.array(SPLITS)[splits], splits[self.plays]
        names[self.plays[held < _largest(held, self.moments)]] = UNUSED
        return names


def assign_splits(
    game_ids: Sequence[str | None], fingerprints: np.ndarray, given: Sequence[str | None], tracks: Tracks
) -> tuple[list[str], str]:
    """Each play's split, and whether the "user" gave any, or it went by "game" or else by "possession".

    Plays that share a frame form a group, and are kept together. A group has the split that the user gave to any of
    its plays, or else that of its first game, or else one chosen by its positions.
    """
    sharing = _Sharing.of(tracks)
    buckets = {game: SPLITS.index(game_split(game)) for game in set(game_ids) if game is not None}
    by_game = len(set(buckets.values())) == len(SPLITS)
    groups = _groups(sharing, len(game_ids), cut_chains=not by_game)
    keys = _smallest(fingerprints, groups)
    splits = _BUCKETS[keys % len(_BUCKETS)]
    if by_game:
        of_game = np.array([-1 if game is None else buckets[game] for game in game_ids])
        leaders = _smallest(np.where(of_game < 0, len(groups), np.arange(len(groups))), groups)
        splits = np.where(leaders < len(groups), of_game.take(leaders, mode="clip"), splits)
    elif np.bincount(splits, minlength=len(SPLITS)).min() < len(splits) / len(_BUCKETS) / 2:
        # So few plays that chance left a split with under half its share: deal them out instead.
        splits = _DEAL[np.unique(keys, return_inverse=True)[1] % len(_DEAL)]

    wanted = np.array([-1 if split is None else SPLITS.index(split) for split in given])
    of_group = _largest(wanted, groups)
    splits = np.where(wanted >= 0, wanted, np.where(of_group >= 0, of_group, splits))
    return sharing.named(
        splits
    ).tolist(), "user" if wanted.max() >= 0 else "game" if by_game else "possession"


def with_validation(tracks: Tracks) -> np.ndarray:
    """(P,) splits for training plays that came with no validation split: every twentieth group is set aside."""
    sharing = _Sharing.of(tracks)
    groups = np.unique(_groups(sharing, len(tracks.lengths), cut_chains=True), return_inverse=True)[1]
    return sharing.named(np.where(groups % 20, _TRAIN, _VALIDATION))


def _largest(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each value, the largest in its group."""
    largest = np.full(groups.max(initial=0) + 1, np.iinfo(np.int64).min)
    np.maximum.at(largest, groups, values)
    return largest[groups]


def _smallest(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return -_largest(-values, groups)


def _groups(sharing: _Sharing, count: int, cut_chains: bool) -> np.ndarray:
    """(P,) a number for each play, the same for all that a chain of shared moments joins.

    Overlapping windows of one long recording are a single chain, which would leave two splits empty. With
    `cut_chains`, a group that has most of the plays is cut into ten stretches.
    """
    if not len(sharing.plays):
        return np.arange(count)
    from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed

    nodes = count + sharing.moments.max() + 1
    edges = np.ones(len(sharing.plays), bool), (sharing.plays, count + sharing.moments)
    graph = coo_array(edges, shape=(nodes, nodes)).tocsr()
    groups = csgraph.connected_components(graph, directed=False)[1][:count].astype(np.int64)
    chain = np.flatnonzero(groups == np.bincount(groups).argmax())
    if cut_chains and len(chain) > max(count / 2, _SHORTEST_CUT_CHAIN):
        end = csgraph.breadth_first_order(graph, chain[0], directed=False, return_predecessors=False)[-1]
        order = csgraph.breadth_first_order(graph, end, directed=False, return_predecessors=False)
        groups[order[order < count]] = count + np.arange(len(chain)) * len(_DEAL) // len(chain)
    return groups
