"""A file is read in the one way that the evidence allows, or it is refused."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fake_logs import FIVES, SQUADS, fast_break, goal, long_table, play, plays_of, wide_table
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import sportsim
from sportsim import SportsimError, import_files
from sportsim.sports import BASKETBALL, SOCCER, SPORTS

METRES_IN = {"m": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
CASES = {"basketball": (BASKETBALL, play, 25, FIVES), "soccer": (SOCCER, goal, 10, SQUADS)}


def written(positions, sport, units, origin, long_axis):
    positions = positions - {"corner": 0, "centre": sport.size / 2, "target": np.array(sport.target)}[origin]
    if units in METRES_IN:
        positions = positions * (METRES_IN[sport.unit] / METRES_IN[units])
    else:
        positions = positions / sport.size * {"fraction": 1, "percent": 100}[units]
    return positions if long_axis == "x" else positions[..., ::-1]


@settings(max_examples=120)
@given(
    st.sampled_from(list(CASES)),
    st.integers(0, 2),
    st.sampled_from([*METRES_IN, "fraction", "percent"]),
    st.sampled_from(["corner", "centre", "target"]),
    st.sampled_from("xy"),
)
def test_any_system_is_read_right_or_is_named_in_the_refusal(name, seed, units, origin, long_axis):
    assume((origin, long_axis) != ("target", "y") or units != "percent")  # three rare choices at once
    sport, make, hz, players = CASES[name]
    table = wide_table(written(make(seed), sport, units, origin, long_axis), hz, players)
    try:
        (found,) = plays_of(table)
    except SportsimError as error:
        assert f"--units {units} --origin {origin}" in str(error)
        (found,) = plays_of(table, units=units, origin=origin, long_axis=long_axis)
    np.testing.assert_allclose(found.positions, make(seed), atol=0.02)


@pytest.mark.parametrize(
    ("name", "units", "origin", "long_axis"),
    [
        ("soccer", "percent", "corner", "x"),
        ("soccer", "m", "centre", "y"),
        ("soccer", "m", "corner", "y"),
        ("basketball", "ft", "centre", "y"),
    ],
)
def test_clear_evidence_needs_no_option_and_is_reported(tmp_path, name, units, origin, long_axis):
    sport, make, hz, players = CASES[name]
    summary = import_files(
        long_table(written(make(), sport, units, origin, long_axis), hz, players), tmp_path / "o"
    )
    np.testing.assert_allclose(sportsim.load_replays(tmp_path / "o")[0].positions, make(), atol=0.02)
    (said,) = summary.read_as
    assert all(
        part in said for part in (f"{name} in {units} ", origin, f"{long_axis} lengthwise", f"{hz} Hz")
    )


def test_percent_that_would_also_fit_as_metres_is_not_taken_for_metres():
    narrow = goal() * np.float32([1, 0.6]) + np.float32([0, 6])
    narrow[:, [1, 12], 1] += 7
    percent = narrow / (1.05, 0.68)
    assert percent[..., 1].max() < 68
    with pytest.raises(SportsimError, match="--units m --origin corner or --units percent --origin corner"):
        plays_of(long_table(percent))
    np.testing.assert_allclose(plays_of(long_table(percent), units="percent")[0].positions, narrow, atol=0.02)


@pytest.mark.parametrize("line_of_scrimmage", [25, 45, 60, 90])
def test_american_football_is_not_soccer(line_of_scrimmage):
    time = np.arange(70)[:, None] / 10
    lanes = np.linspace(6, 47, 11) + 2 * np.sin(time + np.arange(11))
    offense = np.stack([line_of_scrimmage - np.arange(11) % 7 + time * np.linspace(1, 3, 11), lanes], -1)
    positions = np.concatenate([offense[:, 5:6] + 0.3, offense, np.add(offense, (9, 1))], 1)
    with pytest.raises(SportsimError, match="another sport"):
        plays_of(long_table(positions).replace("ball", "football"))


def test_a_team_size_that_no_sport_has_is_refused():
    with pytest.raises(SportsimError, match="7 players a side throughout"):
        plays_of(long_table(goal()[:, [0, *range(5, 12), *range(16, 23)]], 10, SQUADS[4:11] + SQUADS[15:]))


def test_a_few_soccer_players_in_percent_are_not_basketball():
    seen = [0, *range(7, 12), *range(13, 17)]
    table = long_table(goal()[:, seen] / (1.05, 0.68), 10, [SQUADS[k - 1] for k in seen[1:]])
    with pytest.raises(SportsimError, match="--sport soccer --units percent --origin corner"):
        plays_of(table)


def test_basketball_with_a_player_missing_is_still_basketball():
    (found,) = plays_of(long_table(play()[:, :-1], 25, FIVES[:-1]))
    np.testing.assert_allclose(found.positions[:, :-1], play()[:, :-1], atol=1e-3)


def test_two_registered_sports_that_both_fit_are_both_named(monkeypatch):
    monkeypatch.setitem(SPORTS, "twin", replace(BASKETBALL, name="twin"))
    with pytest.raises(SportsimError, match=r"--sport basketball .* or --sport twin "):
        plays_of(long_table(play(), 25, FIVES))
    assert plays_of(long_table(play(), 25, FIVES), sport="twin")[0].sport.name == "twin"


@pytest.mark.parametrize("gap", [0, 3, 80], ids=lambda frames: f"{frames} frames apart")
@pytest.mark.parametrize("labelled", [True, False])
def test_attacks_that_all_go_one_way_all_end_in_the_goal(gap, labelled):
    parts = []
    for number, side in enumerate(["home", "home", "away", "home"]):
        squads = SQUADS if side == "home" else SQUADS[11:] + SQUADS[:11]
        rows = long_table(SOCCER.size - goal(number), 10, squads).drop(columns="time")
        rows = rows.assign(frame=rows.frame + number * (100 + gap), period=1)
        parts.append(rows.assign(possession=side) if labelled else rows)
    plays = plays_of(pd.concat(parts), hz=10)
    assert [p.offense_name for p in plays] == ["home", "home", "away", "home"]
    for number, found in enumerate(plays):  # a short gap is interpolated, which leaves a frame or two
        frame = np.abs(found.positions[:, 0] - goal(number)[50, 0]).sum(-1).argmin()
        np.testing.assert_allclose(found.positions[frame : frame + 50], goal(number)[50:], atol=1e-3)


def test_rows_from_last_to_first_are_read_when_the_attack_shows_the_direction():
    (found,) = plays_of(long_table(fast_break(), 25, FIVES)[::-1])
    np.testing.assert_allclose(found.positions[-1, 0], BASKETBALL.target, atol=0.01)


def test_a_clock_alone_counts_down_even_in_shuffled_rows():
    rows = long_table(play(), 25, FIVES)
    rows = (
        rows.assign(game_clock=600 - rows.time).drop(columns=["frame", "time"]).sample(frac=1, random_state=0)
    )
    np.testing.assert_allclose(plays_of(rows)[0].positions, play(), atol=1e-3)


def test_a_play_that_ends_at_the_wrong_target_is_refused():
    own_goal = goal().copy()
    own_goal[-40:, 0] = np.linspace(own_goal[-40, 0], (105, 34), 40)
    with pytest.raises(SportsimError, match="end at the target which their offense defends"):
        plays_of(long_table(own_goal).assign(possession="home"))


def test_a_ball_in_other_units_than_the_players_is_refused():
    mixed = goal().copy()
    mixed[:, 0] /= SOCCER.size
    with pytest.raises(SportsimError, match="ball that is hardly ever near a player"):
        plays_of(long_table(mixed).assign(possession="home", alive=True))


@pytest.mark.parametrize("placeholder", [(0, 0), (52.5, 34), (-9999, -9999)])
def test_a_placeholder_for_the_ball_is_a_drop_out(placeholder):
    lost = goal().copy()
    lost[30:60, 0] = placeholder
    before, after = plays_of(long_table(lost).assign(possession="home"))
    np.testing.assert_allclose(before.positions, goal()[:30], atol=1e-3)
    np.testing.assert_allclose(after.positions, goal()[60:], atol=1e-3)


def test_a_substitute_at_zero_is_not_on_the_field():
    (found,) = plays_of(wide_table(goal()).assign(home_12_x=0.0, home_12_y=0.0))
    np.testing.assert_allclose(found.positions, goal(), atol=1e-3)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("length", ["one", "tenths"])
def test_a_field_at_another_scale_is_named_and_not_taken_for_fractions_or_inches(name, length):
    sport, make, hz, players = CASES[name]
    scale = 1 / sport.length if length == "one" else 10
    table, field = wide_table(make() * scale, hz, players), (sport.length * scale, sport.width * scale)
    with pytest.raises(SportsimError, match=f"--origin corner --field {field[0]:g}x{field[1]:g}"):
        plays_of(table)
    (found,) = plays_of(table, units=sport.unit, origin="corner", field=field)
    np.testing.assert_allclose(found.positions, make(), atol=0.02)


def test_a_unit_in_the_names_of_columns_counts_unless_another_is_stated():
    names = {"x": "x (yards)", "y": "y [yd]"}
    yards, metres = (long_table(goal() / unit).rename(columns=names) for unit in (0.9144, 1))
    np.testing.assert_allclose(plays_of(yards)[0].positions, goal(), atol=0.02)
    np.testing.assert_allclose(plays_of(metres, units="m")[0].positions, goal(), atol=0.02)


def test_minutes_of_play_that_are_too_long_and_wide_for_metres_may_be_yards():
    wide = goal().copy()
    wide[:, 3, 1], wide[:, 4, 1] = 0.5, 67.5
    wide[:, 1, 0], wide[:, 12, 0] = 103, 2
    game = pd.concat(long_table(wide - SOCCER.size / 2).assign(play=number) for number in range(19))
    in_yards = game.assign(x=game.x / 0.9144, y=game.y / 0.9144)
    with pytest.raises(SportsimError, match="--units m --origin centre or --units yd --origin centre"):
        plays_of(in_yards)
    for found in plays_of(game), plays_of(in_yards, units="yd"):
        np.testing.assert_allclose(found[0].positions, wide, atol=0.02)
