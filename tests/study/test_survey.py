import csv
import json
import sys

import av
import numpy as np
import pytest

from sportsim import SportsimError
from sportsim.cli import main
from sportsim.study import sheets
from sportsim.study.answers import add_answers
from sportsim.study.schedule import Trial
from sportsim.study.survey import SHEET, export_survey, items
from sportsim.study.votes import Votes

LONG = "judge,group,item,choice\n007,expert,{0},left\n007,expert,{1},tie\nb,non-expert,{2},left\n"


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def add(plan, tmp_path):
    """Adds a file's scripted answers. {0} and {2} are one pair each way round, and {1} is another."""
    study = plan("ab", 2)
    ids = [items(study)[Trial(*trial)] for trial in ((0, False), (1, False), (0, True))]

    def run(text, **options):
        content = text.format(*ids, *map(str.upper, ids))
        (tmp_path / "answers.csv").write_bytes(content.encode(errors="surrogateescape"))
        return add_answers(study, tmp_path / "answers.csv", **options)

    def stored():
        with Votes(study) as votes:
            groups = {judge.number: judge.group for judge in votes.judges()}
            return [(groups[vote.judge], vote.pair, vote.sign) for vote in votes.all()]

    run.stored = stored
    return run


def test_the_commands_from_build_to_results(scripted, tmp_path, monkeypatch, capsys):
    def sportsim(command):
        monkeypatch.setattr(sys, "argv", ["sportsim", "study", *command.split()])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code or capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    scripted.save("games")
    tiny = "--replays games --out study --preset team --cases 2 --burn-in 2 --steps 3 --width 320"
    assert "2 pairs" in sportsim(f"build replay still {tiny}")
    assert "No votes count yet" in sportsim("results study")
    assert "2 forms" in sportsim("export study --out survey")

    # The scripted judge knows nothing but the video: it picks the half that moves in the last frames.
    lines = ["judge,item,choice"]
    for row in rows_of(tmp_path / "survey" / SHEET):
        with av.open(tmp_path / "survey" / row["video"]) as video:
            frames = [frame.to_ndarray(format="gray").astype(float) for frame in video.decode()]
        left, right = (np.square(half).sum() for half in np.hsplit(frames[-1] - frames[-8], 2))
        lines.append(f"scripted-{row['form']},{row['item']},{'left' if left > right else 'right'}")
    (tmp_path / "answers.csv").write_text("\n".join(lines))
    assert "pass --group" in sportsim("add study answers.csv")
    assert "Votes added: 4" in sportsim("add study answers.csv --group expert")
    assert "2/0/0" in sportsim("results study --out votes.csv")
    assert [row["preferred"] for row in rows_of(tmp_path / "votes.csv")] == ["replay"] * 4
    assert all(row[row["choice"]] == "replay" for row in rows_of(tmp_path / "votes.csv"))
    assert json.loads(sportsim("results study --json"))["groups"]["all"]["side_bias"]["left_share"] == 0.5
    assert "already exists" in sportsim("results study --out votes.csv")
    assert "with .csv" in sportsim("results study --out study/votes.sqlite --overwrite")

    videos = list(tmp_path.glob("survey/clips/*"))
    assert len(videos) == 4 and len({(video.stat().st_size, video.stat().st_mtime) for video in videos}) == 1
    assert sorted(path.name for path in tmp_path.glob("survey/*")) == [
        ".sportsim-files",
        "clips",
        "instructions.txt",
        SHEET,
    ]
    assert not any(b"replay" in path.read_bytes() for path in tmp_path.glob("survey/**/?*.*"))


def test_an_export_never_replaces_answers_or_the_study(study, tmp_path):
    export_survey(study, tmp_path / "survey")
    (tmp_path / "survey" / "answers.csv").write_text("mine")
    export_survey(study, tmp_path / "survey", overwrite=True)
    (tmp_path / "survey" / SHEET).write_text("mine")
    with pytest.raises(SportsimError, match=f"{SHEET} would be lost"):
        export_survey(study, tmp_path / "survey", overwrite=True)
    assert [(tmp_path / "survey" / name).read_text() for name in (SHEET, "answers.csv")] == ["mine"] * 2
    with pytest.raises(SportsimError, match="holds other things"):
        export_survey(study, study.path, overwrite=True)
    with pytest.raises(SportsimError, match="must be even"):
        export_survey(study, tmp_path / "odd", forms=3)


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "\ufeffScripted answers\r\n\r\n" + LONG.replace(",", ";").replace("\n", "\r\n") + ";;;\r\n",
        "Choice\tJudge\tItem\tGroup\n LEFT \t007\t{3}\tExpert\nTie\t7\t{1}\t\nLeft\tb\tclips/{2}.mp4\tNon expert\n",
        LONG.replace("judge", "WorkerId").replace("item", "Input.item").replace("choice", "Answer.choice"),
        "judge,group,Which? [{0}],Which? [{1}],Which? [{2}]\na,expert,Left,Tie\nb,non-expert,,,Left\n",
        'ResponseId,group,{0},{1},{2}\nResponse ID,Group?,Q,Q,Q\n"{{""ImportId"":""x""}}",,,,\n'
        "R_1,expert,Left,Tie,\nR_2,non-expert,,,Left\n",
        'ResponseId,group,Q1,Q2,Q3\nResponse ID,Group,"Which?\n{0}",{1},{2}\n"{{""ImportId"":""x""}}",,,,\n'
        "R_1,expert,Left,Tie,\nR_2,non-expert,,,Left\n",
        LONG + LONG + "b,non-expert,{1},\nb,non-expert,{0},right\n",
    ],
)
def test_answers_are_read_however_they_were_saved_and_count_once(add, text):
    assert add(text)[:2] == (3, 2)
    assert add(text).votes == 0
    assert add.stored() == [("expert", 0, 1), ("expert", 1, 0), ("non-expert", 0, -1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "c,expert,{0},1", "line 5: the answer '1' is not one of left, tie, right"),
        (LONG + "c,coach,{0},left", "line 5: the group 'coach'"),
        (LONG + "c,expert,q000000000000,left", "line 5: .* not an item of this study"),
        (LONG + ",expert,{0},left", "line 5: the judge is missing"),
        (LONG + "7,expert,{0},right", "line 5: .* already answered that pair differently"),
        (LONG + "b,expert,{1},left", "line 5: .* already in the group non-expert"),
        (LONG + "Lee, Jo,expert,{1},left", "line 5: there are more cells"),
        (LONG + 'c,expert,{0},left,"oops\nd,expert,{0},left', "line 5: check the quotation marks"),
        (LONG + "Zo\udceb,expert,{1},left", "save it as CSV UTF-8"),
        (LONG.replace("group", "choice"), "more than one choice column"),
        (LONG.replace("judge", "who"), "--judge-column"),
        ("judge,group,{0},Q2\na,expert,left,right", "'Q2' holds an answer but names no item"),
        ("judge,item,choice\n", "holds no answers"),
    ],
)
def test_a_bad_file_adds_nothing_and_says_why(add, text, message):
    with pytest.raises(SportsimError, match=message):
        add(text)
    assert add.stored() == []


def test_another_judge_column_and_the_size_limit(add, monkeypatch):
    assert add(LONG.replace("judge", "E-mail"), judge_column="e-mail").votes == 3
    monkeypatch.setattr(sheets, "MAX_BYTES", 10)
    with pytest.raises(SportsimError, match="larger than the limit"):
        add(LONG)
