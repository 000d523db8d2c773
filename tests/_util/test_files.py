import pytest
from hypothesis import given
from hypothesis import strategies as st

import sportsim
from sportsim import SportsimError
from sportsim._util.files import WORKSPACES
from sportsim._util.outputs import OutputKind, regenerate, writing_folder
from sportsim._util.spreadsheets import escape_formulas, unescape_formulas
from sportsim.evaluation.results import Evaluation

KIND = OutputKind("test", ("mark",))


def write(folder, *names, text="old"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def read(folder):
    return {
        f.relative_to(folder).as_posix(): f.read_text()
        for f in folder.glob("**/*")
        if f.is_file() and WORKSPACES not in f.parts
    }


def test_replacing_a_folder_drops_only_our_own_files(tmp_path):
    with writing_folder(tmp_path / "out", False, KIND) as draft:
        write(draft, "mark", "clips/1.mp4", "gone/2.mp4")
    write(tmp_path / "out", "clips/mine.mp4", "src/deep/thesis.tex")
    with writing_folder(tmp_path / "out", True, KIND) as draft:
        write(draft, "mark", "clips/3.mp4", text="new")
    kept = {"clips/mine.mp4": "old", "src/deep/thesis.tex": "old"}
    assert read(tmp_path / "out") == {"mark": "new", "clips/3.mp4": "new"} | kept
    assert not (tmp_path / "out" / "gone").exists() and len(list(tmp_path.iterdir())) == 1


def test_a_file_where_a_folder_must_go_is_refused(tmp_path):
    with writing_folder(out := tmp_path / "out", False, KIND) as draft:
        write(draft, "mark")
    write(out, "clips")
    with pytest.raises(SportsimError, match="clips would be lost"), writing_folder(out, True, KIND) as draft:
        write(draft, "mark", "clips/1.mp4", text="new")
    assert read(tmp_path) == {"out/mark": "old", "out/clips": "old"}


def test_the_report_of_another_tool_is_not_overwritten(tmp_path):
    write(tmp_path, "report.html")
    with pytest.raises(SportsimError, match="holds other things"):
        sportsim.write_report(Evaluation({}), tmp_path, overwrite=True)


def test_writers_expand_the_home_folder(scripted, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    scripted[:1].save("~/mine")
    assert len(sportsim.load_replays(tmp_path / "mine")) == 1
    with pytest.raises(SportsimError, match="already exists"):
        scripted[:1].save("~/mine")


@given(st.text('=+-@;\t\n "a1.'))
def test_escaped_text_starts_no_formula_and_comes_back(text):
    escaped = escape_formulas(text)
    assert not any(cell.startswith(("=", "+", "@", "-a")) for cell in escaped.split(";"))
    assert unescape_formulas(escaped) == text


def test_a_generated_file_from_a_checkout_is_kept_as_a_copy_and_a_later_edit_is_refused(tmp_path):
    write(tmp_path, "card.md")
    regenerate(tmp_path / "card.md", b"old")
    assert [file.name for file in tmp_path.iterdir()] == ["card.md"]
    for content in b"newer", b"newest":
        regenerate(tmp_path / "card.md", content)
    assert read(tmp_path) == {"card.md": "newest", "card.earlier-1.md": "old"}
    write(tmp_path, "card.md", text="mine")
    with pytest.raises(SportsimError, match="has changed since"):
        regenerate(tmp_path / "card.md", b"newest")
    assert read(tmp_path)["card.md"] == "mine"
