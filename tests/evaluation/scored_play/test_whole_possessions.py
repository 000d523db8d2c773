"""The `possession` protocol and matchups, on drawn plays whose answers are known."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import sportsim
from sportsim import Replays, SportsimError
from sportsim.cli import app
from sportsim.data.coverage import Coverage
from sportsim.data.store import store_in_memory
from sportsim.evaluation.scored_play.whole_games import in_whole_games
from sportsim.games.basketball.fitted import SHIPPED
from sportsim.games.basketball.rules import Possession
from sportsim.games.basketball.shots import expected_points
from sportsim.models import matchups
from sportsim.models.baselines import Still

HOOP = np.array([5.25, 25])
OFFENSE = np.array([(30, 25), (15.25, 25), (30, 40), (30, 10), (40, 5)])
DEFENSE = OFFENSE + np.array([(0, 8), (0, 4), (4, 0), (4, 0), (4, 0)])
BANDS = ["from_0", "from_5", "from_15", "from_22", "from_28"]


def drawn(*ball, frames=40):
    """Everyone stands. The ball goes straight between (frame, place) pairs."""
    positions = np.repeat(np.vstack([HOOP, OFFENSE, DEFENSE])[None], frames, 0)
    times, places = zip(*ball, strict=True)
    for axis in range(2):
        positions[:, 0, axis] = np.interp(np.arange(frames), times, np.array(places)[:, axis])
    return positions.astype(np.float32)


THREE = drawn((20, OFFENSE[0]), (24, HOOP))  # from 24.75 ft, with a defender 8 ft away
ASSISTED = drawn((13, OFFENSE[0]), (15, OFFENSE[1]), (30, OFFENSE[1]), (32, HOOP))  # from 10 ft, and 4 ft
NO_SHOT = drawn((0, OFFENSE[0]))


def worth(shooter, defender, touch):
    return expected_points(*map(torch.tensor, (OFFENSE[shooter], defender, touch))).item()


def score(policies, plays, protocols="possession", **options):
    replays = plays if isinstance(plays, Replays) else Replays.from_arrays(plays, hz=6.25)
    return sportsim.evaluate(policies, replays, protocols, **{"split": "all", "samples": 2} | options)


def values(table, row, keys):
    return [table[row, key].value for key in keys]


class Safe(Possession):
    def turnover_chances(self, move):
        return [0 * chance for chance in super().turnover_chances(move)]


class Shooter(Still):
    label, makes_choices = "shooter", True

    def choose(self, state, holder, noise):
        return 0 * holder


class Holder(Shooter):
    label = "holder"

    def choose(self, state, holder, noise):
        return holder


class Guard(Still):
    drives = ("defense",)


class LateThrow(Still):
    """It moves the ball itself: to the hoop in five frames, from the 50th frame on."""

    label = "late"

    def start(self, given, driven):
        return super().start(given, driven) | {"seen": torch.zeros(len(driven))}

    def see(self, state, frame, noise):
        return super().see(state, frame, noise) | {"seen": state["seen"] + 1}

    def propose(self, state, noise, goals=None):
        step = torch.zeros_like(state["step"])
        step[:, 0, 0] = -4.95 * ((state["seen"] >= 50) & (state["seen"] < 55))
        return step, state


def test_real_play_is_read_from_positions_and_only_its_plays_with_a_shot_are_compared():
    tables = score(Shooter(), [THREE, ASSISTED, NO_SHOT], rules=Safe()).tables
    assert values(tables["possession-shots"], "real", BANDS) == [0, 50, 0, 50, 0]
    assert values(tables["possession-shots"], "real", ["defender", "open", "passes", "duration"]) == (
        pytest.approx([6, 50, 0.5, 25 / 6.25])
    )
    points = (worth(0, 8.0, 20 / 6.25) + worth(1, 4.0, 14 / 6.25)) / 2
    assert values(tables["possession"], "real", ["shots", "shot_points"]) == pytest.approx([200 / 3, points])
    assert tables["possession"]["real", "points"] is None is tables["possession"]["real", "turnovers"]
    assert tables["possession"]["league's logs", "points"].value == SHIPPED.league["points"]
    assert tables["possession-turnovers"]["league's logs", "strip"].value == 100 * SHIPPED.league["strip"]


def test_a_policy_that_shoots_at_once_and_one_that_never_does():
    evaluation = score([Shooter(), Holder()], [THREE, ASSISTED], rules=Safe())
    results, shots, lost = (evaluation.tables[f"possession{key}"] for key in ("", "-shots", "-turnovers"))
    assert list(results.rows) == ["real", "league's logs", "shooter", "holder"]
    points = worth(0, 8.0, 10 / 6.25)
    assert values(results, "shooter", ["points", "shots", "turnovers"]) == pytest.approx([points, 100, 0])
    assert values(shots, "shooter", [*BANDS, "open", "passes", "duration"]) == [0, 0, 0, 100, 0, 100, 0, 1.6]
    assert values(results, "holder", ["points", "shots", "turnovers"]) == [0, 0, 100]
    assert values(lost, "holder", ["shot_clock", "strip"]) == [100, 0] and shots["holder", "passes"] is None
    gap = evaluation.tables["possession-differences"]["shooter - holder", "points"]
    assert gap.value == pytest.approx(points)


def test_without_rules_a_shot_counts_even_after_the_real_play_has_ended():
    tables = score(LateThrow(), [THREE], rules=None).tables
    assert values(tables["possession-shots"], "late", ["from_22", "duration"]) == [100, 49 / 6.25]
    assert tables["possession"]["late", "shot_points"].value == pytest.approx(worth(0, 8.0, 49 / 6.25))
    assert "possession-turnovers" not in tables and list(tables["possession"].rows) == ["real", "late"]


def test_only_the_first_shot_of_a_play_counts():
    rebound = drawn((20, OFFENSE[0]), (24, HOOP), (26, OFFENSE[1]), (36, OFFENSE[1]), (38, HOOP))
    assert values(score(Shooter(), [rebound]).tables["possession-shots"], "real", BANDS) == [0, 0, 0, 100, 0]


def test_a_rollout_that_diverges_is_counted():
    class Breaks(Holder):
        def propose(self, state, noise, goals=None):
            return state["step"] * torch.nan, state

    for rules in Safe(), None:
        table = score({"breaks": Breaks()}, [THREE], rules=rules).tables["possession"]
        assert values(table, "breaks", ["non_finite", "shots"]) == [2, np.inf]


def test_a_matchup_goes_wherever_a_policy_does():
    teams = {"offense": Shooter(), "defense": "still"}
    for given, row in (teams, "shooter vs still"), ([teams], "shooter vs still"), ({"ours": teams}, "ours"):
        assert score(given, [THREE], rules=Safe()).tables["possession"][row, "shots"].value == 100
    runs = [np.arange(50.0)[:, None, None] * np.ones((11, 1)) * (1, 0)]  # 1 ft a frame
    mixed = {"all": "velocity", "offense_0": "still"}
    table = score(mixed, runs, "yeh", samples=None, baselines=False).tables["yeh"]
    assert table["velocity, offense_0=still", "best_l2"].value == pytest.approx(20.5 / 6)
    with pytest.raises(SportsimError, match="would show it the real future"):
        score({"defense": "still"}, runs, "yeh", samples=None)


def test_a_replayed_team_leaves_plays_unfinished():
    evaluation = score({"offense": Holder()}, [THREE], rules=Safe())
    assert evaluation.tables["possession"]["offense=holder", "unfinished"].value == 100
    assert evaluation.tables["possession"]["offense=holder", "points"] is None
    assert any("replays some agents" in note for note in evaluation.notes)


def test_plays_are_unseen_by_every_policy_of_a_matchup_and_by_the_balls_driver(scripted, monkeypatch):
    seen = Shooter()
    seen.trained_on = Coverage.of(scripted)
    teams = {"offense": Holder(), "defense": seen}
    with pytest.raises(SportsimError, match="shooter was trained on"):
        score(teams, scripted, split=None)
    table = score(teams, scripted, max_windows=1).tables["possession"]
    assert "holder vs shooter (trained on these)" in table.rows
    monkeypatch.setattr(matchups, "default_ball_driver", lambda sport: seen)
    with pytest.raises(SportsimError, match="shooter was trained on"):
        score("still", scripted, split=None)


def game(name, gap):
    """Twenty plays of 6.4 s, `gap` seconds apart."""
    play = Replays.from_arrays([THREE if gap < 5 else ASSISTED], hz=6.25)[0]
    clocks = (700 - i * (6.4 + gap) - np.arange(40, dtype=np.float32) / 6.25 for i in range(20))
    return [replace(play, game_id=name, period=1, clock=clock) for clock in clocks]


def test_whole_games_are_preferred_to_a_selection_and_their_absence_is_said():
    replays = Replays.of(store_in_memory(game("1", gap=1) + game("2", gap=25)))
    assert in_whole_games(replays[15:25]).tolist() == [True] * 5 + [False] * 5
    both, selection = score(Shooter(), replays), score(Shooter(), replays[20:])
    assert both.tables["possession-shots"]["real", "from_22"].value == 100
    assert "whole games only. 20 other plays" in both.notes[0] and "None of these" in selection.notes[0]


def test_another_sport_needs_only_rules(monkeypatch):
    class OnePoint(sportsim.Rules):
        clock, pass_speed = 2.0, 10.0

        def shot_points(self, move):
            return torch.ones(len(move.holder))

    sport = sportsim.Sport("duel", length=20, width=10, team_size=1, hz=5)
    monkeypatch.setitem(sportsim.sports.SPORTS, "duel", sport)
    replays = Replays.from_arrays([np.float32([[(5, 5), (5, 5), (5, 8)]] * 12)], sport, hz=5)
    tables = score(Shooter(), replays, None, rules=OnePoint()).tables
    assert list(tables["possession"].rows) == ["real", "shooter"]
    assert tables["possession"]["shooter", "points"].value == 1
    assert values(tables["possession-shots"], "shooter", ["from_4", "defender"]) == [100, 3]
    with pytest.raises(SportsimError, match="needs a sport with rules"):
        score(Shooter(), replays)


@pytest.mark.parametrize(
    ("policies", "options", "message"),
    [
        ("still", {"protocols": "yeh"}, "are for the possession protocol"),
        ("still", {"samples": 0}, "samples must be"),
        ("still", {"rules": "chess"}, "has no rules 'chess'"),
        (Guard(), {}, "possession does not apply"),
        ([{"goalie": "still"}], {}, "no agent or group 'goalie'"),
        ({"offense": "replay"}, {}, "needs a policy"),
        ({"offense": np.zeros((9, 5, 2))}, {}, "not a ndarray"),
    ],
)
def test_bad_requests_are_refused(policies, options, message):
    with pytest.raises(SportsimError, match=message):
        score(policies, [THREE], **options)


def test_the_command_takes_a_matchup_and_never_calls_synthetic_plays_real(tmp_path):
    words = (
        "evaluate playmaker --driver defense=still --rules possession --replays demo-basketball --samples 1"
    )
    result = CliRunner().invoke(app, [*words.split(), "--json", "--out", str(tmp_path / "report")])
    tables = json.loads(result.stdout)["tables"]
    assert list(tables["possession-shots"]["rows"]) == ["synthetic", "playmaker, defense=still"]
    assert 'alt="Shot chart"' in (tmp_path / "report" / "report.html").read_text("utf-8")
