"""Checking users' arrays, and turning them into plays."""

from collections.abc import Iterable, Sequence

import numpy as np

from sportsim.data.play import Id, Play
from sportsim.errors import SportsimError
from sportsim.sports import Sport


def plays_from_arrays(
    arrays: Iterable[np.ndarray],
    sport: Sport,
    hz: float,
    present: Iterable[np.ndarray] | None,
    game_ids: Sequence[Id] | None,
    source: str,
) -> list[Play]:
    arrays = list(arrays)
    masks = None if present is None else list(present)
    if not arrays:
        raise SportsimError("no arrays were given")
    if not 0 < hz < np.inf:
        raise SportsimError(f"hz must be a positive number, not {hz}")
    for name, values in {"present": masks, "game_ids": game_ids}.items():
        if values is not None and len(values) != len(arrays):
            raise SportsimError(f"{name} has {len(values)} entries for {len(arrays)} arrays")
    return [
        Play(
            sport,
            float(hz),
            _positions(array, None if masks is None else masks[i], sport, f"array {i}"),
            game_id=None if game_ids is None else str(game_ids[i]),
            source=source,
        )
        for i, array in enumerate(arrays)
    ]


def _positions(array: np.ndarray, present: np.ndarray | None, sport: Sport, name: str) -> np.ndarray:
    positions, count = np.array(array, np.float32), len(sport.agents)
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
    return positions
