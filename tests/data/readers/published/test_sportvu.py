import json

import numpy as np
import pytest
from fake_logs import HOME, SIDES, VISITOR, moments, play, sportvu, swapped, turned

from sportsim import SportsimError
from sportsim.data.cutting.plays import STOPPED, cut_possessions
from sportsim.data.readers.published.sportvu import read_sportvu

PLAY = play()


def cut(*events):
    return cut_possessions(read_sportvu(sportvu(*events).encode()))


def only(*events):
    (found,) = cut(*events).plays
    return found


def test_a_clean_log_keeps_its_positions_and_labels():
    found = only(moments(PLAY))
    np.testing.assert_array_equal(found.positions, PLAY)
    assert (found.hz, found.game_id, found.period, found.offense_team) == (25, "0021500001", 1, HOME)
    assert found.player_ids == (-1, *range(1, 11))
    assert (found.player_names[3], found.jerseys[3]) == ("Player 3", "3")
    assert (found.clock[25], found.shot_clock[25], found.ball_height[25]) == (699, 23, 4)


def test_the_one_event_layout_reads_the_same():
    log = json.dumps({"gameid": "1", **SIDES, "moments": moments(PLAY)})
    (found,) = cut_possessions(read_sportvu(log.encode())).plays
    np.testing.assert_array_equal(found.positions, PLAY)


def test_the_offense_comes_first_and_attacks_zero_by_a_half_turn():
    found = only(moments(turned(swapped(PLAY))))
    np.testing.assert_allclose(found.positions, PLAY, atol=1e-4)
    assert found.offense_team == VISITOR and found.player_ids[1] == 6


def test_teams_change_ends_between_periods():
    plays = cut(moments(PLAY), moments(turned(PLAY), ms=10**6, period=3)).plays
    assert [p.period for p in plays] == [1, 3]
    np.testing.assert_allclose(plays[1].positions, PLAY, atol=1e-4)


def test_overlapping_empty_and_unordered_events_give_each_frame_once():
    log = moments(PLAY)
    np.testing.assert_array_equal(only(log[150:], [], log[:200], log[100:250]).positions, PLAY)


def test_a_frame_split_in_two_moments_is_joined():
    log = moments(PLAY)
    head, rows = log[50][:5], log[50][5]
    log[50:51] = [[*head, rows[:1]], [*head, rows[1:]]]
    np.testing.assert_array_equal(only(log).positions, PLAY)


@pytest.mark.parametrize("row", [0, 7])
def test_a_short_drop_out_is_interpolated_and_costs_no_other_team(row):
    log = moments(PLAY)
    for moment in log[10:14]:
        del moment[5][row]
    found = only(log)
    np.testing.assert_allclose(
        found.positions[10:14, row], np.linspace(*PLAY[[9, 14], row], 6)[1:5], atol=1e-4
    )
    np.testing.assert_array_equal(found.positions[:, 1:6], PLAY[:, 1:6])


def test_a_null_shot_clock_is_nan():
    log = moments(PLAY)
    log[5][3] = None
    assert np.flatnonzero(np.isnan(only(log).shot_clock)).tolist() == [5]


def _gap(log):
    del log[120:150]


def _substitution(log):
    for moment in log[150:]:
        moment[5][5][1] = 11


def _jump(log):
    for moment in log[150:]:
        moment[5][8][2] += 4


def _clock_steps_up(log):
    for moment in log[150:]:
        moment[2] += 2


@pytest.mark.parametrize("damage", [_gap, _substitution, _jump, _clock_steps_up])
def test_a_break_splits_the_play(damage):
    log = moments(PLAY)
    damage(log)
    first, second = cut(log).plays
    np.testing.assert_array_equal(first.positions, PLAY[: len(first)])
    assert 120 <= len(first) <= 150 and len(PLAY) - 175 <= len(second) <= len(PLAY) - 150


def test_a_stopped_clock_is_dropped_and_counted():
    log = moments(PLAY)
    for moment in log[200:]:
        moment[2] = log[199][2]
    cuts = cut(log)
    assert [len(p) for p in cuts.plays] == [200]
    assert cuts.dropped[STOPPED] == pytest.approx((len(PLAY) - 200) / 25)


def test_a_player_outside_the_lines_is_kept():
    outside = PLAY - np.float32([0, 12]) * (np.arange(11) == 9)[:, None] * 4
    assert only(moments(outside)).positions[:, 9, 1].max() < 0


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"events": []}', "[" * 100_000, '{"gameid": 1, "moments": [[1]]}']
)
def test_other_json_is_refused(text):
    with pytest.raises(SportsimError, match="not a SportVU log"):
        read_sportvu(text.encode())
