"""Soccer, on a pitch of 105 by 68 metres."""

import numpy as np

from sportsim.sports.markings import Marking, arc, both_ends, box
from sportsim.sports.sport import BallRules, Sport


def _pitch() -> list[Marking]:
    """The grass is pale, so that both teams stand out on it."""
    centre, spot, goal = (52.5, 34), (11, 34), box(-2, 30.34, 0, 37.66)
    beyond = np.degrees(np.arccos(5.5 / 9.15))  # where the arc leaves the penalty area
    lines = [box(0, 13.84, 16.5, 54.16), box(0, 24.84, 5.5, 43.16), arc(spot, 9.15, -beyond, beyond)]
    lines += [arc((0, 0), 1, 0, 90), arc((0, 68), 1, -90, 0), goal]
    end = [Marking(goal, (206, 227, 194), filled=True), Marking(arc(spot, 0.3), filled=True)]
    return [
        Marking(box(-4, -1.4, 109, 69.4), (160, 202, 139), filled=True),
        *(Marking(box(x, 0, x + 5, 68), (168, 208, 146), filled=True) for x in range(0, 105, 10)),
        *(Marking(line, width=0.2) for line in (arc(centre, 9.15), [(52.5, 0), (52.5, 68)])),
        Marking(arc(centre, 0.3), filled=True),
        *both_ends(end + [Marking(line, width=0.2) for line in lines], 105, 68),
        Marking(box(0, 0, 105, 68), width=0.2),
    ]


SOCCER = Sport(
    name="soccer",
    unit="m",
    length=105.0,
    width=68.0,
    target=(0.0, 34.0),
    team_size=11,
    hz=10.0,
    player_scale=15.0,  # a sprint is about 10 m/s
    ball_scale=60.0,  # a hard shot is about 35 m/s
    reach=1.0,
    has_keeper=True,
    # A dribbler pushes the ball well ahead of him, and a keeper stops a shot in front of his line.
    ball=BallRules(
        take=1.5,
        take_speed=8.0,
        keep=2.5,
        mouth=3.66,
        rim=2.5,
        settle=0.1,
        turnovers=True,
        pass_speed=15.0,
        pass_range=(5.0, 25.0),
    ),
    infer_stoppages=True,
    floor=None,
    markings=_pitch(),
)
