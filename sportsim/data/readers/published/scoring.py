"""The NBA Scoring and Rebounding files of SocialVAE (Xu et al. 2022): one possession a file."""

import io
import re
from pathlib import PurePath

import numpy as np

from sportsim.data.cutting.control import control_evidence
from sportsim.data.play import Play
from sportsim.data.readers.checks import check_feet
from sportsim.data.readers.limits import MAX_FRAMES, check_limit
from sportsim.data.recording import Recording, Team
from sportsim.errors import SportsimError
from sportsim.sports import BASKETBALL

HZ = 1 / 0.12
_AGENTS = len(BASKETBALL.agents)
_LAYOUT = "frame agent_id x y BALL|PLAYER"
_ROW = np.dtype([("frame", "f8"), ("id", "f8"), ("x", "f4"), ("y", "f4"), ("kind", "U8")])
_NAME = re.compile(r"([a-z]+)_([a-z]+)_(\d+)_(\d{1,2})_(\d+(?:\.\d+)?)_(\d+(?:\.\d+)?)", re.IGNORECASE)
_FIRST_ROW = re.compile(r"^ *-?\d[\d.]* +-?\d", re.MULTILINE)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_SEPARATORS = str.maketrans(',;|\t"', "     ")


def read_scoring(data: bytes, name: PurePath) -> Play:
    """The file's play, whole, turned so that the team with the ball attacks x = 0."""
    rows = _rows(data)
    count = len(rows)
    labels = _NAME.match(name.name)
    visitor, home, game, period, start, end = labels.groups() if labels else [None] * 6
    recording = Recording(
        BASKETBALL,
        HZ,
        "scoring",
        time=np.arange(count) / HZ,
        positions=np.stack([rows["x"], rows["y"]], -1),
        ids=rows["id"].astype(np.int64),
        period=np.full(count, int(period or 0)),
        clock=np.maximum(float(start) - np.arange(count) / HZ, float(end)) if start and end else None,
        game_id=game,
        # The name has the visitor first; the lines have the home team first.
        teams=(Team(home.upper(), home.upper()), Team(visitor.upper(), visitor.upper()))
        if home and visitor
        else None,
    )
    check_feet(recording.positions)
    offense = int(control_evidence(recording).sum() < 0)
    # These plays end with a shot, so everyone finishes in the half under attack.
    attacks_zero = recording.positions[-1, :, 0].mean() < BASKETBALL.length / 2
    return recording.play(0, count, offense, attacks_zero)


def _rows(data: bytes) -> np.ndarray:
    """(T, K) rows: the ball first, then the players in the order of the first frame."""
    check_limit(data.count(b"\n"), MAX_FRAMES * _AGENTS, "lines")
    try:
        text = data.decode("utf-8-sig")
        if re.search(r"[;\t]\"?-?\d+,\d", text[:2000]):
            text = _DECIMAL_COMMA.sub(".", text)
        text = text.translate(_SEPARATORS)
        first = _FIRST_ROW.search(text)
        if not first:
            raise ValueError("no such line found")
        lines = io.StringIO(text[first.start() :], newline=None)
        rows = np.loadtxt(lines, _ROW, usecols=range(5), ndmin=1)
    except ValueError as error:
        raise SportsimError(f"is not a Scoring file, with lines `{_LAYOUT}` ({error})") from error

    if not all(np.isfinite(rows[name]).all() for name in ("frame", "id", "x", "y")):
        raise SportsimError("has a value that is not a finite number")
    frames, counts = np.unique(rows["frame"], return_counts=True)
    if (counts != _AGENTS).any():
        at = np.argmax(counts != _AGENTS)
        raise SportsimError(f"frame {frames[at]:g} has {counts[at]} lines, not {_AGENTS}")
    if len(frames) < 2 or (np.diff(frames) != 12).any():
        raise SportsimError("needs two frames or more, with `frame` stepping by 12 (0.12 s)")

    is_player = np.strings.upper(rows["kind"]) != "BALL"
    _, seen, agent = np.unique(rows["id"], return_index=True, return_inverse=True)
    order = np.lexsort((seen[agent], is_player, rows["frame"])).reshape(-1, _AGENTS)
    rows = rows[order]
    if (
        len(seen) != _AGENTS
        or (rows["id"] != rows["id"][0]).any()
        or (is_player[order].sum(1) != _AGENTS - 1).any()
    ):
        raise SportsimError("does not have one BALL and the same ten players in every frame")
    return rows
