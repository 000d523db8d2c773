"""Every option that a refusal suggests works on that file. The advice is parsed from the message and followed."""

import re
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
from fake_logs import FIVES, SQUADS, fast_break, goal, long_table, play, plays_of, wide_table

from sportsim import SportsimError, import_files, load_replays
from sportsim.cli import main

GOAL, PLAY, BREAK = goal(), play(), fast_break()
SOCCER, COURT, RUN = long_table(GOAL), long_table(PLAY, 25, FIVES), long_table(BREAK, 25, FIVES)
NUMBERED = SOCCER.assign(team=SOCCER.team.map({"home": 1, "away": 2, "ball": 3}))
NUMBERED["player"] = SOCCER.player.map(["ball", *SQUADS].index)
REFEREE = SOCCER[SOCCER.player == "away_6"].assign(x=lambda rows: rows.x + 4, player=40)
SUGGESTION = re.compile(r"(?:--[a-z-]+ (?:'[^']*'|[^\s,;]+) ?)+")


def no_ball_team(rows):
    return rows.assign(team=rows.team.mask(rows.team == 3))


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs `sportsim import` on a file, and gives its error or None."""
    monkeypatch.chdir(tmp_path)

    def run(*options):
        monkeypatch.setattr(sys, "argv", ["sportsim", "import", "table.csv", *options])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code or None

    return run


def follow(run, options, tries=3):
    """The plays from each way of following the advice, through as many refusals as it takes."""
    if not (error := run("--out", "out", "--overwrite", *options)):
        return [[found.positions.copy() for found in load_replays("out")]]
    # Only the user knows these two.
    error = error.replace("rate with --hz", "rate with --hz 10").replace("=NAME", "=along")
    suggestions = SUGGESTION.findall(error.rpartition("; it")[0] or error.partition("; ")[2])
    assert tries and suggestions and "\n" not in error, error
    if " and give the rate" in error:
        suggestions = [" ".join(suggestions)]
    return [
        plays for words in suggestions for plays in follow(run, [*options, *shlex.split(words)], tries - 1)
    ]


ADVISED = {
    "origin at the hoop": (COURT.assign(x=COURT.x - 5.25, y=COURT.y - 25), "", PLAY),
    "inches": (COURT.assign(x=(COURT.x - 47) * 12, y=(COURT.y - 25) * 12), "", PLAY),
    "120 by 80": (SOCCER.assign(x=SOCCER.x * 120 / 105, y=SOCCER.y * 80 / 68), "", GOAL),
    "wrong units": (SOCCER, "--units cm", GOAL),
    "wrong origin": (SOCCER, "--origin centre", GOAL),
    "wrong axis": (SOCCER, "--units m --long-axis y", GOAL),
    "frames count down": (RUN.assign(frame=900 - RUN.frame).drop(columns="time"), "--hz 25", BREAK),
    "and are sorted": (RUN.assign(frame=900 - RUN.frame).drop(columns="time")[::-1], "--hz 25", BREAK),
    "time counts down": (RUN.assign(time=600 - RUN.time).drop(columns="frame"), "", BREAK),
    "no rate": (SOCCER.drop(columns="time"), "", GOAL),
    "wrong rate": (SOCCER, "--hz 25", GOAL),
    "time counts frames": (SOCCER.assign(time=SOCCER.frame).drop(columns="frame"), "", GOAL),
    "and the rate is given": (SOCCER.assign(time=SOCCER.frame).drop(columns="frame"), "--hz 10", GOAL),
    "odd column": (SOCCER.rename(columns={"x": "along"}), "", GOAL),
    "two x columns": (SOCCER.assign(**{"X (m)": SOCCER.x}), "", GOAL),
    "odd flag": (SOCCER.assign(ball_state="rolling"), "", GOAL),
    "odd possession": (SOCCER.assign(possession="red"), "", GOAL),
    "wrong possession": (pd.concat([NUMBERED.assign(possession=2, play=k) for k in (1, 2)]), "", GOAL),
    "frames start again": (pd.concat([SOCCER.assign(go=1), long_table(goal(1)).assign(go=2)]), "", GOAL),
    "ball and referee in teams": (pd.concat([NUMBERED, REFEREE.assign(team=4)]), "", GOAL),
    "ball and referee in none": (pd.concat([no_ball_team(NUMBERED), REFEREE.assign(team=np.nan)]), "", GOAL),
    "referees' team": (pd.concat([SOCCER, REFEREE.assign(team="match officials")]), "", GOAL),
}


@pytest.mark.parametrize("name", ADVISED)
def test_each_suggestion_imports_the_file_and_one_gives_the_truth(run, name):
    table, options, truth = ADVISED[name]
    table.to_csv("table.csv", index=False)
    assert run("--out", "out", *options.split())
    first_plays = [plays[0] for plays in follow(run, options.split())]
    assert any(found.shape == truth.shape and np.allclose(found, truth, atol=0.01) for found in first_plays)


@pytest.mark.parametrize(
    "table",
    [
        SOCCER[SOCCER.team != "ball"],
        SOCCER.drop(columns="team"),
        SOCCER.drop(columns=["frame", "time"]),
        SOCCER.assign(time=SOCCER.time // 1).drop(columns="frame"),
        SOCCER.assign(x=SOCCER.x + 5000),
        wide_table(GOAL, 10, [f"player_{k}" for k in range(22)]),
    ],
    ids=["no ball", "no teams", "no time", "whole seconds", "far away", "wide with no teams"],
)
def test_no_option_is_suggested_where_none_can_work(table):
    with pytest.raises(SportsimError) as refusal:
        plays_of(table)
    assert "--" not in str(refusal.value)


@pytest.mark.parametrize("table", [NUMBERED, no_ball_team(NUMBERED)], ids=["third team", "no team"])
def test_the_one_object_outside_both_teams_is_the_ball(tmp_path, table):
    (said,) = import_files(table, tmp_path / "out").read_as
    np.testing.assert_allclose(load_replays(tmp_path / "out")[0].positions, GOAL, atol=1e-3)
    assert "'0' as the ball" in said


def test_a_lone_referee_is_not_taken_for_the_ball():
    table = pd.concat(
        [SOCCER[SOCCER.team != "ball"], REFEREE.assign(team="umpire", y=lambda rows: rows.y + 6)]
    )
    with pytest.raises(SportsimError, match="hardly ever near a player"):
        plays_of(table.assign(possession="home"))


def test_a_header_of_several_rows_is_read_as_its_refusal_says(tmp_path):
    who = [("c", 0), *((team, number) for team in "ab" for number in range(11))]
    columns = pd.MultiIndex.from_tuples([(*one, axis) for one in who for axis in "xy"])
    pd.DataFrame(GOAL.reshape(100, -1), columns=columns).rename_axis("frame").to_csv(
        file := tmp_path / "wide.csv"
    )
    with pytest.raises(SportsimError, match="header of 3 rows; flatten") as refusal:
        import_files(file, tmp_path / "out", hz=10)
    call = re.search(r"pandas\.read_csv\(.*?\)", str(refusal.value))[0]
    (found,) = plays_of(eval(call, {"pandas": pd, "FILE": file}), hz=10)
    np.testing.assert_allclose(found.positions, GOAL, atol=1e-3)


@pytest.mark.parametrize("blank", [0, 40, 99])
def test_a_blank_time_is_bridged_by_the_frame_numbers(blank):
    (found,) = plays_of(SOCCER.assign(time=SOCCER.time.mask(SOCCER.frame == blank)))
    np.testing.assert_allclose(found.positions, GOAL, atol=1e-3)
    assert found.hz == 10


def test_a_preview_draws_a_play_and_stores_nothing(run, tmp_path, capsys, monkeypatch):
    SOCCER.assign(x=SOCCER.y, y=SOCCER.x).to_csv("table.csv")
    assert run("--out", "match.replays", "--preview") is None
    written = sorted(file.relative_to(tmp_path).as_posix() for file in tmp_path.rglob("*") if file.is_file())
    assert written == [".sportsim-files/match.preview.png/1.json", "match.preview.png", "table.csv"]
    assert "soccer in m from a corner, y lengthwise, at 10 Hz" in capsys.readouterr().out
    assert "already exists" in run("--out", "match.replays", "--preview")
    assert run("--preview", "--flip-y") is None
    assert (tmp_path / "preview.png").read_bytes() != (tmp_path / "match.preview.png").read_bytes()
    assert "does not fit" in run("--preview", "--overwrite", "--units", "cm")
    assert "--out" in run()
