"""The common CSV export of SportVU logs: a row for each agent in each moment of each event, and no wall clock."""

import numpy as np

from sportsim.data.readers.coordinates import CoordinateSystem
from sportsim.data.readers.evidence import MotionSample
from sportsim.data.readers.identification import identify
from sportsim.data.readers.limits import MAX_FRAMES, check_limit
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.published.sportvu import HZ, arrange_frames
from sportsim.data.readers.tables.columns import normalised
from sportsim.data.readers.tables.table import InputTable
from sportsim.data.readers.tables.tracking import group_indices
from sportsim.data.recording import Recording, Team
from sportsim.errors import SportsimError
from sportsim.sports import BASKETBALL

_NEEDED = ("team", "player", "x", "y", "clock", "period")


def is_sportvu_table(table: InputTable, roles: dict[str, str], options: ImportOptions) -> bool:
    """Other tables have these columns too, so the ids and the rate must also be SportVU's."""
    if not roles.keys() >= {*_NEEDED, "shot_clock"} or roles.keys() & {"frame", "time"}:
        return False
    if options.format == "table" or options.hz not in (None, HZ):
        return False
    try:
        team, _, clock = (table.numbers(roles[role]) for role in ("team", "player", "clock"))
    except SportsimError:
        return False
    steps = np.diff(np.unique(clock[np.isfinite(clock)]))
    return bool((team == -1).any() and (not len(steps) or np.median(steps) < 1.5 / HZ))


def read_sportvu_table(table: InputTable, roles: dict[str, str], options: ImportOptions) -> list[Recording]:
    """A recording for each game."""
    if events := [name for name in table.names if normalised(name) == "eventid"]:
        roles = roles | {"event": events[0]}
    columns = {
        role: table.numbers(roles[role]) if role in roles else np.full(table.rows, np.nan)
        for role in (*_NEEDED, "z", "shot_clock", "event")
    }
    whole = np.flatnonzero(np.all([np.abs(columns[role]) < 1e15 for role in _NEEDED], axis=0))
    if not len(whole):
        raise SportsimError("has no row with a team, a player, a position, a quarter and a game clock")
    games = table.labels(roles["game"]) if "game" in roles else None
    return [
        _game({role: values[whole[rows]] for role, values in columns.items()}, options, game or options.game)
        for rows in group_indices(games.codes[whole] if games else 0 * whole).values()
        for game in [games and games.at(whole[rows[0]])]
    ]


def _game(rows: dict[str, np.ndarray], options: ImportOptions, game: str | None) -> Recording:
    teams = sorted(set(np.unique(rows["team"]).astype(int).tolist()) - {-1})
    if len(teams) != 2:
        raise SportsimError(f"needs two teams in each game, but has {len(teams)}")
    if not np.isin(rows["period"], range(100)).all():
        raise SportsimError("has a quarter that is not a whole number from 0 to 99")
    moment, first = _moments(rows)
    period, clock, shot_clock = (rows[role][first] for role in ("period", "clock", "shot_clock"))
    # Events overlap. A moment seen before has the same clock and the same positions.
    marks = np.stack([period, clock, *(np.bincount(moment, np.rint(rows[axis] * 1e4)) for axis in "xy")], -1)
    new = np.zeros(len(first), bool)
    new[np.unique(marks, axis=0, return_index=True)[1]] = True
    check_limit(int(new.sum()), MAX_FRAMES, "frames")
    time = np.cumsum(np.maximum(-np.diff(clock[new], prepend=clock[0]), 1 / HZ))

    order = np.argsort(moment, kind="stable")
    order = order[new[moment[order]]]
    heads = np.stack([period[new], time, clock[new], shot_clock[new], np.bincount(moment)[new]], -1)
    agents = np.stack([rows[role][order] for role in ("team", "player", "x", "y", "z")], -1)
    frames, ids, coordinates = arrange_frames(heads, agents, (teams[0], teams[1]))
    velocities = np.diff(coordinates[::5, 1:, :2], axis=0) * HZ / 5
    sample = MotionSample.of(coordinates[..., :2], velocities, len(frames) / HZ, HZ)
    usual = CoordinateSystem(BASKETBALL, "ft", "corner")
    system = identify(sample, options, usual, rate_advice="a SportVU table has 25 frames a second")
    return Recording(
        BASKETBALL,
        HZ,
        "sportvu",
        time=time,
        positions=system.convert(coordinates[..., :2]),
        ids=ids,
        period=frames[:, 0].astype(int),
        clock=frames[:, 2],
        shot_clock=frames[:, 3],
        ball_height=coordinates[:, 0, 2] * system.unit_length,
        game_id=game,
        read_as=f"{system}, at {HZ:g} Hz",
        teams=(Team(teams[0], str(teams[0])), Team(teams[1], str(teams[1]))),
    )


def _moments(rows: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's moment, numbered in time order, and one row of each moment.

    While the clock stands, a player's nth row at that time of that event belongs to the nth moment.
    """
    keys = [rows["period"], np.nan_to_num(rows["event"]), -rows["clock"]]
    order = np.lexsort([rows["player"], *keys[::-1]])
    new_time = np.append(True, np.any([np.diff(key[order]) != 0 for key in keys], axis=0))
    new_player = new_time | np.append(True, np.diff(rows["player"][order]) != 0)
    place = np.arange(len(order))
    repeat = place - np.maximum.accumulate(np.where(new_player, place, 0))
    _, first, number = np.unique(
        np.cumsum(new_time) * len(order) + repeat, return_index=True, return_inverse=True
    )
    moment = np.empty_like(number)
    moment[order] = number
    return moment, order[first]
