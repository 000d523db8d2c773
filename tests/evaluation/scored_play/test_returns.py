"""A policy's return in a scenario."""

import numpy as np
import pytest

import sportsim
from sportsim import Replays, Scenario, SportsimError
from sportsim.data.coverage import Coverage
from sportsim.models.baselines import Velocity

START = np.array([(20, 5 + 4 * agent) for agent in range(11)])
RUNS = Replays.from_arrays([START + np.arange(30.0)[:, None, None] * (1, 0) + i for i in range(3)], hz=6.25)


def test_returns_on_straight_runs(tmp_path):
    """Everyone runs 1 ft a frame, and `imitation` pays 1 / (1 + error / 3 ft)."""
    file = tmp_path / "mine.toml"
    file.write_text('controlled = "attacker"\nmax_cycles = 5\n[rewards]\nimitation = 2.0\nbounds = 1.0\n')
    evaluation = sportsim.evaluate({"mine": "still"}, RUNS, scenario=file, split="all", samples=60)
    table, still = evaluation.tables["scenario"], 2 * sum(1 / (1 + feet / 3) for feet in range(1, 6))
    returns = {row: table[row, "return"].value for row in table.rows}
    assert returns == pytest.approx({"real": 10, "velocity": 10, "still": still, "mine": still}, 1e-4)
    terms = [table["mine", key].value for key in ("reward_imitation", "reward_bounds", "steps")]
    assert terms == pytest.approx([still, 0, 5], 1e-4) and table["mine", "return"].se is not None
    assert table.rows["mine"]["return"].counts.sum() == 180 and "yeh" not in evaluation.tables


def test_both_teams_of_the_scored_game_get_their_own_returns(scripted):
    both = Scenario(
        controlled=("offense", "defense"), rules="possession", max_cycles=150, rewards={"points": 1}
    )
    table = sportsim.evaluate("playmaker", scripted, scenario=both, max_windows=4).tables["scenario"]
    offense, defense = (table["playmaker", f"return_{team}"].value for team in ("offense", "defense"))
    assert list(table.rows) == ["playmaker"] and 0 < offense == -defense < 3


def test_a_matchup_replaces_the_scenarios_drivers_and_they_must_not_have_seen_the_plays(scripted):
    seen = Velocity()
    seen.trained_on = Coverage.of(scripted)
    with pytest.raises(SportsimError, match="was trained on"):
        sportsim.evaluate({"offense": "still", "defense": seen}, scripted, scenario="basketball-attacker")
    with pytest.raises(SportsimError, match="give one policy for all the agents"):
        sportsim.evaluate({"defense": "still"}, scripted, scenario="basketball-attacker")


def test_a_scenario_has_plays_of_its_own():
    evaluation = sportsim.evaluate("still", scenario="basketball-attacker", max_windows=1, baselines=False)
    assert list(evaluation.tables["scenario"].rows) == ["synthetic", "still"]
