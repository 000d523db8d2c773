import numpy as np
import pytest
from numpy.linalg import norm

from sportsim.tracking.synthetic import basketball_plays

HOOP = np.array([5.25, 25])


@pytest.fixture(scope="module")
def plays():
    return basketball_plays(6, seed=0)


def test_plays_are_half_court_possessions_that_end_at_the_rim(plays):
    assert len(plays) == 6
    for play in plays:
        assert play.dtype == np.float32 and play.shape[1:] == (11, 2)
        assert 12 * 25 <= len(play) <= 16 * 25
        assert (play >= 0).all() and (play <= (47, 50)).all()
        np.testing.assert_allclose(play[-1, 0], HOOP)


def test_players_move_like_people(plays):
    speed = np.concatenate([norm(np.diff(play[:, 1:], axis=0), axis=-1) * 25 for play in plays])
    acceleration = np.concatenate([norm(np.diff(play[:, 1:], 2, axis=0), axis=-1) * 625 for play in plays])
    assert 4 < speed.mean() < 6 and speed.max() < 20
    assert 5 < acceleration.mean() < 9


def test_defenders_mark_goal_side(plays):
    frames = np.concatenate(plays)
    offense, defense = frames[:, 1:6], frames[:, 6:]
    assert norm(offense - defense, axis=-1).mean() < 7
    assert (norm(defense - HOOP, axis=-1) < norm(offense - HOOP, axis=-1)).mean() > 0.85


def test_the_ball_is_carried_and_passed(plays):
    for play in plays:
        gaps = norm(play[:, 1:6] - play[:, :1], axis=-1)
        held = gaps.min(axis=1) < 1.1
        assert held.mean() > 0.5
        assert len(set(gaps.argmin(axis=1)[held])) > 1
        assert 27 < norm(np.diff(play[:, 0], axis=0), axis=-1).max() * 25 < 35


def test_a_seed_repeats_whatever_the_count(plays):
    np.testing.assert_array_equal(basketball_plays(1, seed=0)[0], plays[0])
    assert not np.array_equal(basketball_plays(1, seed=1)[0], plays[0])
