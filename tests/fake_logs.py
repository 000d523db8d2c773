"""Tracking files made from scripted plays, in the layouts of the real ones."""

import json
from functools import cache

import numpy as np
from scripted_plays import basketball_plays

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
