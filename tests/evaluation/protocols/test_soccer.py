"""Yeh et al.'s soccer protocol."""

import numpy as np
import pytest
import torch
from scripted_soccer import soccer_plays, soccer_replays, with_absences

import sportsim
from sportsim import SportsimError
from sportsim.evaluation.report import cards
from sportsim.evaluation.results import Column, ResultTable
from sportsim.models.baselines import Velocity
from sportsim.models.families import build
from sportsim.models.vrnn.graph import GraphSettings
from sportsim.sports import SOCCER


class StillKeepers(Velocity):
    def propose(self, state, noise, goals=None):
        return state["step"] * torch.from_numpy(~SOCCER.is_keeper[:, None]), state


def straight_runs(frames=100):
    """Everyone runs 0.125 m a frame, so one who stays is 0.125, 0.25, ... 5 m off, and a miss from frame 9."""
    places = np.stack([np.full(23, 30), 2.5 * np.arange(23)], -1)
    return np.array([places + i + np.arange(frames)[:, None, None] * (0.125, 0) for i in range(3)])


def scored(policies, plays, **options):
    options |= {"split": "all", "baselines": False}
    return sportsim.evaluate(policies, soccer_replays(plays), **options).tables


def test_table_three_on_straight_runs():
    table = scored({"still": "still", "keepers": StillKeepers()}, straight_runs())["yeh"]
    expected = {"average_l2": 20.5 / 8, "max_l2": 5, "miss_rate": 80, "conditional_l2": 20.5 / 8}
    assert {key: table["still", key].value for key in expected} == pytest.approx(expected)
    assert table["keepers", "best_l2"].value == 0
    assert "Table 3" in table.title and table.note.startswith(
        "9 windows of 10 given and 40 generated frames at 10 Hz"
    )


@pytest.mark.filterwarnings("error")
def test_only_frames_that_have_the_agent_are_scored():
    plays = straight_runs(50)
    plays[:, 20:, 2] = plays[:, :12, 3] = plays[:, :, 0] = np.nan
    table = scored("still", plays)["yeh"]
    # Eight attackers count for 40 frames and one for 10. The late one and the ball are never generated.
    assert table["still", "best_l2"].value == pytest.approx((8 * 820 + 55) / (8 * 40 + 10) / 8)
    assert table["still", "conditional_l2"] is None and table["still", "non_finite"].value == 0


@pytest.mark.parametrize("ball", [slice(33, 36), slice(None)], ids=["ball briefly lost", "no ball"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_perfect_forecast_matches_the_real_distributions_whoever_is_absent(ball):
    plays = with_absences(straight_runs(50))
    plays[:, :12, 3] = plays[:, ball, 0] = np.nan
    tables = scored({"ours": Velocity()}, plays, figures=True)
    assert (
        tables["heatmaps"]["ours", "player_js"].value == 0 == tables["motion"]["ours", "player_speed"].value
    )
    found = tables["heatmaps"]["ours", "ball_js"]
    assert found is None if ball == slice(None) else found.value == 0
    assert tables["realism"]["ours", "spacing"] == tables["realism"]["real", "spacing"]


def test_the_report_has_the_papers_soccer_tables_and_figures_for_its_eleven_agents(tmp_path):
    agents = tuple(SOCCER.agents[i] for i in SOCCER.outfield(["ball", "offense"]))
    policy = build(GraphSettings(width=4, latent=2, agents=agents), SOCCER)
    replays = soccer_replays(with_absences(soccer_plays(4)))
    evaluation = sportsim.evaluate({"ours": policy}, replays, split="all", figures=True, max_windows=2)
    assert {"motion", "heatmap-player", "heatmap-ball", "fans"} <= {part.key for part in evaluation.parts}
    assert np.isfinite(evaluation.tables["yeh"]["ours", "best_l2"].value)
    evaluation.parts = [part for part in evaluation.parts if part.key in ("yeh", "heatmap-ball")]
    assert "sportsim report: soccer" in sportsim.write_report(evaluation, tmp_path / "r").read_text("utf-8")


@pytest.mark.parametrize("protocol", ["zheng", "socialvae"])
def test_basketball_protocols_are_refused(protocol):
    with pytest.raises(SportsimError, match="is a basketball protocol"):
        scored("still", straight_runs(), protocols=protocol)


def test_each_sport_rewrites_only_its_own_tables_in_the_docs(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "<!-- table: basketball/yeh -->\nA\n<!-- end -->\n<!-- table: soccer/yeh -->\nB\n<!-- end -->\n"
    )
    tables = {"yeh": ResultTable("yeh", "", [Column("l2", "L2")])}
    for sport, kept, gone in ("basketball", "B", "A"), ("soccer", "A", "B"):
        lines = cards.with_tables(page, tables, sport).splitlines()
        assert kept in lines and gone not in lines
