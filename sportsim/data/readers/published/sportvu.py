"""Raw SportVU logs: a game of events, or one event alone."""

import codecs
from itertools import chain

import msgspec
import numpy as np

from sportsim.data.readers.checks import check_feet
from sportsim.data.readers.coordinates import CoordinateSystem
from sportsim.data.readers.limits import MAX_FRAMES, MAX_VALUES, check_limit
from sportsim.data.recording import Player, Recording, Team
from sportsim.errors import SportsimError
from sportsim.sports import BASKETBALL

HZ = 25.0
_MOMENTS_A_DECODE = 40  # so few that their Python numbers stay in the cache, and rarely wake the collector


class _Player(msgspec.Struct):
    playerid: int
    firstname: str | None = None
    lastname: str | None = None
    jersey: str | int | None = None


class _Team(msgspec.Struct):
    teamid: int
    abbreviation: str = ""
    players: list[_Player] = []


class _Event(msgspec.Struct):
    home: _Team | None = None
    visitor: _Team | None = None
    moments: list[msgspec.Raw] | None = None


class _Game(_Event, kw_only=True):
    gameid: str | int
    gamedate: str | None = None
    events: list[_Event] | None = None


class _Moment(msgspec.Struct, array_like=True, gc=False):
    period: int
    unix_ms: int
    clock: float | None
    shot_clock: float | None
    unused: msgspec.Raw
    rows: list[tuple[float, float, float, float, float]]  # team id, player id, x, y, z


def read_sportvu(data: bytes) -> Recording | None:
    """The distinct frames of a log, or None if it has none."""
    check_limit(data.count(b","), MAX_VALUES, "values")
    try:
        game = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=_Game, strict=False)
        events = [event for event in game.events or [game] if event.moments]
        # Events overlap, so most moments are repeats: drop those before parsing their numbers.
        moments = list(dict.fromkeys(bytes(raw) for event in events for raw in event.moments or []))
        for event in events:
            event.moments = None
        check_limit(len(moments), MAX_FRAMES, "frames")
        if not moments:
            return None
        heads, rows = _decode(moments)
    except (msgspec.DecodeError, RecursionError, OverflowError, UnicodeDecodeError) as error:
        raise SportsimError(f"is not a SportVU log ({error})") from error

    if not (
        np.isin(heads[:, 0], range(100)).all() and -1e15 < rows.min(initial=0) <= rows.max(initial=0) < 1e15
    ):
        raise SportsimError("is not a SportVU log (it has a period, an id or a position out of all range)")
    sides = [side for event in events for side in (event.home, event.visitor) if side]
    if len({side.teamid for side in sides}) != 2:
        raise SportsimError("is not a SportVU log (it must name one home team and one visitor)")
    home, visitor = {side.teamid: Team(side.teamid, side.abbreviation) for side in sides}.values()
    listed = {player.playerid: player for side in sides for player in side.players}
    frames, ids, coordinates = arrange_frames(heads, rows, (int(home.id), int(visitor.id)))
    check_feet(coordinates[::25, :, :2])
    return Recording(
        BASKETBALL,
        HZ,
        "sportvu",
        time=(frames[:, 1] - frames[0, 1]) / 1000,
        positions=np.ascontiguousarray(coordinates[..., :2]),
        ids=ids,
        period=frames[:, 0].astype(int),
        clock=frames[:, 2],
        shot_clock=frames[:, 3],
        ball_height=coordinates[:, 0, 2].copy(),
        game_id=str(game.gameid),
        date=game.gamedate,
        read_as=f"SportVU: {CoordinateSystem(BASKETBALL, 'ft', 'corner')}, at {HZ:g} Hz",
        teams=(home, visitor),
        roster={number: _describe(player) for number, player in listed.items()},
    )


def _describe(player: _Player) -> Player:
    name = f"{player.firstname or ''} {player.lastname or ''}".strip()
    return Player(name, "" if player.jersey is None else str(player.jersey))


def _decode(moments: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """(M, 5) period, ms, clock, shot clock and row count of each moment; and all their (R, 5) rows.

    `moments` is emptied on the way, so that the text and its numbers are never both held whole.
    """
    decoder = msgspec.json.Decoder(list[_Moment], strict=False)
    heads, rows = [], []
    moments.reverse()
    while moments:
        part = decoder.decode(b"[%b]" % b",".join(reversed(moments[-_MOMENTS_A_DECODE:])))
        del moments[-_MOMENTS_A_DECODE:]
        heads.append(
            np.array([(m.period, m.unix_ms, m.clock, m.shot_clock, len(m.rows)) for m in part], float)
        )
        rows.append(np.fromiter(chain.from_iterable(chain.from_iterable(m.rows for m in part)), float))
    return np.concatenate(heads), np.concatenate(rows).reshape(-1, 5)


def arrange_frames(
    heads: np.ndarray, rows: np.ndarray, teams: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each frame's head, (N, K) ids and (N, K, 3) coordinates, NaN for a ball or team not wholly there."""
    # A frame may be spread over several moments, and row 0 is not always the ball: go by time and ids.
    _, first, frame = np.unique(heads[:, 1], return_index=True, return_inverse=True)
    side = np.select([rows[:, 0] == team for team in (-1, *teams)], range(3), -1)
    group = np.repeat(frame, heads[:, 4].astype(int)) * 3 + side
    players, player = np.unique(rows[:, 1], return_inverse=True)
    known = np.flatnonzero(side >= 0)
    order = known[np.unique((group * len(players) + player)[known], return_index=True)[1]]

    size = BASKETBALL.team_size
    counts = np.bincount(group[order], minlength=3 * len(first))
    rank = np.arange(len(order)) - (np.cumsum(counts) - counts)[group[order]]
    whole = counts[group[order]] == np.array([1, size, size])[side[order]]
    order, rank = order[whole], rank[whole]
    place = (group[order] // 3, np.array([0, 1, 1 + size])[side[order]] + rank)

    ids = np.zeros((len(first), 1 + 2 * size), np.int64)
    coordinates = np.full((*ids.shape, 3), np.nan, np.float32)
    ids[place], coordinates[place] = rows[order, 1], rows[order, 2:]
    return heads[first], ids, coordinates
