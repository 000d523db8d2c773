import numpy as np
import pytest

import sportsim
from sportsim.games.basketball.scripts import SCRIPTS


def played(name):
    script = SCRIPTS[name]()
    matchup = {"all": "playmaker", script.drives[0]: script}
    return sportsim.rollout("demo-basketball", matchup, rules="possession", steps=None, windows=range(6))


def shots(result, column):
    return result.events[column].drop_null().to_numpy()


@pytest.mark.parametrize(
    "name", ["Drive to the rim", "Run to the rim for a pass", "Camp at the rim while four retreat"]
)
def test_the_rim_scripts_shoot_at_the_rim(name):
    assert np.median(shots(played(name), "distance")) < 4


def test_the_other_attacks_do_what_they_say():
    assert np.median(played("Shoot at once").lengths) == 11
    assert np.median(shots(played("Hold fixed spots, and pass to the open man"), "distance")) > 20
    assert played("Pass back and forth").events["event"].to_pylist().count("pass") > 6


def test_the_defenses_go_where_they_say():
    for name, agent in [("Swarm the ball", 0), ("Wall off the rim", None)]:
        result = played(name)
        last = result.positions[np.arange(6), 0, result.lengths[:, 0] - 1]
        centre = (5.25, 25) if agent is None else last[:, :1]
        assert np.median(np.linalg.norm(last[:, 6:] - centre, axis=-1)) < 7
