"""Which plays are for training, validation and test."""

import hashlib
from collections.abc import Sequence

import numpy as np

SPLITS = ("train", "validation", "test")
# The bucket of a game never changes: stores and policies made at different times must agree on it.
_BUCKETS = np.array(["test", *["train"] * 8, "validation"])


def canonical_id(game_id: str | int) -> str:
    """The form in which game ids are compared, since a spreadsheet drops leading zeros."""
    text = str(game_id).strip().casefold()
    return (text.lstrip("0") or "0") if text.isdigit() else text


def game_split(game_id: str | int) -> str:
    digest = hashlib.sha256(f"sportsim:{canonical_id(game_id)}".encode()).digest()
    return str(_BUCKETS[int.from_bytes(digest[:8]) % len(_BUCKETS)])


def assign_splits(game_ids: Sequence[str | None], fingerprints: np.ndarray) -> tuple[list[str], str]:
    """Each play's split, and whether it went by "game" or, with too few games, by "possession"."""
    by_game = {game: game_split(game) for game in set(game_ids) if game is not None}
    by_play = _BUCKETS[fingerprints % len(_BUCKETS)]
    if set(by_game.values()) == set(SPLITS):
        own = zip(game_ids, by_play.tolist(), strict=True)
        return [split if game is None else by_game[game] for game, split in own], "game"
    if min(np.count_nonzero(by_play == split) for split in SPLITS) < len(by_play) / len(_BUCKETS) / 2:
        # So few plays that chance left a split with under half its share: deal them out instead.
        deal = np.array(["test", "train", "validation", *["train"] * 7])
        by_play = deal[np.unique(fingerprints, return_inverse=True)[1] % len(deal)]
    return by_play.tolist(), "possession"
