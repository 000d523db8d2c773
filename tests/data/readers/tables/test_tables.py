import io

import numpy as np
import pandas as pd
import pytest
from fake_logs import (
    SQUADS,
    TURNOVER,
    for_away,
    long_table,
    match,
    moments,
    play,
    plays_of,
    sportvu,
    sportvu_csv,
    wide_table,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsim import SportsimError

MATCH = match()
LONG, WIDE = long_table(MATCH), wide_table(MATCH)
CSV = LONG.to_csv(index=False)


def assert_is_the_match(plays):
    home, away = plays
    np.testing.assert_allclose(home.positions, MATCH[:TURNOVER], atol=2e-3)
    np.testing.assert_allclose(away.positions, for_away(MATCH[TURNOVER:]), atol=2e-3)
    assert (home.sport.name, home.hz) == ("soccer", 10)


def parquet(frame):
    frame.to_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("frame", [LONG, WIDE], ids=["long", "wide"])
@pytest.mark.parametrize("save", [pd.DataFrame.copy, pd.DataFrame.to_csv, parquet])
def test_a_table_is_read_with_no_options(frame, save):
    plays = plays_of(save(frame))
    assert_is_the_match(plays)
    assert plays[0].player_ids[1:] == tuple(SQUADS) and plays[1].offense_name == "away"


@pytest.mark.parametrize(
    "text",
    [
        LONG.to_csv(index=False, sep=";", decimal=","),
        LONG.to_csv(index=False, decimal=","),
        LONG.to_csv(index=False, sep="\t"),
        CSV.replace(",", " , "),
        CSV.upper(),
        "\ufeffMatch report,,,,,\nsaved 2024\n\n" + CSV.replace("\n", "\r\n,,,,,\r\n\r\n"),
        CSV + CSV,
        LONG.assign(frame=[f"{n + 950:,}" for n in LONG.frame]).to_csv(index=False),
        CSV.replace("time,team,player,x,y", "Time (s),Team ID,Player ID,X [m],Y [m]"),
    ],
    ids=["semicolons", "quoted commas", "tabs", "spaces", "capitals", "title", "twice", "thousands", "names"],
)
def test_a_csv_saved_another_way_reads_the_same(text):
    assert_is_the_match(plays_of(text))


@pytest.mark.parametrize(
    "time",
    [
        1.7e12 + 100 * LONG.frame,
        pd.Timestamp("2024-05-01", tz="UTC") + pd.to_timedelta(100 * LONG.frame, "ms"),
        [f"2024-05-01 15:00:{t:06.3f}" for t in LONG.time],
        [f"{44 + int(t + 50) // 60}:{(t + 50) % 60:04.1f}" for t in LONG.time],
    ],
    ids=["milliseconds", "timestamps", "dates", "minutes"],
)
def test_time_in_any_form_gives_the_rate(time):
    assert_is_the_match(plays_of(LONG.drop(columns="frame").assign(time=time)))


@settings(max_examples=12)
@given(
    st.sampled_from(
        [("m", 1, 1), ("cm", 100, 100), ("ft", *[1 / 0.3048] * 2), ("fraction", 1 / 105, 1 / 68)]
    ),
    st.booleans(),
    st.booleans(),
    st.integers(0, 99),
)
def test_units_origin_and_the_order_of_rows_and_columns_make_no_difference(unit, centred, stated, seed):
    units, along, across = unit
    moved = LONG.assign(x=(LONG.x - 52.5 * centred) * along, y=(LONG.y - 34 * centred) * across)
    shuffled = moved.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    options = {"units": units, "origin": "centre" if centred else "corner"} if stated else {}
    assert_is_the_match(plays_of(shuffled, **options))


def test_options_describe_what_cannot_be_recognised():
    odd = LONG.assign(x=LONG.x * 120 / 105, y=80 - LONG.y * 80 / 68).drop(columns="time")
    odd = odd.rename(columns={"x": "along", "y": "across"})
    columns = {"x": "along", "y": "ACROSS"}
    assert_is_the_match(plays_of(odd, columns=columns, hz=10, units="yd", field=(120, 80), flip_y=True))


def test_a_game_clock_alone_orders_the_frames():
    plays = plays_of(WIDE.assign(time=600 - WIDE.time), columns={"clock": "time"})
    assert_is_the_match(plays)
    assert plays[1].clock[0] == 590


def test_the_ball_may_have_columns_of_its_own_in_a_long_table():
    players = LONG[LONG.team != "ball"]
    assert_is_the_match(plays_of(players.merge(WIDE[["time", "ball_x", "ball_y"]])))


def test_shirt_numbers_that_both_teams_use_are_kept_apart():
    plays = plays_of(LONG.assign(player=[name.rpartition("_")[2] for name in LONG.player]))
    assert_is_the_match(plays)
    assert len(set(plays[0].player_ids)) == 23


def test_each_game_of_a_table_is_cut_alone():
    plays = plays_of(pd.concat([LONG.assign(game_id=7), LONG.assign(game_id=8)]))
    assert [p.game_id for p in plays] == ["7", "7", "8", "8"]


def test_basketball_is_known_by_its_five_a_side():
    table = long_table(play(), 25, SQUADS[:5] + SQUADS[11:16])
    (found,) = plays_of(table.assign(x=table.x * 0.3048, y=table.y * 0.3048))
    np.testing.assert_allclose(found.positions, play(), atol=1e-3)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (
            LONG.rename(columns={"x": "along"}),
            {},
            "--column x=NAME; its columns are frame, time, team, player, along",
        ),
        (LONG.drop(columns="time"), {}, "give the rate with --hz"),
        (WIDE.assign(time=600 - WIDE.time), {}, "runs backwards; if it is a game clock"),
        (LONG, {"hz": 25}, "step at 10 Hz, not at the 25"),
        (LONG.drop(columns="time"), {"hz": 50}, "rate .--hz. is probably wrong"),
        (LONG.drop(columns="time"), {"hz": 2}, "rate .--hz. is probably wrong"),
        (LONG, {"units": "cm"}, "does not fit a soccer field with --units cm; try --units m --origin corner"),
        (LONG, {"origin": "centre"}, "try --units m --origin corner"),
        (LONG.assign(x=LONG.y, y=LONG.x), {"units": "m", "long_axis": "x"}, "does not fit"),
        (LONG, {"sport": "basketball", "field": (105, 68)}, "11 players of one team"),
        (pd.concat([LONG, LONG.assign(x=LONG.x + 1)]), {}, "two places in one frame"),
        (LONG[LONG.team != "away"], {}, "needs two teams"),
        (LONG.assign(possession="red"), {}, "names neither away nor home"),
        (CSV.replace(",home_2,", ",home_2,left ", 1), {}, "column 'x' holds 'left"),
        (CSV[: CSV.rindex(",")], {}, "not a whole table"),
        (CSV[: CSV.index("\n")], {}, "no rows"),
        (CSV.encode("utf-16"), {}, "not UTF-8"),
        (parquet(LONG)[:-20], {}, "not a readable Parquet"),
        ("Dear reader, hello.", {}, "no known format"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) and len(value) < 99 else "",
)
def test_what_cannot_be_read_rightly_is_refused_with_its_cause(table, options, cause):
    with pytest.raises(SportsimError, match=cause):
        plays_of(table, **options)


def test_the_sportvu_csv_gives_the_plays_of_its_log():
    log = moments(play())
    log[5][3] = None
    del log[20][5][0]
    for moment in log[250:]:
        moment[2] = log[249][2]
    events = log[:150], log[100:], log[100:120]
    (expected,), (found,) = plays_of(sportvu(*events), "game.json"), plays_of(sportvu_csv(*events))
    for name in ("positions", "clock", "shot_clock", "ball_height"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-5)
    assert (len(found), found.player_ids, found.offense_team) == (250, expected.player_ids, 100)
