"""Who is where in each row of a table: one agent a row if it is long, everyone if it is wide."""

from dataclasses import dataclass

import numpy as np

from sportsim.data.readers.tables.columns import missing, wide_players
from sportsim.data.readers.tables.table import Categorical, InputTable
from sportsim.errors import SportsimError

BALL_NAMES = ("ball", "football", "basketball", "ball_0", "-1")
OFFICIALS = ("ref", "referee", "referees", "official", "officials")
YES, NO = ("true", "t", "yes", "y", "1", "alive", "in"), ("false", "f", "no", "n", "0", "dead", "out")


@dataclass(frozen=True, eq=False)
class Detections:
    """S positions of players, and the ball's, each with the row of the table that it came from."""

    row: np.ndarray  # (S,)
    team: Categorical  # S of each
    player: Categorical
    points: np.ndarray  # (S, 2)
    ball_row: np.ndarray  # (B,)
    ball: np.ndarray  # (B, 3)


def find_detections(table: InputTable, roles: dict[str, str]) -> Detections:
    if "x" not in roles and (players := wide_players(table.names, roles)):
        return _wide(table, roles, players)
    for role, what in {"x": "x", "y": "y", "player": "the player", "team": "the team"}.items():
        if role not in roles:
            raise missing(what, role, table.names)
    return _long(table, roles)


def flags(table: InputTable, name: str, blank: bool) -> np.ndarray:
    """(R,) bool, from true and false, 1 and 0, alive and dead and the like."""
    labels = table.labels(name)
    if odd := [value for value in labels.values if value.casefold() not in YES + NO]:
        raise SportsimError(f"column {name!r} holds {odd[0][:40]!r}, where true or false is expected")
    return labels.lookup(YES.__contains__, blank)


def _points(table: InputTable, *names: str | None) -> tuple[np.ndarray, np.ndarray]:
    """(R, len(names)) coordinates, and (R,) whether the first two are known."""
    columns = [table.numbers(name) if name else np.full(table.rows, np.nan) for name in names]
    with np.errstate(over="ignore"):
        points = np.stack(columns, -1, dtype=np.float32)
    return points, np.isfinite(points[:, 0]) & np.isfinite(points[:, 1])


def _ball_columns(table: InputTable, roles: dict[str, str]) -> tuple[np.ndarray, np.ndarray]:
    for role in ("ball_x", "ball_y"):
        if role not in roles:
            raise missing(f"the ball's {role[-1]}, nor rows marked `ball`", role, table.names)
    ball, known = _points(table, roles["ball_x"], roles["ball_y"], roles.get("ball_z"))
    return np.flatnonzero(known), ball[known]


def _long(table: InputTable, roles: dict[str, str]) -> Detections:
    points, known = _points(table, roles["x"], roles["y"], roles.get("z"))
    team, player = table.labels(roles["team"]), table.labels(roles["player"])
    if "is_ball" in roles:
        is_ball = flags(table, roles["is_ball"], False)
    else:
        teamless = team.codes < 0
        is_ball = team.lookup(BALL_NAMES.__contains__, False) | player.lookup("ball".__eq__, False)
        is_ball |= teamless & player.lookup(BALL_NAMES.__contains__, False)
        # Beside a ball that is named, a nameless row is something that the tracker did not recognise.
        if not (is_ball & known).any() and "ball_x" not in roles:
            is_ball |= teamless & (player.codes < 0)
    is_ball &= known
    ball = (np.flatnonzero(is_ball), points[is_ball]) if is_ball.any() else _ball_columns(table, roles)
    row = np.flatnonzero(known & ~is_ball & ~team.lookup(OFFICIALS.__contains__, True))
    if (player.codes[row] < 0).any():
        raise SportsimError(f"column {roles['player']!r} is blank in a row that has a team and a position")
    teams, players = Categorical(team.codes[row], team.values), Categorical(player.codes[row], player.values)
    return Detections(row, teams, players, points[row, :2], *ball)


def _wide(
    table: InputTable, roles: dict[str, str], players: dict[tuple[str, str], tuple[str, str]]
) -> Detections:
    listed = sorted((who for who in players if who[0] not in OFFICIALS), key=lambda who: (len(who[1]), who))
    if not listed:
        raise missing("the players", "x", table.names)
    teams = sorted({team for team, _ in listed})
    rows, points = [], []
    for who in listed:
        track, known = _points(table, *players[who])
        rows.append(np.flatnonzero(known))
        points.append(track[known])
    player = np.repeat(np.arange(len(listed)), [len(row) for row in rows])
    return Detections(
        np.concatenate(rows),
        Categorical(np.array([teams.index(team) for team, _ in listed])[player], teams),
        Categorical(player, ["_".join(who) for who in listed]),
        np.concatenate(points),
        *_ball_columns(table, roles),
    )
