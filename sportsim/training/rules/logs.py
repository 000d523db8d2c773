"""The NBA's public records: play-by-play logs, the shot chart and the shot log. docs/game.md lists their columns."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sportsim.data.readers.files.archives import is_archive, members, read_file
from sportsim.data.splits import game_split
from sportsim.errors import SportsimError

MADE, MISSED, FREE_THROW, TURNOVER, FOUL = 1, 2, 3, 5, 6  # the logs' EVENTMSGTYPE
_SHOOTING_FOULS, _CHARGE = (2, 29), 26
FIRST_OF = {1: 10, 2: 11, 3: 13}  # the action type of the first of one, two or three free throws
_TURNOVERS = {1: "interception", 2: "strip", 41: "strip", 5: "offensive_foul", 11: "shot_clock"}
_TURNOVERS |= dict.fromkeys([39, 40, 45], "out_of_bounds")
_NUMBERS = "GAME_ID EVENTMSGTYPE EVENTMSGACTIONTYPE PERIOD PLAYER1_ID PLAYER1_TEAM_ID PLAYER2_ID"
_TEXTS = "PCTIMESTRING HOMEDESCRIPTION VISITORDESCRIPTION"
type Columns = dict[str, np.ndarray]


def read_columns(name: object, content: bytes, numbers: str, texts: str = "") -> Columns:
    """The named columns of a CSV file, as floats and as strings."""
    types = dict.fromkeys(numbers.split(), pa.float64()) | dict.fromkeys(texts.split(), pa.string())
    try:
        options = pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types))
        table = pyarrow.csv.read_csv(pa.BufferReader(content), convert_options=options)
    except pa.ArrowException as error:
        raise SportsimError(
            f"{name} must be a CSV file with the columns {', '.join(types)}: {error}"
        ) from error
    return {column: table[column].to_numpy() for column in types}


def rows_where(columns: Columns, wanted: np.ndarray) -> Columns:
    return {name: values[wanted] for name, values in columns.items()}


def moment(game: np.ndarray, period: np.ndarray, clock: np.ndarray) -> np.ndarray:
    """One number for a second of a game, by which the events of one stoppage are matched."""
    return (game * 100 + period) * 1000 + clock


def in_split(games: np.ndarray, split: str) -> np.ndarray:
    return np.isin(games, [game for game in np.unique(games) if game_split(int(game)) == split])


def read_events(path: Path) -> Columns:
    """Every event in a folder or archive of play-by-play files, with its clock in seconds."""
    games = [read_columns(name, content, _NUMBERS, _TEXTS) for name, content in _csv_files(path)]
    if not games:
        raise SportsimError(f"{path} holds no play-by-play CSV files")
    log = {name: np.concatenate([game[name] for game in games]) for name in games[0]}
    kind, action = log["EVENTMSGTYPE"], log["EVENTMSGACTIONTYPE"]
    minutes, seconds = (
        pc.split_pattern(log["PCTIMESTRING"], ":").flatten().cast(pa.int64()).to_numpy().reshape(-1, 2).T
    )
    text = (log["HOMEDESCRIPTION"] + log["VISITORDESCRIPTION"]).astype(np.dtypes.StringDType())
    turnover = np.full(len(kind), "violation", object)
    for code, name in _TURNOVERS.items():
        turnover[action == code] = name
    turnover[(action == 1) & ~(log["PLAYER2_ID"] > 0)] = "out_of_bounds"  # a bad pass that nobody stole
    moments = moment(log["GAME_ID"], log["PERIOD"], 60 * minutes + seconds)
    turnover[(action == 5) & np.isin(moments, moments[(kind == FOUL) & (action == _CHARGE)])] = "charge"
    free_throw = (kind == FREE_THROW) & (np.strings.find(text, "MISS") < 0)
    return {
        "game": log["GAME_ID"],
        "period": log["PERIOD"],
        "clock": 60 * minutes + seconds,
        "kind": kind,
        "action": action,
        "player": log["PLAYER1_ID"],
        # An event of a whole team has its id in the player's place.
        "team": np.where(np.isnan(log["PLAYER1_TEAM_ID"]), log["PLAYER1_ID"], log["PLAYER1_TEAM_ID"]),
        "turnover": np.where(kind == TURNOVER, turnover, ""),
        "shooting_foul": (kind == FOUL) & np.isin(action, _SHOOTING_FOULS),
        "points": free_throw + (kind == MADE) * (2 + (np.strings.find(text, "3PT") >= 0)),
    }


def bonus_share(events: Columns) -> float:
    """Of the plays with no turnover, the share that end in free throws for a foul that was not on a shot."""
    moments = moment(events["game"], events["period"], events["clock"])
    others = _trips(events) & ~np.isin(moments, moments[events["shooting_foul"]])
    return others.sum() / (np.isin(events["kind"], [MADE, MISSED]) | _trips(events)).sum()


def _trips(events: Columns) -> np.ndarray:
    return (events["kind"] == FREE_THROW) & np.isin(events["action"], [FIRST_OF[2], FIRST_OF[3]])


def league_rates(events: Columns) -> dict[str, float]:
    """The points of a play, and how often each kind of turnover ends one. A shot or a trip to the line ends it too."""
    plays = np.isin(events["kind"], [MADE, MISSED, TURNOVER]).sum() + _trips(events).sum()
    kinds, counts = np.unique(events["turnover"][events["kind"] == TURNOVER], return_counts=True)
    return {"points": events["points"].sum() / plays, **dict(zip(kinds, counts / plays, strict=True))}


def _csv_files(path: Path) -> Iterator[tuple[object, bytes]]:
    if is_archive(path):
        return members(path, lambda name: name.suffix.lower() == ".csv")
    return ((file, read_file(file)) for file in sorted(path.rglob("*.csv", case_sensitive=False)))
