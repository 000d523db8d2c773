import numpy as np

import sportsim
from sportsim.games.synthetic import synthetic_plays
from sportsim.sim.ball import ball_events


def test_plays_are_labelled_synthetic_and_end_at_their_first_shot():
    plays = synthetic_plays(sportsim.load_policy("playmaker"), 4, seed=1)
    assert (len(plays), plays.sources, sportsim.load_replays("demo-basketball").sources) == (
        4,
        ["synthetic"],
        ["synthetic"],
    )
    for play in plays:
        shots = np.flatnonzero(ball_events(play.positions, play.sport, play.hz).shooter >= 0).tolist()
        assert len(play) > 60 and (shots == [len(play) - 1] or (not shots and len(play) == 103))
