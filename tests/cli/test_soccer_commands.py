import json
import shutil

import pytest
from scripted_soccer import soccer_plays, soccer_replays, with_absences
from typer.testing import CliRunner

import sportsim
from sportsim.cli import app
from sportsim.models import loading
from sportsim.models.families import build
from sportsim.sports import SOCCER
from sportsim.training import recipe


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    soccer_replays(with_absences(soccer_plays(4)[:, :55])).save("games.replays")
    return lambda command: CliRunner().invoke(app, command.split(), catch_exceptions=False).stdout


def test_a_recipe_without_weights_is_trained_installed_carded_and_listed(run, monkeypatch, tmp_path):
    zoo = tmp_path / "zoo"
    (zoo / "soccer").mkdir(parents=True)
    shutil.copy(loading.ZOO / "soccer" / "grnn-diag.toml", zoo / "soccer")
    for module in loading, recipe:
        monkeypatch.setattr(module, "ZOO", zoo)
    run("zoo train soccer/*diag --replays games.replays --out runs --steps 1 --install")
    run("zoo cards --replays games.replays")
    card = (zoo / "soccer" / "grnn-diag" / "card.md").read_text("utf-8")
    assert "Table 3" in card and "(0.2 minutes)" in card and "NBA" not in card
    (zoo / "soccer" / "grnn-diag" / "card.md").write_text(f"{card}My notes.", "utf-8")
    with pytest.raises(sportsim.SportsimError, match=r"card\.md would be lost"):
        run("zoo cards --replays games.replays")
    (zoo / "soccer" / "baselines.json").write_text("My scores.")
    with pytest.raises(sportsim.SportsimError, match=r"baselines\.json would be lost"):
        run("zoo cards --replays games.replays --rescore")
    assert [(entry["name"], entry["hz"]) for entry in json.loads(run("zoo --json"))] == [
        ("soccer/grnn-diag", 10)
    ]
    with pytest.raises(sportsim.SportsimError, match="no soccer recipe matches 'basketball/hpn'"):
        run("zoo train basketball/hpn --replays games.replays --out runs")


def test_the_manuals_patterns_give_one_recipe_for_each_row_of_table_three():
    files = recipe.shipped_recipes("soccer", ["*rnn-*", "*-diag", "grnnt-full", "gvrnnt-*-matches"])
    models = [recipe.load_recipe(file).model for file in files.values()]
    rows = {(m.variational, getattr(m, "order", None) or (m.typed, m.full)) for m in models}
    assert len(models) == len(rows) == 2 * (3 + 4)
    assert all(build(model, SOCCER).hz == 10 for model in models)


def test_synthetic_possessions_stay_on_the_pitch_with_the_keepers_at_their_ends(run):
    run("zoo plays --policy soccer/playmaker --count 2 --out made")
    for plays in sportsim.load_replays("made"), sportsim.load_replays("demo-soccer"):
        assert (plays.sport, plays.sources) == (SOCCER, ["synthetic"])
        for play in plays:
            ball = play.positions[:-1, 0]
            assert len(play) > 60 and ((ball >= 0) & (ball <= SOCCER.size)).all()
            assert play.positions[:, 12, 0].max() < 25 and play.positions[:, 1, 0].min() > 70


def test_rendering_takes_the_sport_from_the_replays(run, tmp_path):
    run("render playmaker --replays games.replays --steps 5 --pass-to offense_9 --out play.png --width 320")
    assert (tmp_path / "play.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(sportsim.SportsimError, match="defense_4 is absent"):
        run("render replay --replays games.replays --path defense_4=9,9 --out path.png")
