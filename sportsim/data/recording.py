"""Tracking before it is cut into plays: either team may have the ball, and attack either end."""

from dataclasses import dataclass, field

import numpy as np

from sportsim.data.play import Id, Play
from sportsim.sports import Sport


@dataclass(frozen=True)
class Team:
    id: Id
    name: str


@dataclass(frozen=True)
class Player:
    name: str = ""
    jersey: str = ""
    keeper: bool = False


NOBODY = ""  # the id of an empty slot in a team


@dataclass(frozen=True, eq=False)
class Recording:
    """N distinct frames in time order. Agents are the ball, `teams[0]`, then `teams[1]`."""

    sport: Sport
    hz: float
    source: str
    time: np.ndarray  # (N,) seconds
    positions: np.ndarray  # (N, K, 2) float32, NaN where tracking was lost
    ids: np.ndarray  # (N, K)
    period: np.ndarray  # (N,)
    clock: np.ndarray | None = None  # (N,) seconds left in the period
    shot_clock: np.ndarray | None = None
    ball_height: np.ndarray | None = None
    game_id: str | None = None
    date: str | None = None
    teams: tuple[Team, Team] | None = None
    roster: dict[Id, Player] = field(default_factory=dict)
    alive: np.ndarray | None = None  # (N,) bool: whether the ball is in play, if the source says
    possession: np.ndarray | None = None  # (N,) who has the ball, if the source says: 0, 1, or -1 for nobody
    absences: bool = False  # whether to keep frames that lack a player, who may be off camera or sent off
    read_as: str = ""  # the sport, coordinate system and rate that its reader took, to show to the user

    def play(self, start: int, stop: int, offense: int, attacks_zero: bool) -> Play:
        """Those frames in the array convention, with team number `offense` attacking."""
        order = np.arange(self.ids.shape[1])
        order[1:] = np.roll(order[1:], offense * self.sport.team_size)
        positions = self.positions[start:stop, order]
        seen = ~np.isnan(positions[..., 0]).all(0)
        listed = self.ids[start, order].tolist()
        ids = tuple(i if there else NOBODY for i, there in zip(listed, seen, strict=True))
        players = [self.roster.get(i, Player()) for i in ids]
        attack, defense = (self.teams[offense], self.teams[1 - offense]) if self.teams else (None, None)

        def part(column: np.ndarray | None) -> np.ndarray | None:
            return None if column is None else column[start:stop].astype(np.float32)

        return Play(
            self.sport,
            self.hz,
            # A half turn keeps left and right as they were; a mirror would swap them.
            positions if attacks_zero else self.sport.size - positions,
            ball_height=part(self.ball_height),
            clock=part(self.clock),
            shot_clock=part(self.shot_clock),
            game_id=self.game_id,
            date=self.date,
            period=int(self.period[start]) or None,
            offense_team=attack.id if attack else None,
            defense_team=defense.id if defense else None,
            offense_name=attack.name if attack else None,
            defense_name=defense.name if defense else None,
            player_ids=ids,
            player_names=_if_any(tuple(p.name for p in players)),
            jerseys=_if_any(tuple(p.jersey for p in players)),
            source=self.source,
        )


def _if_any(labels: tuple[str, ...]) -> tuple[str, ...] | None:
    return labels if any(labels) else None
