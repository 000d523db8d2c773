"""Tracking files made from scripted plays, in the layouts of the real ones."""

import json
from functools import cache
from pathlib import PurePath

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scripted_plays import basketball_plays

from sportsim.data.readers.formats import read_plays, read_table, recognise
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.tables.table import InputTable

HOME, VISITOR = 100, 200
IDS = [-1, *range(1, 11)]
SCORING_NAME = "VIS_HOM_0021500001_2_600.0_585.0.txt"


@cache
def play(seed=0):
    """(T, 11, 2) at 25 Hz: the home team attacks x = 0."""
    return basketball_plays(1, seed)[0]


def moments(positions, clock=700.0, ms=0, period=1):
    teams = [-1] + [HOME] * 5 + [VISITOR] * 5
    return [
        [
            period,
            ms + 40 * t,
            round(clock - t / 25, 2),
            round(24 - t / 25, 2),
            None,
            [[teams[k], IDS[k], x, y, 4.0 * (k == 0)] for k, (x, y) in enumerate(frame)],
        ]
        for t, frame in enumerate(positions.tolist())
    ]


def _team(number, name, ids):
    players = [{"playerid": i, "firstname": "Player", "lastname": str(i), "jersey": str(i)} for i in ids]
    return {"teamid": number, "abbreviation": name, "players": players}


SIDES = {"home": _team(HOME, "HOM", [*IDS[1:6], 11]), "visitor": _team(VISITOR, "VIS", IDS[6:])}


def sportvu(*events, game="0021500001"):
    listed = [{"eventId": str(i), **SIDES, "moments": found} for i, found in enumerate(events)]
    return json.dumps({"gameid": game, "gamedate": "2015-11-01", "events": listed})


def scoring(positions, separator=" "):
    """Every third frame of 25 Hz positions."""
    return "".join(
        separator.join([str(12 * t), str(IDS[k]), f"{x:.4f}", f"{y:.4f}", "PLAYER" if k else "BALL"]) + "\n"
        for t, frame in enumerate(positions[::3])
        for k, (x, y) in enumerate(frame)
    )


def turned(positions):
    return np.float32([94, 50]) - positions


def swapped(positions):
    return positions[:, [0, 6, 7, 8, 9, 10, 1, 2, 3, 4, 5]]


def sportvu_csv(*events, game="21500001"):
    """The same moments as the common converter writes them."""
    lines = ["team_id,player_id,x_loc,y_loc,radius,game_clock,shot_clock,quarter,game_id,event_id"]
    lines += [
        ",".join(map(str, [*row, clock, "" if shot is None else shot, period, game, number]))
        for number, event in enumerate(events, 1)
        for period, _, clock, shot, _, rows in event
        for row in rows
    ]
    return "\n".join(lines) + "\n"


TURNOVER = 100  # the frame of `match` at which the away team has the ball
SQUADS = [f"{team}_{number}" for team in ("home", "away") for number in range(1, 12)]


@cache
def match():
    """(200, 23, 2) of soccer at 10 Hz. Home, whose keeper is first, attacks x = 0 and loses the ball half way."""
    outfield = [(x, y) for x, count in [(75, 4), (58, 4), (42, 2)] for y in np.linspace(12, 56, count)]
    home = np.array([(98, 34), *outfield])
    spots = np.concatenate([home, (105, 68) - home - (0, 3)])
    angle = 0.1 * np.arange(200)[:, None] + np.arange(22)
    players = spots + 3 * np.stack([np.cos(angle), np.sin(angle)], -1)
    flown = np.clip((np.arange(200) - TURNOVER + 8) / 8, 0, 1)[:, None]
    ball = (1 - flown) * players[:, 6] + flown * players[:, 18] + 0.25
    return np.concatenate([ball[:, None], players], 1).round(3).astype(np.float32)


def for_away(positions):
    """VendorFile of `match` in the array convention, when the away team has the ball."""
    return np.float32([105, 68]) - positions[:, [0, *range(12, 23), *range(1, 12)]]


def long_table(positions, hz=10, players=SQUADS):
    """A DataFrame with a row for each agent that is present."""
    frame, agent = np.nonzero(~np.isnan(positions[..., 0]))
    who = np.array(["ball", *players])[agent]
    teams = [name.split("_")[0] for name in who]
    x, y = positions[frame, agent].astype(float).round(4).T
    return pd.DataFrame({"frame": frame, "time": frame / hz, "team": teams, "player": who, "x": x, "y": y})


def wide_table(positions, hz=10, players=SQUADS):
    columns = {
        f"{who}_{axis}": positions[:, k, a].astype(float).round(4)
        for k, who in enumerate(["ball", *players])
        for a, axis in enumerate("xy")
    }
    return pd.DataFrame({"time": np.arange(len(positions)) / hz, **columns})


def metrica_csv(positions, side):
    """One team's file of Metrica's pair: fractions of the pitch, at 25 Hz."""
    first = 1 if side == "Home" else 12
    numbers = range(first, first + 11)
    lines = [
        ",,," + "".join(f"{side},," for _ in numbers) + ",",
        ",,," + "".join(f"{n},," for n in numbers) + ",",
        "Period,Frame,Time [s]," + "".join(f"Player{n},," for n in numbers) + "Ball,",
    ]
    for t, frame in enumerate(positions / (105, 68), 1):
        lines.append(f"1,{t},{t / 25}," + ",".join(f"{v:.6f}" for v in frame[[*numbers, 0]].ravel()))
    return "\n".join(lines).replace("nan", "NaN") + "\n"


def plays_of(content, name="game.csv", **options):
    """The plays in a DataFrame, or in the text or bytes of a file."""
    if isinstance(content, pd.DataFrame):
        return read_table(InputTable.of(content), ImportOptions(**options)).plays
    data, stated = content.encode() if isinstance(content, str) else content, ImportOptions(**options)
    return read_plays(stated.format or recognise(PurePath(name), data), PurePath(name), data, stated).plays


@st.composite
def damaged(draw, data):
    """`data` with a few stretches cut out or overwritten, and perhaps without its end."""
    data = bytearray(data)
    noise = st.binary(max_size=6) | st.text('0123456789-.,;e"\n[]{}', max_size=12).map(str.encode)
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, 300) | st.integers(0, len(data)))
        data[at : at + draw(st.integers(0, 8))] = draw(noise)
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


FIVES = SQUADS[:5] + SQUADS[11:16]


@cache
def fast_break(seed=0):
    """`play`, with everyone running up the court to where it takes place."""
    positions = play(seed)
    return positions + np.float32([30, 0]) * np.linspace(1, -1, len(positions)).clip(0)[:, None, None]


@cache
def goal(seed=0):
    """(100, 23, 2) of soccer at 10 Hz. Both teams move up the pitch, and home scores at (0, 34)."""
    rng = np.random.default_rng(seed)
    positions = match()[:TURNOVER] + rng.uniform(-1, 1, (23, 2))
    outfield = [k for k in range(1, 23) if k not in (1, 12)]
    positions[:, outfield, 0] -= np.linspace(0, 15, TURNOVER)[:, None]
    positions[:, 0] = positions[:, 11] - (0.4, 0)
    positions[-15:, 0] = np.linspace(positions[-15, 0], (0, 34), 15)
    return positions.round(3).astype(np.float32)
