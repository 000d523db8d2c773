from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_game import Chain, Drill, Hoarder, standing

import sportsim
from sportsim.cli.view import load_panels
from sportsim.errors import SportsimError
from sportsim.viewer import jobs, saving
from sportsim.viewer.keys import COMMANDS
from sportsim.viewer.panel import Panel
from sportsim.viewer.screen import Screen
from sportsim.viewer.session import Session

PLAYS = standing()


def watch(*matchups):
    return Session(
        PLAYS, [Panel.of("drill", drivers, PLAYS.sport, Drill()) for drivers in matchups], futures=2
    )


def pause_at(session, at):
    session.playing = False
    session.seek(at)
    jobs.simulate_now(session)
    session.tick(0)
    return session.playthroughs[0].scene


def test_the_viewer_plays_the_possession_that_a_rollout_does():
    seen = pause_at(watch({"all": Chain(4)}), 99)
    rolled = sportsim.rollout(PLAYS, Chain(4), rules=Drill(), steps=None).scene()
    assert seen.last > 13  # the real play's last frame
    np.testing.assert_array_equal(seen.positions, rolled.positions)
    np.testing.assert_allclose(seen.game.clock, rolled.game.clock)
    assert (seen.game.passes, seen.game.outcome) == (rolled.game.passes, rolled.game.outcome)


def test_a_replayed_player_ends_the_play_with_the_real_one():
    scene = pause_at(watch({"offense": Hoarder(0)}), 99)
    assert scene.last == 13 and scene.game.outcome is None


def test_a_clicked_pass_is_the_holders_choice_and_the_clock_runs_on():
    session = watch({"all": Hoarder(0)})
    pause_at(session, 20)
    session.pass_to(5)
    pause_at(session, 22)
    session.pass_to(4)  # the ball is in the air, so this one follows the catch
    scene = pause_at(session, 99)
    (thrown, caught), (thrown_on, caught_last) = scene.game.passes
    assert (thrown, caught, thrown_on) == (20, 28, 28)  # nearly 40 ft, at 5 ft a frame
    assert scene.game.holder[[thrown, caught, caught_last, -1]].tolist() == [1, 5, 4, 4]
    assert scene.last == 50 and scene.game.outcome.kind == "shot_clock"


def test_branching_in_the_middle_of_a_pass_changes_nothing_of_the_game():
    session = watch({"all": Chain(4)})
    before = pause_at(session, 99)
    pause_at(session, before.game.passes[1][0] + 1)
    session.send(8, np.array([60, 20]))
    after = pause_at(session, 99)
    np.testing.assert_array_equal(after.game.holder, before.game.holder)
    np.testing.assert_allclose(after.game.clock, before.game.clock)
    assert after.positions[-1, 8, 0] > 50 and after.game.outcome == before.game.outcome


def test_a_pair_plays_until_the_later_outcome_has_been_shown():
    session = watch({"all": Chain(1)}, {"all": Chain(3)})
    pause_at(session, 11)
    session.pass_to(3)  # the first has already shot
    pause_at(session, 99)
    first, second = (playthrough.scene for playthrough in session.playthroughs)
    assert first.last == 10 and not first.game.passes and session.at == second.last + 15
    with pytest.raises(SportsimError, match="the play is over"):
        session.pass_to(2)
    session.speed = 4
    frames = sum(1 for _ in saving.clip_frames(session, Screen(session.sport, 2, 640)))
    assert frames == np.ceil(session.at / 6.25 / 4 * 30) + 1


@settings(max_examples=10)
@given(st.lists(st.sampled_from([*"rfgtbx \t", 2, 4, 10.5, 12.0, 19.0, 70.0]), max_size=10))
def test_no_order_of_actions_upsets_the_clock(actions):
    session, screen = watch({"all": Chain(3)}, {}), Screen(PLAYS.sport, 2, 640)
    for action in actions:
        with suppress(SportsimError):
            if isinstance(action, str):
                COMMANDS[action](session)
            else:
                (session.pass_to if isinstance(action, int) else session.seek)(action)
        jobs.simulate_now(session)
        session.tick(0.2)
        screen.draw(session)
        scene = session.playthroughs[0].scene
        np.testing.assert_allclose(scene.game.clock, 8 - np.arange(scene.last + 1) / 6.25, atol=1e-4)


def test_each_team_keeps_its_own_policy_and_the_ball_is_not_replayed():
    _, (matchup, both) = load_panels(
        ["offense=still,defense=velocity", "velocity"], None, ("offense", "defense"), "cpu"
    )
    assert matchup.title == "still vs velocity"
    assert [matchup.policy_for(agent).name for agent in (0, 1, 6)] == ["still", "still", "velocity"]
    assert sorted(both.movers) == list(range(11))


def test_a_folder_that_cannot_be_saved_in_is_refused_and_a_new_one_is_not_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SportsimError, match="cannot write in"):
        saving.check_folder(tmp_path / "file" / "clips")
    saving.check_folder(tmp_path / "new" / "clips")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
