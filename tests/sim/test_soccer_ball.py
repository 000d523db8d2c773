import numpy as np
import pytest

from sportsim.sim.ball import ball_events
from sportsim.sports import SOCCER

# The striker, a winger, a defender between them and the goal, and the keeper. Nobody else is present.
PLAYERS = {2: (18, 30), 3: (20, 54), 13: (10, 20), 12: (1.5, 34)}


def events(*legs, lost=slice(0)):
    """The ball goes from each point to the next in the given number of frames, past players who stand still."""
    ball = np.concatenate([np.linspace(start, end, frames) for start, end, frames in legs])
    positions = np.full((len(ball), 23, 2), np.nan, np.float32)
    positions[:, 0], positions[:, list(PLAYERS)] = ball, list(PLAYERS.values())
    positions[lost, 0] = np.nan
    return ball_events(positions, SOCCER, 10)


def held(agent, frames=5):
    return PLAYERS[agent], PLAYERS[agent], frames


def kicked(agent, to, frames=12):
    return PLAYERS[agent], PLAYERS.get(to, to), frames


@pytest.mark.parametrize("lost", [slice(0), slice(8, 13)], ids=["tracked", "lost in flight"])
def test_a_cross_and_a_shot_inside_the_post(lost):
    found = events(held(3), kicked(3, 2), held(2), kicked(2, (0, 37.3)), lost=lost)
    assert found.holder[[0, 10, 20, 27]].tolist() == [3, -1, 2, -1]
    assert (found.passer[found.passer >= 0].tolist(), found.receiver.max()) == ([3], 2)
    assert found.shot_place[found.shooter == 2].tolist() == [[18, 30]]


def test_a_saved_shot_counts_and_the_keeper_has_the_ball():
    found = events(held(2), kicked(2, 12), held(12))
    assert (found.shooter == 2).sum() == 1 and found.holder[-1] == 12


def test_a_ball_well_wide_is_no_shot():
    assert (events(held(2), kicked(2, (0, 42))).shooter < 0).all()


@pytest.mark.parametrize("to", [12, 3], ids=["a back pass", "given away"])
def test_what_follows_a_defenders_touch_is_not_the_attackers(to):
    found = events(held(2), kicked(2, 13), held(13), kicked(13, to), held(to))
    assert found.holder[-1] == to and (found.shooter < 0).all() and (found.passer < 0).all()
