"""Basketball, on an NBA court."""

from sportsim.sports.sport import Sport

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
)
