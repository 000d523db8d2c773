"""The examples, and the Python in the manual, run as written."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(autouse=True)
def in_a_users_folder(tmp_path, monkeypatch, scripted):
    scripted.save(tmp_path / "games.replays")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs_and_reports(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(r"\d", printed := capsys.readouterr().out) and "nan" not in printed.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_code_runs_and_its_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
