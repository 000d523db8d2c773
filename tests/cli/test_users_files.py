"""No command touches a file that it did not write, or that the user has edited since."""

import json
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from fake_logs import moments, play, sportvu
from released.cases import FIXTURES
from typer.testing import CliRunner

import sportsim
from sportsim import SportsimError
from sportsim._util.files import WORKSPACES
from sportsim.cli import app
from sportsim.evaluation.results import Evaluation, Picture
from sportsim.render.export import write_mp4

PLAYS = "--replays ../basketball.replays"
# Each is run inside its output folder.
COMMANDS = {
    "import": "import ../game.json --out .",
    "zoo plays": "zoo plays --count 1 --out .",
    "train": f"train linear {PLAYS} --out .",
    "zoo train": f"zoo train linear {PLAYS} --out .",
    "finetune": f"finetune basketball-attacker --policy linear --driver all=replay --steps 0 {PLAYS} --out .",
    "evaluate": f"evaluate still {PLAYS} --protocol yeh --max-windows 1 --out .",
    "demo": "demo --out .",
    "export": f"export {PLAYS} --split test --out plays.csv",
    "render": f"render replay {PLAYS} --width 160 --steps 1 --out play.mp4",
    "study build": f"study build still replay {PLAYS} --split all --cases 1 --burn-in 2 --steps 1 --width 160 --out .",
    "study export": "study export ../study --out .",
    "study results": "study results ../study --out votes.csv",
}
BYSTANDERS = """
    notes.txt .lock .hidden/keep curves/mine.png curves/events.out.tfevents.1.mine media/2016-finals.mp4
    clips/0123456789abcdef.mp4 clips/q0123456789ab.mp4 benchmarks/mine/positions.npy
""".split()  # noqa: SIM905
NAMESAKES = """
    store.json positions.npy policy.json weights.safetensors checkpoint.safetensors recipe.toml finetune.toml
    results.json report.html study.json votes.sqlite survey-sheet.csv instructions.txt plays.csv play.mp4
    votes.csv demo.mp4 basketball/linear/weights.safetensors
""".split()  # noqa: SIM905


def run(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def put(names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text('{"mine": true}')
        Path(name).chmod(0o640)


def state(names):
    return {
        name: (Path(name).read_bytes(), Path(name).stat().st_mode, Path(name).stat().st_ino) for name in names
    }


def files():
    return [str(path) for path in Path().rglob("*") if path.is_file() and WORKSPACES not in path.parts]


@pytest.fixture(autouse=True)
def inside_the_output_folder(tmp_path, monkeypatch):
    for name in ("basketball.replays", "study"):
        shutil.copytree(FIXTURES / name, tmp_path / name)
    (tmp_path / "game.json").write_text(sportvu(moments(play())))
    (tmp_path / "out").mkdir(0o700)
    monkeypatch.chdir(tmp_path / "out")


@pytest.fixture
def evaluations(monkeypatch):
    """Scoring and long videos are beside the point here, so a report has one empty figure. Lists the calls."""
    from matplotlib.figure import Figure

    calls = []

    def evaluate(*arguments, **options):
        calls.append(arguments)
        evaluation = Evaluation({})
        evaluation.parts.append(Picture("figure", "A figure", "", lambda: Figure((1, 1))))
        return evaluation

    monkeypatch.setattr("sportsim.evaluation.run.evaluate", evaluate)
    monkeypatch.setattr(
        "sportsim.models.loading.zoo_names", lambda: ["basketball/linear", "basketball/playmaker"]
    )
    monkeypatch.setattr(
        "sportsim.render.export._frames", lambda painter, scenes, fps: [painter.array(next(scenes))]
    )
    monkeypatch.setattr("sportsim.study.clips.side_by_side", lambda *clips: [np.zeros((16, 16, 3), np.uint8)])
    return calls


@pytest.mark.parametrize("line", COMMANDS.values(), ids=COMMANDS)
def test_a_command_overwrites_only_its_own_unedited_files(line, evaluations, tmp_path):
    folder = Path().stat().st_ino
    run(line)
    ours = [name for name in files() if "curves" not in name]
    put(BYSTANDERS)
    before = state(BYSTANDERS)
    for name in ours:
        Path(name).chmod(0o604)
    run(f"{line} --overwrite")
    assert state(BYSTANDERS) == before
    assert {stat.S_IMODE(Path(name).stat().st_mode) for name in ours if Path(name).exists()} == {0o604}
    assert (tmp_path / "out").stat().st_ino == folder and stat.S_IMODE(Path().stat().st_mode) == 0o700

    for name in [name for name in ours if Path(name).exists()][:4]:
        original = Path(name).read_bytes()
        Path(name).write_bytes(original + b"\n")
        before = state([name, *BYSTANDERS])
        with suppress(SportsimError):
            run(f"{line} --overwrite")
        assert state(before) == before
        Path(name).write_bytes(original)


@pytest.mark.parametrize("line", COMMANDS.values(), ids=COMMANDS)
def test_a_command_refuses_a_folder_full_of_another_tools_files(line, evaluations):
    put(BYSTANDERS + NAMESAKES)
    before = state(files())
    with pytest.raises(SportsimError, match="another path"):
        run(f"{line} --overwrite")
    assert state(files()) == before and not evaluations and not list(Path().rglob(WORKSPACES))


@pytest.mark.parametrize("line", COMMANDS.values(), ids=COMMANDS)
def test_a_place_that_cannot_be_written_is_refused_before_the_work(line, evaluations):
    put(["notes.txt"])
    with pytest.raises(SportsimError, match=r"cannot write in .*notes.txt"):
        run(line.replace("--out ", "--out notes.txt/deeper/"))
    assert not evaluations and files() == ["notes.txt"]


def test_training_beside_the_users_own_curves_and_lock():
    put(mine := [".lock", "curves/mine.png"])
    before = state(mine)
    run(COMMANDS["train"])
    assert state(mine) == before and sportsim.load_policy(Path())


@pytest.mark.parametrize(
    ("source", "line", "edited"),
    [
        ("basketball.replays", "import ../game.json --out . --add", "positions.npy"),
        ("basketball.replays", f"{COMMANDS['import']} --overwrite", "store.json"),
        ("policies/graph", f"{COMMANDS['train']} --overwrite", "policy.json"),
        ("policies/graph", f"{COMMANDS['train']} --overwrite", "weights.safetensors"),
        ("study", f"{COMMANDS['study build']} --overwrite", "study.json"),
    ],
)
def test_a_folder_from_0_1_0_is_ours_only_while_it_is_unedited(source, line, edited):
    shutil.copytree(FIXTURES / source, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("votes.*"))
    original = Path(edited).read_bytes()
    if edited.endswith(".json"):
        Path(edited).write_text(json.dumps(json.loads(original) | {"note": "mine"}))
    else:
        Path(edited).write_bytes(original[:-8] + bytes(range(8)))
    before = state(files())
    with pytest.raises(SportsimError, match="another path"):
        run(line)
    assert state(files()) == before
    Path(edited).write_bytes(original)
    run(line)
    assert Path(edited).read_bytes() != original


@pytest.mark.parametrize(
    ("command", "edited"), [("evaluate", "results.csv"), ("study export", "survey-sheet.csv")]
)
def test_a_report_or_survey_with_no_record_is_ours_only_while_it_is_unedited(command, edited, evaluations):
    run(COMMANDS[command])
    shutil.rmtree(WORKSPACES)
    Path(".sportsim-report").touch()  # 0.1.0's marker
    put(BYSTANDERS)
    original, times = Path(edited).read_bytes(), Path(edited).stat()
    Path(edited).write_bytes(original[:-2] + b"Left\r\n")
    before = state(files())
    with pytest.raises(SportsimError, match="would be lost"):
        run(f"{COMMANDS[command]} --overwrite")
    assert state(files()) == before
    Path(edited).write_bytes(original)
    os.utime(edited, (times.st_atime, times.st_mtime))
    run(f"{COMMANDS[command]} --overwrite")
    assert state(BYSTANDERS).items() <= before.items()


@pytest.mark.parametrize(
    "line",
    [
        *(COMMANDS[name] for name in ("export", "render", "study results")),
        *(COMMANDS["render"].replace("mp4", suffix) for suffix in ("gif", "png")),
        COMMANDS["export"].replace("csv", "parquet"),
    ],
)
def test_a_file_of_ours_with_no_record_is_overwritten_and_a_copy_is_kept(line):
    run(line)
    shutil.rmtree(WORKSPACES)
    (file,) = Path().iterdir()
    earlier = file.read_bytes()
    for _ in range(2):
        run(f"{line} --overwrite")
    copy = file.with_stem(f"{file.stem}.earlier-1")
    assert sorted(files()) == sorted([str(file), str(copy)]) and copy.read_bytes() == earlier


def test_a_real_video_of_another_tool_is_refused():
    write_mp4(Path("play.mp4"), [np.full((90, 160, 3), 90, np.uint8)], 25)
    with pytest.raises(SportsimError, match="would be lost"):
        run(f"{COMMANDS['render']} --overwrite")
