"""Basketball, on an NBA court."""

import numpy as np

from sportsim.sports.markings import Marking, arc, both_ends, box
from sportsim.sports.sport import Hoop, Sport


def _court() -> list[Marking]:
    boards = [(243, 226, 196), (242, 224, 194), (244, 227, 198), (242, 225, 194)]
    paint, ink, iron, stroke = (233, 208, 169), (182, 151, 112), (206, 84, 26), 2 / 12
    hoop, lane = (5.25, 25), box(0, 17, 19, 33)
    corner = np.degrees(np.arcsin(22 / 23.75))  # where the arc meets the straight lines, 22 ft from the hoop
    lines: list = [
        lane,
        np.vstack([(0, 3), arc(hoop, 23.75, -corner, corner), (0, 47)]),
        arc((19, 25), 6, -90, 90),
        *(arc((19, 25), 6, 90 + i * 180 / 13, 90 + (i + 1) * 180 / 13) for i in range(1, 13, 2)),
        np.vstack([(4, 21), arc(hoop, 4, -90, 90), (4, 29)]),  # the restricted area
        *([(x, y), (x, y + 0.5)] for x in (7, 8, 11, 14) for y in (16.5, 33)),
        *([(28, y), (28, y + 3)] for y in (0, 47)),
    ]
    end = [
        Marking(lane, paint, filled=True),
        *(Marking(line, ink, stroke) for line in lines),
        Marking([(4, 25), (4.4, 25)], iron, 0.25),
        Marking(arc(hoop, 0.75), iron, stroke),
        Marking([(4, 22), (4, 28)], (84, 70, 56), 0.25),  # the backboard
    ]
    return [
        *(Marking(box(0, y, 94, y + 1), boards[y % len(boards)], filled=True) for y in range(50)),
        Marking(arc((47, 25), 6), paint, filled=True),
        *(Marking(line, ink, stroke) for line in (arc((47, 25), 6), arc((47, 25), 2), [(47, 0), (47, 50)])),
        *both_ends(end, 94, 50),
        Marking(box(0, 0, 94, 50), ink, stroke),
    ]


BASKETBALL = Sport(
    name="basketball",
    unit="ft",
    length=94.0,
    width=50.0,
    target=(5.25, 25.0),
    team_size=5,
    hz=6.25,
    player_scale=40.0,
    ball_scale=100.0,
    reach=3.0,
    hoop=Hoop(radius=2.5, heights=(8.5, 12.0)),
    floor=None,
    markings=_court(),
)
