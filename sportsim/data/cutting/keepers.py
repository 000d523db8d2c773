"""Finding the goalkeepers, and putting each first in his team."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from sportsim.data.play import Id, Play
from sportsim.data.recording import Recording

# A keeper is his team's nearest player to its goal in this share of the frames in which he is seen.
LAST_MAN_SHARE = 0.75


def find_keepers(recording: Recording, first_attacks_zero: np.ndarray, frames: np.ndarray) -> set[Id]:
    """The players whom the source calls keepers, and those who play like one in a (N,) mask of frames."""
    sport = recording.sport
    furthest = sport.length * 2 / 7  # he is this near his goal at least half the time: 30 m in soccer
    keepers = {number for number, player in recording.roster.items() if player.keeper}
    frames = np.flatnonzero(frames)[:: max(round(recording.hz / 2), 1)]
    for team, first in enumerate(sport.keepers):
        places = slice(first, first + sport.team_size)
        defends_zero = first_attacks_zero[frames, None, None] == bool(team)
        goal = np.where(defends_zero, sport.target, sport.size - sport.target)
        distance = np.linalg.norm(recording.positions[frames, places] - goal, axis=-1)
        last_man = distance == np.fmin.reduce(distance, axis=1, keepdims=True)
        ids = recording.ids[frames, places]
        seen, last, near = (Counter(ids[mask]) for mask in (distance >= 0, last_man, distance <= furthest))
        keepers |= {i for i in last if last[i] >= LAST_MAN_SHARE * seen[i] and near[i] >= seen[i] / 2}
    return keepers


def keepers_first(play: Play, keepers: set[Id]) -> Play:
    """Put each keeper first in his team. With none, an empty slot goes first, or else the deepest player."""
    sport, ids = play.sport, play.player_ids or ()
    order = list(range(len(ids)))
    seen = play.present.sum(0)
    for first, goal in zip(sport.keepers, [sport.size - sport.target, sport.target], strict=True):
        depth = np.nansum(np.linalg.norm(play.positions - goal, axis=-1), axis=0) / np.maximum(seen, 1)
        team = range(first, first + sport.team_size)
        *_, keeper = min((ids[k] not in keepers, seen[k] > 0, depth[k], k) for k in team)
        order.insert(first, order.pop(keeper))
    named = {name: getattr(play, name) for name in ("player_ids", "player_names", "jerseys")}
    labels: dict[str, Any] = {name: tuple(v[k] for k in order) for name, v in named.items() if v}
    return replace(play, positions=play.positions[:, order], **labels)
