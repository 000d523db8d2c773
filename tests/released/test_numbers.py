"""Files that 0.1.0 wrote still load, and still give the numbers that they gave then."""

import csv
import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from released import cases
from safetensors.numpy import load_file

import sportsim
from sportsim.study.answers import add_answers
from sportsim.study.survey import export_survey

# This allows for another processor's rounding. Another noise stream moves positions many times further.
TOLERANCE = 1e-3


def expected(name):
    return json.loads((cases.FIXTURES / "expected" / f"{name}.json").read_text("utf-8"))


@cache
def expected_arrays(case):
    with np.load(cases.FIXTURES / "expected" / "arrays.npz") as arrays:
        return {key.partition("/")[2]: arrays[key] for key in arrays if key.startswith(f"{case}/")}


def assert_keeps(found, pinned, tolerance, where=""):
    """Every pinned value is still there. A later release may add keys or attributes beside them."""
    if isinstance(pinned, dict):
        for key, value in pinned.items():
            part = found[key] if isinstance(found, dict) else getattr(found, key)
            assert_keeps(part, value, tolerance, f"{where}/{key}")
    elif isinstance(pinned, list):
        assert len(found) == len(pinned), where
        for number, (part, value) in enumerate(zip(found, pinned, strict=True)):
            assert_keeps(part, value, tolerance, f"{where}/{number}")
    elif isinstance(pinned, float):
        assert found == pytest.approx(pinned, rel=tolerance, abs=tolerance), where
    else:
        assert found == pinned, where


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("case", cases.CASES)
def test_a_seeded_call_gives_the_same_arrays(folder, case):
    found, pinned = cases.CASES[case](folder), expected_arrays(case)
    assert pinned
    for name, values in pinned.items():
        assert found[name].shape == values.shape, name
        if values.dtype.kind == "f":
            np.testing.assert_allclose(found[name], values, rtol=1e-5, atol=TOLERANCE, err_msg=name)
        else:
            np.testing.assert_array_equal(found[name], values, err_msg=name)


@pytest.mark.parametrize("name", [name for name in cases.POLICIES if name != "linear"])
def test_other_noise_would_be_noticed(folder, name):
    pinned = expected_arrays(f"everyone-{name}")["positions"]
    assert np.nanmax(np.abs(cases.everyone(folder, name, seed=4)["positions"] - pinned)) > 20 * TOLERANCE


@pytest.mark.parametrize("name", ["hpn", "playmaker"])
def test_an_ignored_goal_would_be_noticed(folder, name):
    pinned = expected_arrays(f"with_goal-{name}")["positions"]
    assert np.abs(cases.with_goal(folder, name, goal=None)["positions"] - pinned).max() > 20 * TOLERANCE


@pytest.mark.parametrize("sport", ["basketball", "soccer"])
def test_a_store_keeps_its_plays_and_splits_also_when_saved_again(folder, sport):
    replays = cases.store(folder, sport)
    replays.save("again.replays")
    assert replays.sport.name == sport
    for copy in replays, sportsim.load_replays("again.replays"):
        assert_keeps(cases.describe_store(copy), expected("stores")[sport], 1e-9)


def test_a_game_keeps_its_split():
    assert cases.games_by_split() == expected("splits")


@pytest.mark.parametrize(
    ("condition", "plays"),
    [
        ({"team": "red"}, range(12)),
        ({"offense": "RED"}, range(1, 12, 2)),
        ({"player": "Player 203", "period": [1, 2]}, [0, 1, 4, 5, 8, 9]),
        ({"clock": (500, 555)}, [1, 2]),
        ({"game": [play["game_id"] for play in expected("stores")["basketball"]["plays"][3:5]]}, [3, 4]),
    ],
)
def test_plays_are_selected_by_their_labels(folder, condition, plays):
    replays = cases.store(folder)
    assert [play.date for play in replays.select(**condition)] == [replays[i].date for i in plays]


@pytest.mark.parametrize("name", cases.POLICIES)
def test_a_policy_keeps_its_weights_under_the_same_keys(folder, name):
    sportsim.save_policy(cases.policy(folder, name), "again")
    saved, pinned = load_file("again/weights.safetensors"), load_file(f"policies/{name}/weights.safetensors")
    assert sorted(saved) == expected("weights")[name]
    for key, values in pinned.items():
        np.testing.assert_array_equal(saved[key], values, err_msg=key)


def test_a_policy_remembers_the_plays_that_it_was_trained_on(folder):
    policies = {"graph": cases.policy(folder, "graph")}
    scored = sportsim.evaluate(policies, cases.store(folder), split="train", baselines=False, max_windows=1)
    (row,) = scored.tables["yeh"].rows
    assert row.startswith("graph") and row != "graph"


def test_a_study_gives_the_same_results(folder):
    pinned = expected("study")
    del pinned["notes"]
    assert_keeps(sportsim.study_results("study"), pinned, 1e-6)
    assert sportsim.study_results("study", allowed_failures=1).groups["all"].judges == 6


def test_a_study_keeps_the_ids_of_its_survey_items_and_judges(folder):
    export_survey("study", "survey", forms=2)
    items = {row["item"] for row in read_csv("survey/survey-sheet.csv")}
    assert items == {row["item"] for row in read_csv("answers.csv")}
    add_answers("study", "answers.csv", group="expert", judge_column="judge")
    assert sportsim.study_results("study").groups["all"].votes == expected("study")["groups"]["all"]["votes"]


@pytest.mark.parametrize("name", ["plays", "futures"])
def test_an_exported_table_imports_to_the_same_plays(folder, name):
    sportsim.import_files(f"{name}.csv", "csv.replays")
    sportsim.export(sportsim.load_replays("csv.replays"), "again.parquet")
    sportsim.import_files("again.parquet", "parquet.replays")
    for path in "csv.replays", "parquet.replays":
        assert_keeps(cases.describe(sportsim.load_replays(path)), expected("tables")[name], 1e-7)


def test_a_rollout_exports_the_same_table(folder):
    sportsim.export(cases.roll(folder, {"offense": "velocity"}, windows=[0], steps=3, samples=2), "now.csv")
    pinned = read_csv("futures.csv")
    found = read_csv("now.csv")
    for row in pinned + found:
        row.update({name: float(row[name]) for name in ("x", "y", "real_x", "real_y", "time")})
    assert_keeps(found, pinned, 1e-5)


@pytest.mark.parametrize(
    ("file", "run"),
    [
        ("results.json", cases.evaluation),
        ("results-zheng.json", cases.zheng_evaluation),
        ("results-soccer.json", cases.soccer_evaluation),
    ],
)
def test_an_evaluation_gives_the_same_figures(folder, file, run):
    sportsim.write_report(run(folder), "report")
    found, pinned = (json.loads(Path(path).read_text("utf-8")) for path in ("report/results.json", file))
    assert {"results.csv", "report.html"} <= {path.name for path in Path("report").iterdir()}
    assert_keeps(found, {key: pinned[key] for key in ("format", "sport", "seed", "protocols")}, 1e-6)
    for key, table in pinned["tables"].items():
        # The other tables count events and fill histograms, so rounding can move them by a whole count.
        tolerance = TOLERANCE if key.startswith("yeh") else 2e-2
        assert_keeps(found["tables"][key]["rows"], table["rows"], tolerance, key)
