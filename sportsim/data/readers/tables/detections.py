"""Finding who is where in a table: one agent a row if it is long, and everyone in each row if it is wide."""

import shlex
from dataclasses import dataclass

import numpy as np

from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.tables.columns import WIDE_PAIRS, missing, position_columns, split_member
from sportsim.data.readers.tables.table import Categorical, InputTable
from sportsim.errors import SportsimError

BALL_NAMES = ("ball", "football", "basketball", "ball_0", "-1")
OFFICIALS = ("ref", "referee", "referees", "official", "officials")
_MOST_OFFICIALS = 4
_YES = ("true", "t", "yes", "y", "1", "alive", "in", "ball")
_NO = ("false", "f", "no", "n", "0", "dead", "out", "player")
_KLOPPY_COLUMNS = {"period_id", "frame_id", "timestamp", "ball_x"}


@dataclass(frozen=True, eq=False)
class Detections:
    """S positions, each with the row of the table that it came from."""

    row: np.ndarray  # (S,)
    team: Categorical  # S of each
    player: Categorical
    points: np.ndarray  # (S, 2)

    def only(self, kept: np.ndarray) -> Detections:
        return Detections(self.row[kept], self.team.only(kept), self.player.only(kept), self.points[kept])


@dataclass(frozen=True, eq=False)
class BallDetections:
    row: np.ndarray  # (B,)
    points: np.ndarray  # (B, 3)
    inferred: str = ""  # which object was taken for the ball, if none was called that


def find_detections(
    table: InputTable, roles: dict[str, str], options: ImportOptions
) -> tuple[Detections, BallDetections]:
    """The positions of the teams' players, and those of the ball."""
    pairs = {} if "x" in roles else position_columns(table.names, roles)
    found = _wide(table, pairs) if len(pairs) >= WIDE_PAIRS else _long(table, roles)
    is_ball, inferred = _named_ball(table, roles, found, options.ball), ""
    if not is_ball.any() and "ball_x" not in roles:
        is_ball, inferred = _lone_outsider(found)
    if is_ball.any():
        row, points = found.row[is_ball], found.points[is_ball]
    elif absent := [role for role in ("ball_x", "ball_y") if role not in roles]:
        raise missing(f"the ball's {absent[0][-1]}, nor rows marked `ball`", absent[0], table.names, roles)
    else:
        row, points = _points(table, roles["ball_x"], roles["ball_y"])
    z = roles.get("z" if is_ball.any() else "ball_z")
    height = table.numbers(z)[row] if z else np.full(len(row), np.nan)
    ball = BallDetections(row, np.column_stack([points, height.astype(np.float32)]), inferred)

    teams = [str(team).casefold() for team in options.teams or []]
    playing = found.team.lookup(teams.__contains__ if teams else lambda team: team not in OFFICIALS, False)
    # Many sources write (0, 0) for a player who is not tracked.
    players = found.only(playing & ~is_ball & ((found.points[:, 0] != 0) | (found.points[:, 1] != 0)))
    if (players.player.codes < 0).any():
        raise SportsimError(f"column {roles['player']!r} is blank in a row that has a team and a position")
    _check_teams(players)
    return players, ball


def flags(table: InputTable, roles: dict[str, str], role: str, blank: bool) -> np.ndarray:
    """(R,) bool, from true and false, 1 and 0, alive and dead and the like."""
    labels = table.labels(roles[role])
    if odd := [value for value in labels.values if value.casefold() not in _YES + _NO]:
        raise SportsimError(
            f"column {roles[role]!r} holds {odd[0][:40]!r}, where true or false is expected;"
            f" to ignore it, pass --column {role}="
        )
    return labels.lookup(_YES.__contains__, blank)


def _points(table: InputTable, x: str, y: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a position, and those positions."""
    with np.errstate(over="ignore"):
        points = np.stack([table.numbers(x), table.numbers(y)], -1, dtype=np.float32)
    row = np.flatnonzero(np.isfinite(points[:, 0]) & np.isfinite(points[:, 1]))
    return row, points[row]


def _long(table: InputTable, roles: dict[str, str]) -> Detections:
    for role, what in {"x": "x", "y": "y", "player": "the player", "team": "the team"}.items():
        if role not in roles:
            raise missing(what, role, table.names, roles)
    row, points = _points(table, roles["x"], roles["y"])
    return Detections(
        row, table.labels(roles["team"]).only(row), table.labels(roles["player"]).only(row), points
    )


def _wide(table: InputTable, pairs: dict[str, tuple[str, str]]) -> Detections:
    members = {member: columns for who, columns in pairs.items() if (member := split_member(who))}
    # Beside `home_7_x`, a column such as `home_7_vel_x` is not a position.
    listed = sorted((who for who in members if who[0] not in pairs), key=lambda who: (len(who[1]), who))
    teams = sorted({team for team, _ in listed})
    if len(teams) < 2:
        advice = "name them TEAM_PLAYER_x and TEAM_PLAYER_y, such as home_7_x"
        if _KLOPPY_COLUMNS.issubset(table.names):
            advice = "it comes from kloppy's to_df(), so pass the dataset itself to sportsim.import_files"
        example = next(iter(pairs.values()))[0]
        raise SportsimError(f"has columns such as {example!r}, which do not say a player's team; {advice}")
    rows, points = zip(*(_points(table, *members[who]) for who in listed), strict=True)
    player = np.repeat(np.arange(len(listed)), [len(row) for row in rows])
    return Detections(
        np.concatenate(rows),
        Categorical(np.array([teams.index(team) for team, _ in listed])[player], teams),
        Categorical(player, ["_".join(who) for who in listed]),
        np.concatenate(points),
    )


def _named_ball(
    table: InputTable, roles: dict[str, str], found: Detections, stated: str | None
) -> np.ndarray:
    """(S,) the detections that the table, or the user, calls the ball."""
    team, player = found.team, found.player
    if stated is not None:
        is_team, is_player = (
            labels.lookup(str(stated).casefold().__eq__, False) for labels in (team, player)
        )
        # A player of a team may have the same number as the ball.
        outside = (is_team | is_player) & _outsiders(found)
        if not (outside | is_player).any():
            raise SportsimError(f"has no team or player {stated!r} that could be the ball")
        return outside if outside.any() else is_player
    if "is_ball" in roles:
        return flags(table, roles, "is_ball", False)[found.row]
    named = team.lookup(BALL_NAMES.__contains__, False) | player.lookup("ball".__eq__, False)
    named |= (team.codes < 0) & player.lookup(BALL_NAMES.__contains__, False)
    # Beside a ball that is named, a nameless row is something that the tracker did not recognise.
    return named if named.any() or "ball_x" in roles else (team.codes < 0) & (player.codes < 0)


def _object_codes(found: Detections) -> np.ndarray:
    return (found.team.codes + 1) * (len(found.player.values) + 1) + found.player.codes + 1


def _outsiders(found: Detections) -> np.ndarray:
    """(S,) the detections that have no team, or one with too few members to be playing."""
    teams = np.unique(_object_codes(found)) // (len(found.player.values) + 1)
    sizes = np.bincount(teams, minlength=3)
    small = sizes < min(np.sort(sizes[1:])[-2], _MOST_OFFICIALS + 1)
    return small[found.team.codes + 1] | (found.team.codes < 0)


def _lone_outsider(found: Detections) -> tuple[np.ndarray, str]:
    """(S,) the detections of the one object that is in neither team, and its name."""
    outside = _outsiders(found) & ~found.team.lookup(OFFICIALS.__contains__, False)
    codes = _object_codes(found)
    objects, first = np.unique(codes[outside], return_index=True)
    names = [found.player.at(i) or found.team.at(i) for i in np.flatnonzero(outside)[first]]
    if len(objects) > 1:
        tracks = [found.points[codes == code] for code in objects[:50]]
        fastest = names[np.argmax([np.square(np.diff(track, axis=0)).sum() / len(track) for track in tracks])]
        raise SportsimError(
            f"has nothing called `ball`, and {len(objects)} objects in neither team ({', '.join(names[:8])});"
            f" if the fastest is the ball, pass --ball {shlex.quote(fastest)}"
        )
    return outside, "".join(names)


def _check_teams(players: Detections) -> None:
    if np.count_nonzero(np.bincount(players.team.codes)) > 2 and (outside := _outsiders(players)).any():
        small, playing = (np.unique(players.team.codes[mask]) for mask in (outside, ~outside))
        advice = " ".join(f"--team {shlex.quote(players.team.values[code])}" for code in playing)
        raise SportsimError(
            f"has a team {players.team.values[small[0]]!r} with too few members to be playing;"
            f" if they are officials or the like, pass {advice}"
        )
