from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sportsim.data.replays import Replays
from sportsim.data.scene import interpolate
from sportsim.errors import SportsimError
from sportsim.sports import SPORTS
from sportsim.viewer import jobs
from sportsim.viewer.keys import COMMANDS


def pause_at(session, at):
    session.playing = False
    session.seek(at)
    jobs.simulate_now(session)
    return session


def outcome(session, panel=0):
    """(T, K, 2) the play, run to its end."""
    return pause_at(session, session.real.last).playthroughs[panel].scene.positions


def play_for(session, seconds):
    for _ in range(round(60 * seconds)):
        jobs.simulate_now(session)
        session.tick(1 / 60)


def test_the_policy_takes_over_after_the_burn_in(watch, lanes):
    session = watch("velocity", "chaser")
    np.testing.assert_allclose(outcome(session), lanes())
    chased = outcome(session, 1)
    np.testing.assert_array_equal(chased[:10], lanes()[:10])
    np.testing.assert_allclose(chased[10, 10], (29, 45 - 4), atol=0.05)


def test_motion_is_even_at_display_rate_and_in_real_time(watch):
    session, places = watch("velocity"), []
    for _ in range(180):
        play_for(session, 1 / 60)
        places.append(
            interpolate(session.playthroughs[0].scene.positions, np.array([session.shown]))[0, 3, 0]
        )
    np.testing.assert_allclose(np.diff(places), 6.25 / 60, atol=1e-5)
    session.change_speed(9)
    play_for(session, 0.5)
    assert (session.at, session.playing) == (29, False)
    session.play_or_pause()
    assert (session.at, session.playing) == (0, True)


def test_the_playhead_waits_for_a_slow_policy(watch):
    session = watch("velocity")
    session.tick(60)
    assert (session.shown, session.playing) == (9, True)
    session.seek(25)
    assert session.shown == 9
    with closing(jobs.Workers()) as workers:
        while session.ready < 29:
            workers.serve(session)
    assert session.shown == 25


def test_work_begun_before_a_change_is_dropped(watch):
    session = watch("chaser")
    stale = jobs.step_job(session)
    session.pass_to(5)
    jobs.accept(session, stale())
    assert session.ready == 9 and 0 in session.playthroughs[0].edits[9].paths


def test_next_and_previous_skip_short_plays_and_wrap(watch):
    session, seen = watch("replay"), []
    for places in 1, 1, -1:
        session.skip(places)
        seen.append(session.play)
    assert seen == [2, 0, 2]


@pytest.mark.parametrize(
    ("options", "words"),
    [({"play": 3}, "no play 3"), ({"play": 1}, "longer than 10"), ({"burn_in": 30}, "no play is longer")],
)
def test_a_play_that_cannot_be_shown_is_refused(watch, options, words):
    with pytest.raises(SportsimError, match=words):
        watch("velocity", **options)


def test_a_seed_repeats_and_resampling_does_not(watch):
    session = watch("chaser", "chaser")
    first = outcome(session)
    np.testing.assert_array_equal(first, outcome(watch("chaser")))
    assert (first[10:] != outcome(session, 1)[10:]).all()
    session.resample()
    assert session.at == 9 and (first[10:] != outcome(session)[10:]).all()
    np.testing.assert_array_equal(outcome(session), outcome(watch("chaser", seed=1)))


def test_a_pass_keeps_the_past_reaches_the_receiver_and_moves_the_others(watch):
    session = watch("chaser")
    before = outcome(session)
    pause_at(session, 11.2).pass_to(5)
    after = outcome(session)
    np.testing.assert_array_equal(after[:13], before[:13])
    assert np.linalg.norm(after[13:18, 0] - after[13:18, 5], axis=-1).min() < 3
    assert after[-1, 10, 1] > before[-1, 10, 1] + 3
    session.resample()
    np.testing.assert_array_equal(outcome(session)[:16, 0], after[:16, 0])
    session.undo_all()
    np.testing.assert_allclose(outcome(session), before, atol=0.5)


def test_orders_add_up_and_going_back_drops_the_later_ones(watch):
    session = pause_at(watch("chaser"), 12)
    session.pass_to(5)
    flight = outcome(session)[13:15, 0]
    pause_at(session, 13).send(7, np.array([80, 10]))
    np.testing.assert_array_equal(outcome(session)[13:15, 0], flight)
    pause_at(session, 10).send(2, np.array([5, 5]))
    edits = session.playthroughs[0].edits[-1]
    assert (list(edits.goals), edits.paths) == ([2], {})


def test_a_goal_is_given_to_a_policy_that_takes_one_and_scripted_for_another(watch):
    session = watch("chaser", "velocity")
    session.send(5, np.array([45, 25]))
    told, scripted = outcome(session)[:, 5], outcome(session, 1)[:, 5]
    np.testing.assert_allclose(told[10:13, 0], [37, 41, 43], atol=0.05)
    assert told[13, 0] < 43  # within reach, so the goal has lapsed
    np.testing.assert_allclose(scripted[20], (45, 25), atol=1e-4)
    assert np.linalg.norm(np.diff(scripted, axis=0), axis=-1).max() * 6.25 < 20
    assert np.linalg.norm(scripted[21] - scripted[20]) < 0.5


def test_the_keyboard_steers_one_player_and_the_policy_gets_him_back(watch, lanes):
    session = pause_at(watch("velocity"), 9)
    session.selected, session.direction = 2, (0, -1)
    session.take_over()
    play_for(session, 2)
    assert session.ready - session.at < 1.5  # or the keys would lag
    session.release()
    positions = outcome(session)
    assert positions[session.changed_at, 2, 1] == 0  # stopped by the line
    assert positions[-1, 2, 0] < 32
    np.testing.assert_allclose(np.delete(positions, 2, 1), np.delete(lanes(), 2, 1))


def test_an_order_takes_a_replayed_agent_off_the_replay(watch, lanes):
    session = watch("chaser", drive=("defense",))
    session.send(2, np.array([60, 40]))
    moved = (outcome(session) != lanes()).any((0, 2))
    assert np.flatnonzero(moved).tolist() == [2, 6, 7, 8, 9, 10]


def test_the_real_play_is_never_changed(watch, lanes):
    session = watch("replay", "chaser")
    session.pass_to(5)
    np.testing.assert_array_equal(outcome(session), lanes())
    with pytest.raises(SportsimError, match="play is over"):
        session.pass_to(4)
    with pytest.raises(SportsimError, match="cannot be changed"):
        watch("replay").take_over()


def test_handing_over_later_follows_the_real_play_until_then(watch, lanes):
    session = pause_at(watch("chaser"), 20)
    session.hand_over_here()
    assert (outcome(session) == lanes()).all((1, 2)).tolist() == [True] * 21 + [False] * 9


def test_a_fan_spreads_from_the_playhead_under_the_orders_given(watch):
    session = pause_at(watch("chaser", "replay", futures=5), 12)
    session.toggle("futures")
    session.send(5, np.array([90, 25]))
    jobs.simulate_now(session)
    futures, none = jobs.current_futures(session).positions
    assert futures.shape == (5, 17, 11, 2) and none is None
    assert (futures[:, 0] == session.playthroughs[0].scene.positions[12]).all()
    assert len(np.unique(futures[:, -1, 3, 0])) == 5 and (futures[:, 3, 5, 0] > 80).all()
    assert jobs.current_futures(pause_at(session, 14)).frame == 14
    session.pass_to(2)
    assert jobs.current_futures(session) is None


@pytest.mark.parametrize("sport", SPORTS.values(), ids=SPORTS)
def test_absent_agents_stay_absent_and_take_no_orders(watch, lanes, sport):
    positions = lanes(sport)
    positions[:, [0, 2]] = np.nan
    session = watch(
        "velocity",
        replays=Replays.from_arrays([positions], sport, sport.hz, present=[np.isfinite(positions[..., 0])]),
    )
    for order in lambda: session.pass_to(3), lambda: session.send(2, np.zeros(2)):
        with pytest.raises(SportsimError, match="not in play"):
            order()
    session.selected = 1
    session.select_next()
    assert session.selected == 3
    np.testing.assert_allclose(outcome(session), positions)


ACTIONS = st.one_of(
    st.sampled_from(sorted(COMMANDS)).map(COMMANDS.get),
    st.floats(-5, 35).map(lambda at: lambda session: session.seek(at)),
    st.integers(1, 5).map(lambda player: lambda session: session.pass_to(player)),
    st.integers(1, 10).map(lambda player: lambda session: session.send(player, np.array([-9, 30]))),
    st.just(lambda session: play_for(session, 0.4)),
)


@given(st.lists(st.tuples(ACTIONS, st.booleans()), min_size=4, max_size=14))
def test_any_run_of_actions_leaves_a_whole_play_that_begins_as_the_real_one(watch, actions):
    session = watch("chaser", "velocity", futures=2)
    for action, wait in actions:
        with suppress(SportsimError):
            action(session)
        if wait:
            jobs.simulate_now(session)
        assert 0 <= session.shown <= session.frame <= session.ready
    for panel in 0, 1:
        positions = outcome(session, panel)
        assert positions.shape == session.real.positions.shape and np.isfinite(positions).all()
        np.testing.assert_array_equal(positions[:10], session.real.positions[:10])
