"""Long and wide tables of tracking, with columns under any of their usual names."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sportsim.data.play import Id
from sportsim.data.readers.limits import MAX_FRAMES, MAX_PLAYS, check_limit
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.tables.columns import missing
from sportsim.data.readers.tables.detections import Detections, find_detections, flags
from sportsim.data.readers.tables.table import Categorical, InputTable
from sportsim.data.readers.timing import read_times, timeline, unrounded
from sportsim.data.readers.tracks import Tracks, to_recordings
from sportsim.data.recording import Player, Recording, Team
from sportsim.errors import SportsimError


def read_tracking_table(table: InputTable, roles: dict[str, str], options: ImportOptions) -> list[Recording]:
    """A recording for each game, or for each play if the table has a column for that."""
    detections = find_detections(table, roles)
    if not roles.keys() & {"frame", "time", "clock"}:
        raise missing("the frame or the time", "frame", table.names)
    rows = _Rows(table, roles, options)
    clip = rows.clip_numbers()
    players, balls = group_indices(clip[detections.row]), group_indices(clip[detections.ball_row])
    check_limit(len(players), MAX_PLAYS, "plays")
    clips = [rows.tracks(detections, seen, balls.get(number, seen[:0])) for number, seen in players.items()]
    if not clips:
        raise SportsimError("has no positions of players")
    return to_recordings(clips, options)


def group_indices(numbers: np.ndarray) -> dict[int, np.ndarray]:
    """Where each value of a (R,) array stands in it."""
    order = np.argsort(numbers, kind="stable")
    values, starts = np.unique(numbers[order], return_index=True)
    return dict(zip(values.tolist(), np.split(order, starts[1:]), strict=False))


def _falls(values: np.ndarray) -> bool:
    """Whether nearly every change from one value to the next is downwards."""
    steps = np.diff(values)
    return bool(np.count_nonzero(steps < 0) > 4 * np.count_nonzero(steps > 0))


class _Rows:
    """What a table says beside positions, with a value for each row."""

    def __init__(self, table: InputTable, roles: dict[str, str], options: ImportOptions) -> None:
        def present(*wanted: str) -> Iterator[tuple[str, str]]:
            return ((role, roles[role]) for role in wanted if role in roles)

        self.roles, self.options = roles, options
        self.values = {role: table.numbers(name) for role, name in present("frame", "rate", "period")}
        self.values |= {
            role: read_times(table, name) for role, name in present("time", "clock", "shot_clock")
        }
        self.values |= {
            role: flags(table, name, role == "alive") for role, name in present("alive", "keeper")
        }
        self.values.setdefault("period", np.zeros(table.rows))
        if not roles.keys() & {"frame", "time"}:
            self.roles = roles | {"time": roles["clock"]}
            self.values["time"] = self.values["clock"] * (-1 if _falls(self.values["clock"]) else 1)
        elif "frame" not in roles and _falls(self.values["time"]):
            raise SportsimError(
                f"column {roles['time']!r} runs backwards; if it is a game clock, pass --column clock=NAME,"
                " and if not, sort the rows by it"
            )
        blank = Categorical(np.full(table.rows, -1), [])
        self.texts = dict.fromkeys(["game", "play", "name", "jersey", "possession"], blank)
        self.texts |= {role: table.labels(name) for role, name in present(*self.texts)}

    def clip_numbers(self) -> np.ndarray:
        game, play = self.texts["game"], self.texts["play"]
        return game.codes * (len(play.values) + 1) + play.codes

    def tracks(self, detections: Detections, seen: np.ndarray, balls: np.ndarray) -> Tracks:
        """One clip, from those of the players' and the ball's detections."""
        first, frame = self._frames(np.concatenate([detections.row[seen], detections.ball_row[balls]]))
        at = {role: values[first] for role, values in self.values.items()}
        rate = float(at["rate"][0]) if "rate" in at and at["rate"][0] > 0 else None
        time, hz = timeline(at["period"], at.get("frame"), at.get("time"), self.options.hz or rate)
        ball = np.full((len(first), 3), np.nan, np.float32)
        ball_frame = frame[len(seen) :]
        ball[ball_frame] = detections.ball[balls]

        codes, side = np.unique(detections.team.codes[seen], return_inverse=True)
        teams = [detections.team.values[code] for code in codes]
        if len(teams) != 2:
            raise SportsimError(f"needs two teams in each game, but has {len(teams)}: {', '.join(teams[:8])}")
        _, one, player = np.unique(
            2 * detections.player.codes[seen] + side, return_index=True, return_inverse=True
        )
        roster = self._roster(detections, seen[one])
        frame, points = frame[: len(seen)], detections.points[seen]
        _, order, again = np.unique(player * len(first) + frame, return_index=True, return_inverse=True)
        if len(clash := np.flatnonzero((points != points[order[again]]).any(-1))):
            raise SportsimError(
                f"has player {list(roster)[player[clash[0]]]} in two places in one frame; if frames start again,"
                " name the column that says so with --column period=NAME, play=NAME or game=NAME"
            )
        if (ball[ball_frame, :2] != detections.ball[balls, :2]).any():
            raise SportsimError(
                "has the ball in two places in one frame; give the team `ball` to the ball's rows, and no others"
            )
        labels: dict[str, Any] = {
            "source": "table",
            "period": at["period"].astype(int),
            "clock": unrounded(at["clock"], time, hz) if "clock" in at and _falls(at["clock"]) else None,
            "shot_clock": at.get("shot_clock"),
            "alive": at.get("alive"),
            "possession": self._possession(first, teams),
            "game_id": self.texts["game"].at(first[0]) or self.options.game,
            "teams": tuple(Team(team, team) for team in teams),
        }
        return Tracks(hz, time, ball, frame[order], player[order], points[order], roster, side[one], labels)

    def _frames(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One of the rows for each distinct frame, in time order, and the frame of each of the rows."""
        key = "frame" if "frame" in self.values else "time"
        period, instant = self.values["period"][rows], self.values[key][rows]
        if not np.isfinite(instant).all():
            raise SportsimError(f"column {self.roles[key]!r} is blank in a row that has a position")
        if not np.isin(period, range(100)).all():
            raise SportsimError(f"column {self.roles['period']!r} must number the periods, in every row")
        instants, rank = np.unique(instant, return_inverse=True)
        _, first, frame = np.unique(period * len(instants) + rank, return_index=True, return_inverse=True)
        check_limit(len(first), MAX_FRAMES, "frames")
        return rows[first], frame

    def _roster(self, detections: Detections, chosen: np.ndarray) -> dict[Id, Player]:
        ids = [detections.player.at(i) for i in chosen]
        if len(set(ids)) < len(ids):  # shirt numbers, which both teams use
            ids = [f"{detections.team.at(i)}_{detections.player.at(i)}" for i in chosen]
        keeper = self.values.get("keeper")
        return {
            number: Player(
                self.texts["name"].at(row), self.texts["jersey"].at(row), keeper is not None and keeper[row]
            )
            for number, row in zip(ids, detections.row[chosen], strict=True)
        }

    def _possession(self, rows: np.ndarray, teams: list[str]) -> np.ndarray | None:
        names = [team.casefold() for team in teams]
        labels = Categorical(self.texts["possession"].codes[rows], self.texts["possession"].values)
        if (labels.codes < 0).all():
            offense = [side for side, name in enumerate(names) if name in ("offense", "offence", "attack")]
            return np.full(len(rows), offense[0]) if offense else None

        def side(value: str) -> int:
            alike = [name for name in names if name.startswith(value) and not value.isdigit()]
            return names.index(value) if value in names else names.index(alike[0]) if len(alike) == 1 else -1

        possession = labels.lookup(side, -1)
        if (possession < 0).all():
            raise SportsimError(
                f"column {self.roles['possession']!r} names neither {teams[0]} nor {teams[1]};"
                " to infer possession instead, pass --column possession="
            )
        return possession
