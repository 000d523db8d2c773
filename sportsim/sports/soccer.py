"""Soccer, on a pitch of 105 by 68 metres."""

from sportsim.sports.sport import BallRules, Sport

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
)
