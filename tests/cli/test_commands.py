import json
import subprocess
import sys

import av
import pyarrow.csv
import pytest
from fake_logs import moments, play, sportvu
from scripted_game import standing

from sportsim import Replays
from sportsim.cli import main
from sportsim.models.loading import zoo_names


@pytest.fixture
def sportsim(monkeypatch, capsys, tmp_path):
    """Runs a command, and gives what it printed; one that fails raises SystemExit."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        monkeypatch.setattr(sys, "argv", ["sportsim", *command.split()])
        try:
            main()
        except SystemExit as end:
            if end.code:
                raise
        return capsys.readouterr().out

    return run


def frames(path):
    with av.open(path) as video:
        return sum(1 for _ in video.decode())


def test_from_logs_to_a_trained_policy_scored_and_filmed(sportsim, tmp_path):
    for game in range(4):
        (tmp_path / f"{game}.json").write_text(sportvu(moments(play(game)), game=str(game)))
    assert "minutes in 4 plays" in sportsim("import 0.json 1.json 2.json 3.json --out games.replays")
    assert json.loads(sportsim("info games.replays --json"))["plays"] == 4
    assert "validation loss" in sportsim("train rnn-template --replays games.replays --out mine --steps 2")
    results = json.loads(sportsim("evaluate mine --replays games.replays --json"))
    assert results["protocols"]["yeh"]["split"] == "test"
    assert list(results["tables"]["yeh"]["rows"]) == ["velocity", "still", "linear", "mine"]
    sportsim("render mine --replays games.replays --out play.mp4 --width 320 --steps 5")
    assert frames("play.mp4") == 14 * 4 + 1


def test_what_if_options_change_the_picture(sportsim, tmp_path):
    options = ["", "--pass-to offense_3", "--path offense_1=20,10:8,25", "--drive defense"]
    for i, option in enumerate(options):
        sportsim(f"render gvrnnt-full --replays demo-basketball --out {i}.png --width 320 {option}")
    assert len({file.read_bytes() for file in tmp_path.glob("*.png")}) == 4


def test_the_zoo_is_listed_and_retrained_resumably(sportsim):
    assert [entry["name"] for entry in json.loads(sportsim("zoo --json"))] == zoo_names()
    command = (
        "zoo train basketball/linear basketball/rnn-random --replays demo-basketball --out runs --steps 1"
    )
    assert sportsim(command).count("Saved the policy") == 2
    assert sportsim(command).count("already trained") == 2
    tuned = "zoo train playmaker-defender --replays demo-basketball --out runs --steps 1"
    assert "Fine-tuning" in sportsim(tuned) and "already trained" in sportsim(tuned)


def test_the_zoo_is_not_called_trained_on_other_replays(sportsim, scripted):
    scripted.save("first")
    Replays.from_arrays([play.positions + 0.25 for play in scripted]).save("shifted")
    command = "zoo train linear --out runs --replays "
    sportsim(command + "demo-basketball")
    with pytest.raises(SystemExit, match=r"trained on \d+ plays .*synthetic.*these replays have .*arrays"):
        sportsim(command + "first")
    assert "Saved the policy" in sportsim(command + "first --overwrite")
    assert "already trained" in sportsim(command + "first --overwrite")
    with pytest.raises(SystemExit, match="was trained on"):
        sportsim(command + "shifted")


def test_finetune(sportsim):
    printed = sportsim(
        "finetune basketball-attacker --policy linear --driver all=replay --steps 1 --out tuned "
        "--replays demo-basketball"
    )
    assert "Mean return" in printed and "Wrote" in sportsim(
        "render tuned --replays demo-basketball --out tuned.png"
    )


def test_the_demo(sportsim):
    printed = sportsim("demo --out here")
    assert "synthetic" in printed and "basketball/gvrnnt-full" in printed and frames("here/demo.mp4") > 100


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("info nowhere", "nowhere not found"),
        ("import nothing.json --out x", "nothing.json: No such file"),
        ("evaluate nobody --replays demo-basketball", "no policy or folder 'nobody'"),
        ("evaluate still --replays demo-basketball --protocol best", "unknown protocol 'best'"),
        ("render still --replays demo-basketball --out x.avi", "end its name with .mp4"),
        ("render still --replays demo-basketball --out x.png --path offense_1", "--path must look like"),
        ("train nothing --replays demo-basketball --out x", "no recipe 'nothing'"),
    ],
)
def test_an_expected_failure_is_one_line(sportsim, tmp_path, command, message):
    with pytest.raises(SystemExit) as end:
        sportsim(command)
    assert message in end.value.code and "\n" not in end.value.code
    assert not any(tmp_path.iterdir())


def test_help_does_not_import_torch():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sportsim", "--help"], capture_output=True, text=True
    )
    assert "evaluate" in run.stdout and " torch" not in run.stderr


def test_a_replay_cannot_be_driven(sportsim):
    with pytest.raises(SystemExit, match="--drive needs a policy"):
        sportsim("render replay --replays demo-basketball --out play.png --drive offense")


def test_a_matchup_under_rules_is_filmed_exported_and_studied(sportsim, tmp_path):
    standing(plays=2).save(tmp_path / "drill.replays")
    game, drivers = (
        "--replays drill.replays --rules possession",
        "--driver offense=playmaker --driver defense=still",
    )
    ways = drivers, "offense=playmaker,defense=still", "playmaker --driver defense=still"
    said = {
        sportsim(f"render {way} {game} --out {i}.png --width 320").splitlines()[1]
        for i, way in enumerate(ways)
    }
    assert len(said) == 1 and said.pop().startswith(("Shot: ", "Turnover: "))
    sportsim(f"render {drivers} {game} --out path.png --width 320 --path defense_0=20,10")
    sportsim(f"export {drivers} {game} --out game.csv")
    table = pyarrow.csv.read_csv(tmp_path / "game.csv")
    assert table["x"].null_count == 0 < table["real_x"].null_count
    small = "--preset team --cases 1 --split all --width 320"
    sportsim(f"study build playmaker replay --driver defense=still {game} {small} --out study")
    assert json.loads((tmp_path / "study/study.json").read_text())["pairs"][0]["sources"] == [
        "playmaker, defense=still",
        "replay",
    ]


def test_driving_both_teams_does_not_replay_the_ball(sportsim, tmp_path):
    sportsim(
        "export still --drive offense --drive defense --replays demo-basketball --steps 2 --stride 999 --out both.csv"
    )
    rows = pyarrow.csv.read_csv(tmp_path / "both.csv").to_pylist()
    assert {row["generated"] for row in rows if row["role"] == "ball" and row["frame"] >= 10} == {True}
