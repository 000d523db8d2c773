"""The examples of 0.1.0, and the Python in its manual, run unchanged.

They use the zoo and the bundled plays, which may change, so the numbers that they print are not compared.
"""

import re
import runpy
from pathlib import Path

import pytest
from released.cases import FIXTURES

PROGRAMS = sorted((FIXTURES / "programs").glob("*.txt"))
WRITES = {"page-readme": "episode.mp4", "page-envs": "sample.png", "page-tables": "futures.replays"}


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_runs_unchanged(program, folder, tmp_path, monkeypatch, capsys):
    (folder / "basketball.replays").rename(tmp_path / "games.replays")
    monkeypatch.chdir(tmp_path)
    variables = runpy.run_path(str(program), run_name="__main__")
    printed = capsys.readouterr().out
    assert "nan" not in printed.split()
    if program.stem in WRITES:
        assert Path(WRITES[program.stem]).exists()
    elif program.stem == "page-rl":
        assert variables["rewards"].shape == (8,)
    else:
        assert re.search(r"\d", printed)
