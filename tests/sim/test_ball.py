import numpy as np

from sportsim.sim.ball import ball_events
from sportsim.sports import BASKETBALL

PLAYERS = np.array(
    [(30, 25), (20, 5), (20, 45), (5, 3), (5, 47), (27, 25), (25, 15), (18, 40), (6, 8), (6, 42)]
)


def events(*legs):
    """The ball goes from each point to the next in the given number of frames, past players who stand still."""
    ball = np.concatenate([np.linspace(start, end, frames) for start, end, frames in legs])
    positions = np.concatenate([ball[:, None], np.tile(PLAYERS, (len(ball), 1, 1))], 1)
    return ball_events(positions.astype(np.float32), BASKETBALL, 6.25)


def test_a_pass_over_a_defender_and_then_a_shot():
    top, wing, hoop = (29, 25), (20, 6), (5.25, 25)
    found = events((top, top, 8), (top, wing, 6), (wing, wing, 8), (wing, hoop, 7))
    assert found.holder[[0, 7, 10, 11, 15, 21, 25]].tolist() == [1, 1, -1, -1, 2, 2, -1]
    (catch,) = np.flatnonzero(found.passer >= 0)
    assert (catch, found.passer[catch], found.receiver[catch]) == (14, 1, 2)
    (shot,) = np.flatnonzero(found.shooter >= 0)
    assert (shot, found.shooter[shot], found.shot_place[shot].tolist()) == (28, 2, [20, 5])


def test_a_close_marker_does_not_take_the_ball():
    found = events(((28.3, 25), (28.3, 25), 6))
    assert (found.holder == 1).all()


def test_a_steal_is_no_pass():
    top, thief = (29, 25), (25, 15)
    found = events((top, top, 5), (top, thief, 4), (thief, thief, 5))
    assert found.holder[-1] == 7 and (found.passer < 0).all()
