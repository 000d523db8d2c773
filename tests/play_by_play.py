"""The official logs of the whole games: truth that owes nothing to our code."""

import csv
from dataclasses import dataclass

import numpy as np

from sportsim.sim.ball import ball_events

# A shot reaches the rim at most this long after it was logged, or this long before.
LATE, EARLY = 1.5, 5.5


@dataclass(frozen=True)
class Shot:
    period: int
    clock: float
    team: int
    player: int
    made: bool | None = None  # only the log knows
    distance: float = np.nan  # from the hoop, and to the nearest defender, as the shooter lets go
    room: float = np.nan


def logged_shots(data, game):
    with (data / "play-by-play" / f"{game}.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["EVENTMSGTYPE"] in ("1", "2")]
    return [
        Shot(
            int(row["PERIOD"]),
            np.dot([60, 1], [int(part) for part in row["PCTIMESTRING"].split(":")]),
            int(float(row["PLAYER1_TEAM_ID"])),
            int(row["PLAYER1_ID"]),
            row["EVENTMSGTYPE"] == "1",
        )
        for row in rows
    ]


def found_shots(replays):
    """At the simulator's rate, and without the ball's height."""
    shots = []
    for play in replays:
        # From the end backwards, so that the last frame, where the ball is at the rim, is among them.
        frames = np.arange(len(play))[::-4][::-1]
        positions = play.positions[frames]
        ball = ball_events(positions, play.sport, play.hz / 4)
        for t in np.flatnonzero(ball.shooter >= 0):
            shooter, place = ball.shooter[t], ball.shot_place[t]
            release = np.flatnonzero(ball.holder[:t] == shooter)[-1]
            distance = np.linalg.norm(place - play.sport.target)
            room = np.linalg.norm(positions[release, 6:] - place, axis=-1).min()
            who = play.offense_team, play.player_ids[shooter]
            shots.append(Shot(play.period, play.clock[frames[t]], *who, None, distance, room))
    return shots


def matched(found, logged):
    """Pairs of a found shot and the logged one nearest in time, each used once."""
    pairs, left = [], list(logged)
    for shot in found:
        near = [
            other
            for other in left
            if (other.period, other.team) == (shot.period, shot.team)
            and -LATE <= shot.clock - other.clock <= EARLY
        ]
        if near:
            pairs.append((shot, min(near, key=lambda other: abs(shot.clock - other.clock))))
            left.remove(pairs[-1][1])
    return pairs
