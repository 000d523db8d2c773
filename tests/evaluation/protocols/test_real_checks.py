"""Check values and floors on the real test games."""

import pytest

import sportsim
from sportsim.evaluation.protocols.realism import HALVES


def test_velocity_gives_the_benchmarks_published_errors(games):
    table = sportsim.evaluate("velocity", games, "socialvae", baselines=False).tables["socialvae"]
    found = [table["velocity", key].value for key in ("ade", "fde", "player_windows")]
    assert found == pytest.approx([2.068, 4.808, 592_640], abs=5e-4)


def test_the_classifier_is_a_real_test(games):
    table = sportsim.evaluate("linear", games, "realism", baselines=False).tables["realism"]
    assert table["linear", "auc"].value >= 0.95
    assert table[HALVES, "auc"].value == pytest.approx(0.5, abs=0.06)


def test_gvrnn_is_near_linear_and_keeps_moving(games):
    tables = sportsim.evaluate("gvrnnt-full", games, ["yeh", "realism"], max_windows=150).tables
    assert tables["yeh"]["gvrnnt-full", "best_l2"].value <= 1.12 * tables["yeh"]["linear", "best_l2"].value
    assert tables["realism"]["gvrnnt-full", "speed"].value == pytest.approx(
        tables["realism"]["real", "speed"].value, 0.2
    )


def test_hpn_is_accurate_moves_and_can_be_steered(games):
    tables = sportsim.evaluate(["hpn", "cnn"], games, "zheng", baselines=False, max_windows=200).tables
    accuracy, rollouts = tables["zheng"], tables["zheng-rollouts"]
    assert accuracy["hpn", "step_0"].value > max(45, accuracy["cnn", "step_0"].value)
    assert rollouts["hpn", "speed"].value == pytest.approx(rollouts["real", "speed"].value, 0.3)
    assert rollouts["hpn", "out_of_bounds"].value < 3 and rollouts["hpn", "steered"].value >= 75
