"""Long and wide tables of tracking, with columns under any of their usual names."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from sportsim.data.cutting.control import control_evidence
from sportsim.data.play import Id
from sportsim.data.readers.identification import RATE_ADVICE, identify
from sportsim.data.readers.limits import MAX_FRAMES, MAX_PLAYS, check_limit
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.tables.columns import column_option, missing, named_units, spare_columns
from sportsim.data.readers.tables.detections import BallDetections, Detections, find_detections, flags
from sportsim.data.readers.tables.table import Categorical, InputTable
from sportsim.data.readers.timing import read_times, timeline, unrounded
from sportsim.data.readers.tracks import Tracks, sample_motion, to_recording
from sportsim.data.recording import Player, Recording, Team
from sportsim.errors import SportsimError


def read_tracking_table(table: InputTable, roles: dict[str, str], options: ImportOptions) -> list[Recording]:
    """A recording for each game, or for each play if the table has a column for that."""
    players, ball = find_detections(table, roles, options)
    if not roles.keys() & {"frame", "time", "clock"}:
        raise missing("the frame or the time", "frame", table.names, roles)
    rows = _Rows(table, roles, options)
    clip = rows.clip_numbers()
    by_clip, balls = group_indices(clip[players.row]), group_indices(clip[ball.row])
    check_limit(len(by_clip), MAX_PLAYS, "plays")
    clips = [rows.tracks(players.only(seen), ball, balls.get(n, seen[:0])) for n, seen in by_clip.items()]
    if not clips:
        raise SportsimError("has no positions of players")
    rate_advice = RATE_ADVICE
    if "time" in roles and not options.hz:
        rate_advice = f"if its times are not seconds, pass {rows.as_frames} and give the rate with --hz"
    if not (options.units or options.field):
        options = replace(options, units=named_units(table.names, roles))
    system = identify(sample_motion(clips), options, rate_advice=rate_advice)
    note = ball.inferred and f", with {ball.inferred!r} as the ball"
    recordings = [to_recording(clip, system, f"{system}, at {clip.hz:.4g} Hz{note}") for clip in clips]
    if "possession" in roles and "possession" not in (options.columns or {}):
        _check_possession(recordings, roles["possession"])
    return recordings


def falling_frames(table: InputTable, roles: dict[str, str]) -> str | None:
    """The column of frame numbers, if they fall from row to row: they count down, or the rows are reversed."""
    return roles["frame"] if "frame" in roles and _falls(table.numbers(roles["frame"])) else None


def _check_possession(recordings: list[Recording], name: str) -> None:
    """A column with that name may instead number the possessions, or mark the player who has the ball."""
    agree = held = 0.0
    for recording in recordings[:100]:
        if recording.possession is not None:
            live = (recording.possession >= 0) & (True if recording.alive is None else recording.alive)
            signed = (control_evidence(recording) * (1 - 2 * recording.possession))[live] / recording.hz
            agree, held = agree + signed[signed > 0].sum(), held + np.abs(signed).sum()
    if held > 10 and agree < 0.6 * held:
        raise SportsimError(
            f"column {name!r} names the team nearest the ball only {agree / held:.0%} of the time;"
            " to infer possession instead, pass --column possession="
        )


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

        self.table, self.roles, self.options = table, roles, options
        self.as_frames = column_option("frame", roles.get("time") or roles.get("clock", ""))
        self.values = {role: table.numbers(name) for role, name in present("frame", "rate", "period")}
        self.values |= {
            role: read_times(table, name) for role, name in present("time", "clock", "shot_clock")
        }
        self.values |= {
            role: flags(table, roles, role, role == "alive") for role, _ in present("alive", "keeper")
        }
        self.values.setdefault("period", np.zeros(table.rows))
        direction = options.time_direction
        if not roles.keys() & {"frame", "time"}:
            self.roles, self.values["time"] = roles | {"time": roles["clock"]}, self.values["clock"]
            direction = direction or ("rising" if _falls(-self.values["clock"]) else "falling")
        elif "frame" not in roles and not direction and _falls(self.values["time"]):
            raise SportsimError(
                f"column {roles['time']!r} runs backwards; if it is a game clock, pass"
                f" {column_option('clock', roles['time'])}, or if the last frame comes first, --time-direction rising"
            )
        if direction == "falling":
            key = "frame" if "frame" in roles else "time"
            self.values[key] = -self.values[key]
        blank = Categorical(np.full(table.rows, -1), [])
        self.texts = dict.fromkeys(["game", "play", "name", "jersey", "possession"], blank)
        self.texts |= {role: table.labels(name) for role, name in present(*self.texts)}

    def clip_numbers(self) -> np.ndarray:
        game, play = self.texts["game"], self.texts["play"]
        return game.codes * (len(play.values) + 1) + play.codes

    def tracks(self, players: Detections, ball: BallDetections, balls: np.ndarray) -> Tracks:
        """One clip, from its players' detections and those numbered `balls` of the ball's."""
        first, frame = self._frames(np.concatenate([players.row, ball.row[balls]]))
        frame, ball_frame = np.split(frame, [len(players.row)])
        at = {role: values[first] for role, values in self.values.items()}
        rate = float(at["rate"][0]) if "rate" in at and at["rate"][0] > 0 else None
        time, hz = timeline(
            at["period"], at.get("frame"), at.get("time"), self.options.hz or rate, self.as_frames
        )
        flight = np.full((len(first), 3), np.nan, np.float32)
        flight[ball_frame] = ball.points[balls]

        codes, side = np.unique(players.team.codes, return_inverse=True)
        teams = [players.team.values[code] for code in codes]
        if len(teams) != 2:
            raise SportsimError(f"needs two teams in each game, but has {len(teams)}: {', '.join(teams[:8])}")
        _, one, player = np.unique(2 * players.player.codes + side, return_index=True, return_inverse=True)
        roster, points = self._roster(players, one), players.points
        _, order, again = np.unique(player * len(first) + frame, return_index=True, return_inverse=True)
        if len(clash := np.flatnonzero((points != points[order[again]]).any(-1))):
            advice = self._restart_advice(players.row[clash], players.row[order[again[clash]]], len(first))
            raise SportsimError(
                f"has player {list(roster)[player[clash[0]]]} in two places in one frame; {advice}"
            )
        if (flight[ball_frame, :2] != ball.points[balls, :2]).any():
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
        return Tracks(hz, time, flight, frame[order], player[order], points[order], roster, side[one], labels)

    def _restart_advice(self, rows: np.ndarray, others: np.ndarray, frames: int) -> str:
        """Name a column that tells each of `rows` from the other row of its player and frame, if there is one."""
        for name in spare_columns(self.table.names, self.roles)[:20]:
            with suppress(SportsimError):
                labels = self.table.labels(name)
                few = len(labels.values) <= self.table.rows / max(frames, 50) / 4
                if few and (labels.codes[rows] != labels.codes[others]).all():
                    return f"if frames start again with each {name!r}, pass {column_option('play', name)}"
        return "it needs a frame number that never repeats within a game, period and play"

    def _frames(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One of the rows for each distinct frame, in time order, and the frame of each of the rows."""
        key = "frame" if "frame" in self.values else "time"
        period, instant = self.values["period"][rows], self.values[key][rows]
        # The rows of a frame usually stand together, so only the first of each run needs sorting.
        new = np.append(True, (np.diff(instant) != 0) | (np.diff(period) != 0))
        rows, period, instant = rows[new], period[new], instant[new]
        if not np.isfinite(instant).all():
            raise SportsimError(f"column {self.roles[key]!r} is blank in a row that has a position")
        if not np.isin(period, range(100)).all():
            raise SportsimError(f"column {self.roles['period']!r} must number the periods, in every row")
        instants, rank = np.unique(instant, return_inverse=True)
        _, first, frame = np.unique(period * len(instants) + rank, return_index=True, return_inverse=True)
        check_limit(len(first), MAX_FRAMES, "frames")
        return rows[first], frame[np.cumsum(new) - 1]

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
        labels = self.texts["possession"].only(rows)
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
