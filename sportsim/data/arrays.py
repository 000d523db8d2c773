"""Checking users' arrays, and turning them into plays."""

from collections.abc import Iterable, Sequence

import numpy as np

from sportsim.data.play import Id, Play
from sportsim.data.splits import SPLITS
from sportsim.data.store import FASTEST_HZ, SLOWEST_HZ
from sportsim.errors import SportsimError
from sportsim.sports import Sport

_BLANKS = ("", "nan", "none", "<na>")  # how Python, NumPy and pandas print a missing value
_FARTHEST = 10  # lengths of the field


def plays_from_arrays(
    arrays: Iterable[np.ndarray],
    sport: Sport,
    hz: float,
    present: Iterable[np.ndarray] | None,
    game_ids: Sequence[Id | float | None] | None,
    splits: Sequence[str | None] | None,
    source: str,
) -> list[Play]:
    arrays = list(arrays)
    masks = None if present is None else list(present)
    if not arrays:
        raise SportsimError("no arrays were given")
    if hz is None or isinstance(hz, str) or not SLOWEST_HZ <= hz <= FASTEST_HZ:
        raise SportsimError(
            f"hz must be a positive number, from {SLOWEST_HZ:g} to {FASTEST_HZ:g}, not {hz!r}"
        )
    for name, values in {"present": masks, "game_ids": game_ids, "splits": splits}.items():
        if values is not None and len(values) != len(arrays):
            raise SportsimError(f"{name} has {len(values)} entries for {len(arrays)} arrays")
    # Lists, since indexing a pandas Series goes by its labels.
    games = [None] * len(arrays) if game_ids is None else list(map(_game_id, game_ids))
    given = [None] * len(arrays) if splits is None else list(splits)
    if unknown := [split for split in given if split not in (*SPLITS, None)]:
        raise SportsimError(f"unknown split {unknown[0]!r}; choose from {', '.join(SPLITS)}")
    return [
        Play(
            sport,
            float(hz),
            _positions(array, None if masks is None else masks[i], sport, f"array {i}"),
            game_id=games[i],
            source=source,
            given_split=given[i],
        )
        for i, array in enumerate(arrays)
    ]


def _game_id(value: object) -> str | None:
    """A column of ids that has a blank becomes floats, with NaN for the blank."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return None if str(value).strip().casefold() in _BLANKS else str(value)


def _positions(array: np.ndarray, present: np.ndarray | None, sport: Sport, name: str) -> np.ndarray:
    try:
        positions, count = np.array(array, np.float32), len(sport.agents)
    except (TypeError, ValueError) as error:
        raise SportsimError(
            f"{name} is not an array of numbers with the same agents in every frame"
        ) from error
    if positions.shape[1:] != (count, 2) or len(positions) < 2:
        raise SportsimError(
            f"{name} has shape {positions.shape}; a {sport.name} play is (frames, {count}, 2), of 2 frames or more"
        )
    present = np.ones(positions.shape[:2], bool) if present is None else np.asarray(present, bool)
    if present.shape != positions.shape[:2] or not present.any():
        raise SportsimError(f"{name} needs a presence mask of shape {positions.shape[:2]} with someone in it")
    bad = np.argwhere(present & ~np.isfinite(positions).all(-1))
    if len(bad):
        frame, agent = bad[0]
        raise SportsimError(
            f"{name} is not finite for {sport.agents[agent]} at frame {frame}; mark absent agents with `present`"
        )
    positions[~present] = np.nan
    if np.mean(np.abs(positions - sport.size / 2) > sport.size) > present.mean() / 4:
        raise SportsimError(
            f"{name} lies far outside the field, with values up to {np.nanmax(np.abs(positions)):.3g}; give "
            f"positions in {sport.unit} from a corner of the {sport.length:g} by {sport.width:g} field"
        )
    if (farthest := np.nanmax(np.abs(positions))) > _FARTHEST * sport.length:
        raise SportsimError(
            f"{name} has a position of {farthest:.3g} {sport.unit}; mark absent agents with `present`"
        )
    return positions
