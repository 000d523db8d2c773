"""The tidy table that `export` writes. Its plays are already cut and turned, so they are taken as they are."""

from typing import Any

import numpy as np

from sportsim._util.spreadsheets import unescape_formulas
from sportsim.data.play import Play
from sportsim.data.readers.limits import MAX_FRAMES, MAX_PLAYS, check_limit, check_rate
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.tables.columns import listing, normalised
from sportsim.data.readers.tables.table import InputTable
from sportsim.data.readers.tables.tracking import group_indices
from sportsim.errors import SportsimError
from sportsim.sports import get_sport

VERSION_COLUMN, VERSION = "sportsim_table", 1
_NEEDED = ("play", "frame", "agent", "x", "y", "sport", "hz")
_STATED = ("hz", "units", "origin", "field", "long_axis", "flip_y", "time_direction", "ball", "game")
_FIXED = {name: f"--{name.replace('_', '-')}" for name in _STATED} | {
    "columns": "--column",
    "teams": "--team",
}
_TEXTS = ("game_id", "date", "source", "team_id", "team_name", "player_id", "player_name", "jersey")


def is_exported(table: InputTable) -> bool:
    names = set(map(normalised, table.names))
    return normalised(VERSION_COLUMN) in names or names >= set(_NEEDED)


def read_exported(table: InputTable, options: ImportOptions) -> list[Play]:
    if stated := [option for name, option in _FIXED.items() if getattr(options, name)]:
        raise SportsimError(f"is an exported table, which describes itself; leave out {', '.join(stated)}")
    by_name = {normalised(name): name for name in table.names}

    def numbers(name: str) -> np.ndarray:
        found = by_name.get(normalised(name))
        return table.numbers(found) if found else np.full(table.rows, np.nan)

    if (numbers(VERSION_COLUMN) > VERSION).any():
        raise SportsimError(f"has a table version newer than {VERSION}; upgrade sportsim")
    if absent := [name for name in _NEEDED if name not in by_name]:
        raise SportsimError(f"is an exported table without its column {absent[0]!r}; {listing(table.names)}")
    texts = {
        n: table.labels(by_name[normalised(n)])
        for n in ("play", "agent", "sport", *_TEXTS)
        if normalised(n) in by_name
    }
    if len(texts["sport"].values) != 1:
        raise SportsimError("must name one sport in its column 'sport'")
    sport = get_sport(texts["sport"].values[0].casefold())
    if odd := [name for name in texts["agent"].values if name.casefold() not in sport.agents]:
        raise SportsimError(f"has an agent {odd[0][:40]!r}, which {sport.name} has not")
    agent = texts["agent"].lookup(sport.agents.index, -1)
    values = {name: numbers(name) for name in ("frame", "x", "y", "z", "hz", "period", "clock", "shot_clock")}
    blank = (agent < 0) | (texts["play"].codes < 0) | np.isnan(values["frame"])
    if (blank & ~np.isnan(values["x"])).any():
        raise SportsimError("has a position whose play, frame or agent is blank")
    used = np.flatnonzero(~blank)
    plays = group_indices(texts["play"].codes[used])
    check_limit(len(plays), MAX_PLAYS, "plays")

    def play(rows: np.ndarray) -> Play:
        name, count = texts["play"].at(rows[0]), len(sport.agents)
        frames, frame = np.unique(values["frame"][rows], return_inverse=True)
        check_limit(len(frames), MAX_FRAMES, "frames")
        if len(frames) < 2 or (np.diff(frames) != 1).any():
            raise SportsimError(f"its play {name} needs two frames or more, with none missing")
        positions = np.full((len(frames), count, 2), np.nan, np.float32)
        points = np.stack([values["x"][rows], values["y"][rows]], -1)
        seen = ~np.isnan(points).any(-1)
        if not seen.any() or (np.abs(points[seen] - sport.size / 2) > 100 * sport.length).any():
            raise SportsimError(f"its play {name} has no positions, or some far from any field")
        positions[frame[seen], agent[rows[seen]]] = points[seen]
        if (positions[frame[seen], agent[rows[seen]]] != points[seen].astype(np.float32)).any():
            raise SportsimError(f"its play {name} has an agent in two places in one frame")
        row_of = dict(zip(agent[rows].tolist(), rows.tolist(), strict=True))

        def by_frame(column: str) -> np.ndarray | None:
            known = rows[~np.isnan(values[column][rows])]
            track = np.full(len(frames), np.nan, np.float32)
            track[(values["frame"][known] - frames[0]).astype(int)] = values[column][known]
            return track if len(known) else None

        def text(column: str, k: int = agent[rows[0]]) -> str:
            value = texts[column].at(row_of[k]) if column in texts and k in row_of else ""
            return unescape_formulas(value)

        def by_agent(column: str) -> tuple[str, ...] | None:
            found = tuple(text(column, k) for k in range(count))
            return found if any(found) else None

        labels: dict[str, Any] = {name: text(name) or None for name in ("game_id", "date", "source")}
        for side in ("offense", "defense"):
            for label, column in {"team": "team_id", "name": "team_name"}.items():
                labels[f"{side}_{label}"] = max(text(column, k) for k in sport.select(side)) or None
        period = values["period"][rows[0]]
        return Play(
            sport,
            check_rate(float(values["hz"][rows[0]])),
            positions,
            ball_height=by_frame("z"),
            clock=by_frame("clock"),
            shot_clock=by_frame("shot_clock"),
            period=int(period) if period in range(100) else None,
            player_ids=by_agent("player_id"),
            player_names=by_agent("player_name"),
            jerseys=by_agent("jersey"),
            **labels,
        )

    return [play(used[rows]) for rows in plays.values()]
