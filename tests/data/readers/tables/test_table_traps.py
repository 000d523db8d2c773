"""Tables that are easily taken for something else."""

import numpy as np
import pandas as pd
import pytest
from fake_logs import FIVES, long_table, play, plays_of

import sportsim
from sportsim import SportsimError, import_files, load_replays


def table(seed=0, step=1):
    rows = long_table(play(seed)[::step], 25 / step, FIVES)
    return rows.assign(game_clock=600 - rows.time)


def assert_is_the_play(plays, step=1):
    (found,) = plays
    np.testing.assert_allclose(found.positions, play()[::step], atol=1e-3)
    assert found.hz == 25 / step


@pytest.mark.parametrize("labels", [{}, {"period": 1}], ids=["no period", "one period"])
def test_different_play_at_one_clock_is_all_kept(tmp_path, labels):
    first, second, third = (table(seed).assign(game="g", **labels) for seed in range(3))
    import_files([first, second], tmp_path / "out")
    import_files(third, tmp_path / "out", add=True)
    assert [len(p) for p in load_replays(tmp_path / "out")] == [len(play(seed)) for seed in range(3)]


def test_adding_knows_a_copy_at_another_rate_and_keeps_other_files(tmp_path):
    import_files(table().assign(game="g", period=1), out := tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    assert import_files(table(step=5).assign(game="g", period=1), out, add=True).plays == 0
    assert (out / "notes.txt").read_text() == "mine"


def test_a_nameless_row_is_the_ball_only_if_nothing_else_is():
    rows = table()
    ball = rows.team == "ball"
    nameless = rows[ball].assign(team="", player="")
    assert_is_the_play(plays_of(pd.concat([rows, nameless.assign(x=47.0)])))
    assert_is_the_play(plays_of(pd.concat([rows[~ball], nameless])))
    with pytest.raises(SportsimError, match="ball in two places"):
        plays_of(pd.concat([rows[~ball], nameless, nameless.assign(x=47.0)]))


@pytest.mark.parametrize(
    ("numbered", "step", "options"),
    [(False, 1, {}), (True, 1, {"format": "table"}), (True, 5, {"hz": 5}), (True, 5, {})],
)
def test_clocks_and_a_period_do_not_make_a_table_sportvu(numbered, step, options):
    rows = table(step=step).drop(columns=["frame", "time"]).assign(shot_clock=20, period=1)
    if numbered:
        rows["team"] = rows.team.map({"ball": -1, "home": 1, "away": 2})
        rows["player"] = rows.player.map(["ball", *FIVES].index)
    assert_is_the_play(plays := plays_of(rows, **options), step)
    assert plays[0].source == "table"


@pytest.mark.parametrize("digits", [1, 0])
def test_a_rounded_clock_runs_and_is_still_seen_to_stop(digits):
    rows = table()
    assert_is_the_play(plays := plays_of(rows.assign(game_clock=rows.game_clock.round(digits))))
    np.testing.assert_allclose(plays[0].clock, 600 - np.arange(len(play())) / 25, atol=10.0**-digits)
    (found,) = plays_of(rows.assign(game_clock=rows.game_clock.clip(lower=594).round(digits)))
    assert found.seconds == pytest.approx(6, abs=10.0**-digits + 0.04)


def test_a_column_called_id_is_the_player_unless_it_numbers_rows():
    rows = table().rename(columns={"player": "player_name"})
    assert_is_the_play(plays_of(rows.assign(id=range(len(rows)))))
    (found,) = plays_of(rows.assign(id=rows.player_name.map(["ball", *FIVES].index)))
    assert found.player_ids[1] == "1"


@pytest.mark.parametrize("options", [{"flip_y": True}, {"units": "m"}, {"game": "g"}])
def test_an_exported_table_refuses_a_description(scripted, options):
    with pytest.raises(SportsimError, match="describes itself; leave out --"):
        plays_of(sportsim.to_table(scripted[:1]).to_pandas(), **options)


def test_select_takes_lists_and_numbers_as_text(tmp_path):
    import_files([table(seed).assign(period=seed + 1) for seed in range(2)], tmp_path / "out")
    replays = load_replays(tmp_path / "out")
    assert len(replays.select(team=["nobody", "HOME"], period=[1, 2])) == 2
    assert [p.period for p in replays.select(period="2")] == [2]
    with pytest.raises(SportsimError, match="period must be a number"):
        replays.select(period="last")
