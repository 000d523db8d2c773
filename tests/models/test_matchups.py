import numpy as np
import pytest

from sportsim.models.baselines import Velocity
from sportsim.models.matchups import matchup_name
from sportsim.sim.drivers.assignment import Handover


@pytest.mark.parametrize(
    ("drivers", "name"),
    [
        ({}, "replay"),
        ({"all": "playmaker"}, "playmaker"),
        ({"defense": "still", "offense": "playmaker"}, "playmaker vs still"),
        ({"defense": Velocity()}, f"defense={Velocity().name}"),
        ({"offense_1": np.zeros((4, 2)), "all": "still"}, "still, offense_1=path"),
        ({"ball": Handover(np.zeros((4, 2)), "still")}, "ball=path then still"),
    ],
)
def test_a_matchup_has_a_short_name(drivers, name):
    assert matchup_name(drivers) == name
