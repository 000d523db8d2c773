"""Soccer's cutting: labels, stoppages, keepers, and players who come and go."""

import numpy as np
import pytest
from fake_logs import SQUADS, TURNOVER, for_away, long_table, match, plays_of, wide_table
from hypothesis import given
from hypothesis import strategies as st

from sportsim.data.readers.lineups import assign_slots

MATCH = match()


def without(agent, frames):
    positions = MATCH.copy()
    positions[frames, agent] = np.nan
    return positions


@pytest.mark.parametrize("table", [long_table, wide_table])
@pytest.mark.parametrize(
    "positions",
    [without(4, np.s_[40:]), without(15, np.s_[20:150]), without(1, np.s_[:130])],
    ids=["red card", "off camera", "keeper off camera"],
)
def test_an_absence_costs_no_frame_and_invents_nobody(table, positions):
    home, away = plays_of(table(positions))
    for found, expected in [(home, positions[:TURNOVER]), (away, for_away(positions[TURNOVER:]))]:
        # Outfield places may be dealt in another order; the keepers' may not.
        np.testing.assert_allclose(np.sort(found.positions, 1), np.sort(expected, 1), atol=1e-3)
        np.testing.assert_allclose(found.positions[:, [0, 1, 12]], expected[:, [0, 1, 12]], atol=1e-3)
        assert [i != "" for i in found.player_ids] == found.present.any(0).tolist()


def test_a_keeper_never_seen_leaves_his_place_empty():
    home, _ = plays_of(long_table(without(1, np.s_[:])))
    assert home.present.any(0).tolist() == [k != 1 for k in range(23)]


def test_the_keeper_is_found_whatever_his_number():
    home, away = plays_of(wide_table(MATCH, players=SQUADS[:11][::-1] + SQUADS[11:]))
    assert home.player_ids[1] == away.player_ids[12] == "home_11"


def test_a_substitution_starts_a_new_play():
    table = long_table(MATCH)
    table.loc[(table.player == "home_3") & (table.frame >= 50), "player"] = "home_12"
    before, after, _ = plays_of(table)
    assert (before.player_ids[3], after.player_ids[3]) == ("home_3", "home_12")
    np.testing.assert_allclose(
        np.concatenate([before.positions, after.positions]), MATCH[:TURNOVER], atol=1e-3
    )


def test_a_substitute_warming_up_is_not_a_player():
    home, _ = plays_of(wide_table(MATCH).assign(home_12_x=50.0, home_12_y=-3.0))
    assert home.player_ids[1:] == tuple(SQUADS)


def test_a_short_absence_is_bridged_but_nobody_is_carried_off_through_a_gap():
    positions = without(4, np.s_[20:23])
    positions[50:53, 0] = positions[50:90, 5] = np.nan
    home, _ = plays_of(long_table(positions))
    np.testing.assert_allclose(home.positions[20:23, 4], np.linspace(*MATCH[[19, 23], 4], 5)[1:4], atol=1e-3)
    assert len(home) == TURNOVER and np.flatnonzero(~home.present.all(1)).tolist() == list(range(50, 90))


def test_labels_overrule_what_positions_suggest():
    frame = np.arange(200)
    labels = {
        "team_possession": np.where(frame < 60, "H", "A"),
        "ball_status": np.where(frame < 170, "alive", "dead"),
    }
    assert [(p.offense_name, len(p)) for p in plays_of(wide_table(MATCH).assign(**labels))] == [
        ("home", 60),
        ("away", 110),
    ]


def test_without_labels_a_ball_at_rest_is_dead():
    positions = MATCH.copy()
    positions[150:, 0] = positions[150, 0]
    assert sum(map(len, plays_of(wide_table(positions)))) <= 150


def test_ends_change_at_half_time_even_with_no_column_for_the_period():
    both = np.concatenate([MATCH, np.full_like(MATCH[:20], np.nan), np.float32([105, 68]) - MATCH])
    first, _, third, _ = plays_of(long_table(both))
    np.testing.assert_allclose(third.positions, first.positions, atol=1e-3)


@given(st.lists(st.sets(st.integers(0, 5), max_size=3), min_size=1, max_size=30))
def test_every_sighting_has_a_place_of_its_own_and_three_players_never_change_places(seen):
    pairs = sorted((player, frame) for frame, players in enumerate(seen) for player in players)
    player, frame = np.array(pairs, int).reshape(-1, 2).T
    places, holders = assign_slots(frame, player, len(seen), 3)
    assert (holders[frame, places] == player).all()
    assert len(set(player)) > 3 or (holders == holders[0]).all()
