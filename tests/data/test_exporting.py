import csv
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from fake_logs import long_table, match, moments, play, sportvu
from scripted_game import Chain, Drill, standing

import sportsim
from sportsim import SportsimError, import_files, load_replays
from sportsim.data.export import export, to_table


@pytest.fixture(params=["basketball", "soccer"])
def replays(request, tmp_path):
    log = tmp_path / "game.json"
    log.write_text(sportvu(moments(play()), moments(play(1), ms=10**6, period=2)).replace("Player", "=cmd|"))
    positions = match().copy()
    positions[40:, 4] = np.nan
    import_files(log if request.param == "basketball" else long_table(positions), tmp_path / "first")
    return load_replays(tmp_path / "first")


@pytest.mark.parametrize("name", ["plays.csv", "plays.parquet", None])
def test_an_exported_table_imports_as_the_same_plays(replays, tmp_path, name):
    if name:
        assert export(replays, tmp_path / name) == sum(p.positions[..., 0].size for p in replays)
    import_files(tmp_path / name if name else to_table(replays).to_pandas(), tmp_path / "again")
    again = load_replays(tmp_path / "again")
    assert again.digest == replays.digest and again.column("split") == replays.column("split")
    for ours, theirs in zip(replays, again, strict=True):
        for field in fields(ours):
            np.testing.assert_equal(getattr(theirs, field.name), getattr(ours, field.name))


def test_a_row_says_who_was_where_and_no_cell_is_a_formula(replays, tmp_path):
    export(replays, tmp_path / "plays.csv")
    table = pd.read_csv(tmp_path / "plays.csv").set_index(["play", "frame", "agent"])
    np.testing.assert_allclose(
        table.loc[(1, 7, "defense_2"), ["x", "y"]].tolist(),
        replays[1].positions[7, -3 if replays.sport.team_size == 5 else 14],
        rtol=1e-6,
    )
    with (tmp_path / "plays.csv").open() as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)


def test_each_sample_of_a_rollout_imports_as_a_play(scripted, tmp_path):
    result = sportsim.rollout(scripted[:2], {"offense": "velocity"}, burn_in=3, steps=5, stride=60)
    export(result, tmp_path / "futures.parquet")
    table = pd.read_parquet(tmp_path / "futures.parquet")
    assert table.generated.equals((table.role == "offense") & (table.frame >= 3))
    np.testing.assert_array_equal(table.real_x, result.truth[..., 0].ravel())
    import_files(tmp_path / "futures.parquet", tmp_path / "futures")
    again = load_replays(tmp_path / "futures")
    np.testing.assert_array_equal([p.positions for p in again], result.positions[:, 0])
    assert (again.sources, again[0].hz) == (["rollout"], 6.25)


def test_export_overwrites_nothing_unasked_and_a_newer_table_is_refused(scripted, tmp_path):
    export(scripted[:1], tmp_path / "plays.csv")
    with pytest.raises(SportsimError, match="already exists"):
        export(scripted[:1], tmp_path / "plays.csv")
    with pytest.raises(SportsimError, match="upgrade sportsim"):
        import_files(to_table(scripted[:1]).to_pandas().assign(sportsim_table=2), tmp_path / "out")


def test_whole_possessions_are_exported_to_their_ends_and_import_again(tmp_path):
    matchups = [{"all": Chain(1)}, {"all": Chain(5)}]
    result = sportsim.rollout(standing(), matchups, rules=Drill(), steps=None, samples=2)
    assert result.lengths[0, 0] == 11 and result.lengths[0, 1] > 14
    assert sportsim.export(result, tmp_path / "game.csv") == 11 * result.lengths.sum()
    sportsim.import_files(tmp_path / "game.csv", tmp_path / "game.replays")
    plays = sportsim.load_replays(tmp_path / "game.replays")
    for back, positions, length in zip(plays, result.positions[0], result.lengths[0], strict=True):
        np.testing.assert_array_equal(back.positions, positions[:length])
