"""Telling the plays of whole games from a selection of plays, such as those that scored."""

import numpy as np
import pyarrow as pa

from sportsim.data.replays import Replays

# A game is whole if it has this many plays, and they fill this share of the clock that they span.
_FEWEST_PLAYS, _LEAST_SHARE = 20, 0.6


def in_whole_games(replays: Replays) -> np.ndarray:
    """(P,) whether each play's store has the rest of its game too. That takes game ids and clocks."""
    store = Replays.of(replays.store)
    start, end = (store.column(name).to_numpy(zero_copy_only=False) for name in ("clock_start", "clock_end"))
    # One game may have come from two sources, and only one of them may be whole.
    game, source, period = (_codes(store.column(name)) for name in ("game_id", "source", "period"))
    game = np.unique(np.stack([game, source]), axis=1, return_inverse=True)[1]
    known = np.flatnonzero(
        np.isfinite(start - end) & store.column("game_id").is_valid().to_numpy(zero_copy_only=False)
    )
    plays = pa.table({"game": game, "period": period, "start": start, "end": end}).take(known)
    periods = plays.group_by(["game", "period"]).aggregate([("start", "max"), ("end", "min")])
    spans = periods["start_max"].to_numpy() - periods["end_min"].to_numpy()
    spanned = np.bincount(periods["game"].to_numpy(), spans, len(store))
    filled = np.bincount(game[known], (start - end)[known], len(store))
    enough = np.bincount(game[known], minlength=len(store)) >= _FEWEST_PLAYS
    return (enough & (filled > _LEAST_SHARE * spanned))[game[replays.rows]]


def unselected(replays: Replays, split: str | None) -> tuple[Replays, list[str]]:
    """The plays of whole games if the split has any, or else all; and a note if that needs saying."""
    whole = in_whole_games(replays)
    scored = np.isin(replays.rows, replays.split(split or "test").rows)
    if whole[scored].all() or replays.sources == ["synthetic"]:
        return replays, []
    if whole[scored].any():
        left_out = np.count_nonzero(scored & ~whole)
        return replays[whole], [
            f"Possessions are scored on whole games only. {left_out:,} other plays are left out, "
            "since they may have been selected by how they ended."
        ]
    return replays, [
        "None of these plays is known to come from a whole game. If they were selected by how they ended, "
        "as the Scoring set has only plays that scored, their openings and shots are not typical."
    ]


def _codes(column: pa.Array) -> np.ndarray:
    return column.dictionary_encode(null_encoding="encode").indices.to_numpy()
