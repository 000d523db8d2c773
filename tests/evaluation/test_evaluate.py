import csv
import json
import math
import tracemalloc

import numpy as np
import pytest
import torch
from scipy.stats import norm

import sportsim
from sportsim import Replays, SportsimError
from sportsim.data.coverage import Coverage
from sportsim.evaluation.surprise import ball_maps
from sportsim.models.baselines import Velocity


class Breaks(Velocity):
    label = "breaks"

    def propose(self, state, noise, goals=None):
        step = state["step"].clone()
        step[0, 2] = torch.nan
        return step, state


class Stays(torch.nn.Module):
    def forward(self, history):
        return 0 * history[:, -1]


def test_table_one_on_straight_runs():
    """Everyone runs 1 ft a frame, so a policy that stays is 1, 2, ... 40 ft off."""
    plays = [np.arange(50.0)[:, None, None] * np.ones((11, 1)) * (1, 0) + i for i in range(4)]
    policy = sportsim.ModulePolicy(Stays())
    table = sportsim.evaluate([policy], Replays.from_arrays(plays, hz=6.25), split="all").tables["yeh"]
    expected = {"average_l2": 20.5, "best_l2": 20.5, "max_l2": 40, "miss_rate": 92.5, "conditional_l2": 20.5}
    expected |= {"energy_score": 20.5, "nll": -norm.logpdf([1, 0], scale=math.exp(-1)).sum(), "non_finite": 0}
    assert {key: table["Stays", key].value for key in expected} == pytest.approx(expected, 1e-5)
    assert (table["Stays", "nll_kind"], table["velocity", "nll"]) == ("exact", None)
    assert (
        table["velocity", "best_l2"].value == 0 and table.difference("Stays", "still", "best_l2").value == 0
    )


def test_non_finite_rollouts_are_counted_and_never_dropped(scripted):
    evaluation = sportsim.evaluate([Breaks()], scripted, ["yeh", "realism"], baselines=False)
    for key, measure in {"yeh": "best_l2", "realism": "speed"}.items():
        assert evaluation.tables[key]["breaks", "non_finite"].value == 1
        assert evaluation.to_dict()["tables"][key]["rows"]["breaks"][measure] == "non-finite"


def test_plays_that_a_policy_was_trained_on_are_never_scored_silently(scripted):
    policy = Velocity()
    policy.trained_on = Coverage.of(scripted)
    with pytest.raises(SportsimError, match="was trained on"):
        sportsim.evaluate({"mine": policy}, scripted)
    asked = sportsim.evaluate({"mine": policy}, scripted, split="all", baselines=False)
    assert list(asked.tables["yeh"].rows) == ["mine (trained on these)"]
    assert "Using the test split" in sportsim.evaluate("still", scripted).notes[0]


def test_a_protocol_at_another_rate_is_refused(scripted):
    with pytest.raises(SportsimError, match=r"socialvae does not apply: .* runs at 6\.25 Hz"):
        sportsim.evaluate("gvrnnt-full", scripted, "socialvae")


def test_ten_times_the_windows_take_no_more_memory(scripted):
    def peak(copies):
        replays = Replays.from_arrays(
            [np.tile(play.positions[::4], (copies, 1, 1)) for play in scripted], hz=6.25
        )
        tracemalloc.start()
        sportsim.evaluate("velocity", replays, split="all", baselines=False)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(100) < 1.2 * peak(10)


def test_the_predictive_map_is_a_density(scripted):
    frames = scripted.windows(11).read([0])[0]
    maps = ball_maps(sportsim.load_policy("gvrnnt-full"), frames, radius=8, cells=81)
    assert np.exp(-maps.negative_log_predictive).sum() * 0.2**2 == pytest.approx(1, abs=0.05)
    assert maps.surprise.min() >= 0 and np.ptp(maps.surprise) > 1


@pytest.fixture(scope="module")
def whole(scripted):
    policies = {"=<b>full</b>": "gvrnnt-full", "diag": "gvrnnt-diag", "hpn": "hpn"}
    return sportsim.evaluate(policies, scripted, split="all", figures=True, max_windows=3)


def test_only_agents_that_see_each_other_react_to_a_pass(whole):
    table = whole.tables["counterfactual"]
    assert table["diag", "reaction"].value == 0 != table["=<b>full</b>", "reaction"].value


def test_the_report_is_one_page_and_names_stay_text(whole, tmp_path):
    page = sportsim.write_report(whole, tmp_path / "report").read_text("utf-8")
    assert "<b>" not in page and "=&lt;b&gt;full" in page and "http" not in page.split("base64")[0]
    assert page.count('src="data:image/png') == 9 and page.count('src="data:video/mp4') == 3
    results = json.loads((tmp_path / "report" / "results.json").read_text())
    assert {"yeh", "motion", "heatmaps", "realism", "zheng", "zheng-rollouts"} <= set(results["tables"])
    assert list(results["tables"]["possession"]["rows"])[2:] == ["=<b>full</b>", "diag", "hpn"]
    with (tmp_path / "report" / "results.csv").open(encoding="utf-8") as file:
        cells = {(row["table"], row["row"], row["measure"]): row for row in csv.DictReader(file)}
    assert (
        float(cells["yeh", "'=<b>full</b>", "best_l2"]["value"])
        == whole.tables["yeh"]["=<b>full</b>", "best_l2"].value
    )
    assert cells["zheng", "diag", "step_0"]["text"] == "n/a"
    with pytest.raises(SportsimError, match="already exists"):
        sportsim.write_report(whole, tmp_path / "report")


def test_training_plays_that_lost_their_ids_are_known_or_said_to_be_unchecked(scripted):
    arrays = [np.roll(scripted[0].positions, shift, 0) for shift in range(1, 41)]
    policy, games = Velocity(), Replays.from_arrays(arrays, game_ids=range(40))
    policy.trained_on = Coverage.of(games)
    assert policy.trained_on.games and policy.trained_on.overlaps(Replays.from_arrays(arrays)).all()
    policy.trained_on = Coverage(games=policy.trained_on.games)  # as 0.1.0 recorded a large store
    notes = sportsim.evaluate({"mine": policy}, scripted, baselines=False).notes
    assert "Whether mine was trained on these plays could not be checked" in notes[1]


def test_linear_says_when_it_is_not_refitted_and_a_baseline_keeps_its_label(scripted):
    asked = sportsim.evaluate({"mine": "velocity"}, scripted, split="all", max_windows=1)
    assert list(asked.tables["yeh"].rows) == ["velocity", "still", "linear", "mine"]
    assert any("linear is the zoo's" in note for note in asked.notes)
    untrained = sportsim.evaluate("velocity", scripted.split("test"), "socialvae", max_windows=1)
    assert list(untrained.tables["socialvae"].rows) == ["velocity", "still"]
    assert any("linear is left out" in note for note in untrained.notes)


def test_a_note_says_when_the_reference_plays_are_synthetic(scripted):
    for replays, synthetic in ("demo-basketball", True), (scripted, False):
        notes = sportsim.evaluate("still", replays, "realism", baselines=False, max_windows=2).notes
        assert any("These plays are synthetic" in note for note in notes) == synthetic
