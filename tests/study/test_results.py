import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from sportsim.study import statistics
from sportsim.study.results import results_of
from sportsim.study.schedule import schedule
from sportsim.study.tables import tables
from sportsim.study.votes import Judge, Vote

TABLE_1 = [  # of Zheng et al.: experts, non-experts, all
    ["hpn vs cnn", "21/0/4", "0.68", "15/9/1", "0.56", "21/0/4", "0.68"],
    ["hpn vs gru-cnn", "21/0/4", "0.68", "18/2/5", "0.52", "21/0/4", "0.68"],
    ["hpn vs hpn-cc", "22/0/3", "0.76", "21/0/4", "0.68", "21/0/4", "0.68"],
    ["hpn vs replay", "11/0/14", "-0.12", "10/4/11", "-0.04", "11/0/14", "-0.12"],
]
# For each row, runs of (cases, experts of 7 for hpn, non-experts of 8 for hpn).
SCRIPT = [
    [(15, 6, 6), (6, 5, 4), (3, 2, 4), (1, 1, 2)],
    [(18, 5, 7), (2, 6, 4), (1, 7, 3), (4, 2, 1)],
    [(21, 6, 5), (1, 4, 1), (3, 3, 3)],
    [(10, 4, 5), (1, 5, 4), (3, 3, 4), (11, 2, 2)],
]


def scripted_results(study, experts, others, choose, allowed_failures=0):
    """`choose(judge, trial)` gives a side, or 1, 0 or -1 for the first source, a tie or the second."""
    seats = [("expert", seat) for seat in range(experts)] + [("non-expert", seat) for seat in range(others)]
    judges = [Judge(i, "page", "", f"scripted-{i}", *seat, "") for i, seat in enumerate(seats)]
    votes = []
    for judge in judges:
        for trial in schedule(study, judge.group, judge.seat):
            if (choice := choose(judge, trial)) in (1, 0, -1):
                choice = "tie" if choice == 0 else "left" if (choice == 1) != trial.flipped else "right"
            votes += [Vote(judge.number, *trial, choice)] if choice else []
    return results_of(study, judges, votes, allowed_failures)


def test_scripted_votes_give_the_papers_table_1(plan):
    fans = [counts for row in SCRIPT for cases, *counts in row for _ in range(cases)]
    study = plan(["hpn", "cnn", "gru-cnn", "hpn-cc", "replay"], 25)
    results = scripted_results(
        study, 7, 8, lambda judge, trial: 1 if judge.seat < fans[trial.pair][judge.group != "expert"] else -1
    )
    assert next(tables(results))[1][1:] == TABLE_1
    for group in results.groups.values():  # "all results against baselines are 95% statistically significant"
        assert [row.p < 0.05 for row in group.comparisons] == [True, True, True, False]
        assert [row.interval[0] > 0 for row in group.comparisons] == [True, True, True, False]
    first = results.groups["expert"].comparisons[0]
    assert first.p == pytest.approx(2 * (1 + 25 + 300 + 2300 + 12650) / 2**25)
    assert first.mean_vote == pytest.approx((2 * (90 + 30 + 6 + 1) - 175) / 175)
    assert {score.source for score in results.groups["all"].bradley_terry[:2]} == {"hpn", "replay"}


def test_judges_who_always_press_left_show_as_bias_and_favour_no_source(plan):
    everyone = scripted_results(plan("ab", 25), 2, 4, lambda *_: "left").groups["all"]
    (row,) = everyone.comparisons
    assert (row.wins, row.ties, row.losses, row.p) == (0, 25, 0, 1)
    assert everyone.side_bias.left_share == 1 and everyone.side_bias.p < 1e-9
    assert everyone.alpha < 0 and everyone.bradley_terry == []


def test_checks_leave_judges_out_and_are_not_scored(plan):
    study = plan("ab", 3, checks=2)

    def choose(judge, trial):
        return [1, 0, -1][judge.seat] if trial.pair == study.checks[0] or trial.pair < 3 else 1

    results = scripted_results(study, 3, 0, choose)
    assert [(judge.checks_failed, judge.counted) for judge in results.judges] == [
        (0, True),
        (1, False),
        (1, False),
    ]
    assert list(results.groups) == ["expert", "all"] and results.groups["all"].votes == 3
    assert scripted_results(study, 3, 0, choose, allowed_failures=1).groups["all"].comparisons[0].ties == 3


def test_a_case_with_no_votes_is_not_a_tie(plan):
    results = scripted_results(
        plan("abc", 4), 1, 1, lambda judge, t: 1 if t.pair in (judge.number * 4, 1) else None
    )
    assert next(tables(results))[1][1:] == [
        ["a vs b", "2/0/0", "1.00", "1/0/0", "1.00", "2/0/0", "1.00"],
        ["a vs c", "-", "-", "1/0/0", "1.00", "1/0/0", "1.00"],
    ]


@given(st.integers(0, 40), st.integers(1, 40))
def test_without_ties_the_gains_interval_is_wilsons(wins, losses):
    for a, b in (wins, losses), (losses, wins):
        wilson = stats.binomtest(a, a + b).proportion_ci(method="wilson")
        assert statistics.gain_interval(a, 0, b) == pytest.approx([2 * end - 1 for end in wilson], abs=1e-6)


def test_the_gains_interval_covers_the_truth_about_95_times_in_100():
    outcomes = [(wins, 25 - wins - losses, losses) for wins in range(26) for losses in range(26 - wins)]
    low, high = np.array([statistics.gain_interval(*outcome) for outcome in outcomes]).T
    for chances in (0.6, 0.36, 0.04), (0.4, 0.16, 0.44), (0.1, 0.8, 0.1), (0.84, 0.04, 0.12):
        gain = chances[0] - chances[2]
        assert 0.93 < stats.multinomial(25, chances).pmf(outcomes) @ ((low <= gain) & (gain <= high)) < 0.985


def test_alpha_by_a_worked_example():
    observed, alpha = statistics.agreement([[1, 1], [1, 0], [-1, -1, -1], [0, -1, -1], [1]])
    # Of 10 pairable values, 2 + 0 + 3 + 1 coincide; the totals are 3, 2 and 5.
    assert observed == pytest.approx(0.6)
    assert alpha == pytest.approx(1 - 9 * 4 / (100 - 9 - 4 - 25))
    assert statistics.agreement([[1], [0]]) == (None, None)
    assert statistics.agreement([[1, 1], [1, 1]]) == (1, None)


@given(st.lists(st.integers(0, 500), min_size=12, max_size=12))
def test_bradley_terry_maximises_the_likelihood(counts):
    wins = np.zeros((4, 4))
    wins[~np.eye(4, dtype=bool)] = counts
    wins[0, 1:] += 1
    eased = wins + (wins + wins.T > 0) / 2

    def surprise(scores):
        return (eased * np.logaddexp(0, scores - scores[:, None])).sum() + scores.sum() ** 2

    scores, _ = statistics.bradley_terry(wins[None])
    np.testing.assert_allclose(scores, optimize.minimize(surprise, np.zeros(4)).x, atol=2e-3)


def test_bradley_terry_recovers_known_scores_and_needs_linked_sources():
    true = np.array([1.0, 0.0, -1.0])
    ahead = np.triu(
        np.random.default_rng(0).binomial(10, 1 / (1 + np.exp(true - true[:, None])), (60, 3, 3)), 1
    )
    wins = ahead + np.triu(10 - ahead, 1).swapaxes(1, 2)
    low, high = statistics.bradley_terry(wins)[1].T
    assert (low < true).all() and (true < high).all() and (high - low < 0.3).all()
    assert statistics.bradley_terry(np.kron(np.eye(2), [[0, 1], [1, 0]])[None]) is None


def test_bradley_terry_intervals_count_a_unanimous_case_about_once():
    cases = np.array([[[0, 1], [0, 0]]] * 60 + [[[0, 0], [1, 0]]] * 40)
    alone, in_chorus = (np.ptp(statistics.bradley_terry(cases * judges)[1][0]) for judges in (1, 15))
    # Each score is half the log-odds, whose standard error is the root of 1/60 + 1/40.
    assert [alone, in_chorus] == pytest.approx([1.96 * np.sqrt(1 / 60 + 1 / 40)] * 2, rel=0.02)
    assert statistics.bradley_terry(cases[:2])[1][0, 0] < 0  # two votes of two prove nothing
