"""What a sport is, and the sports that are registered."""

from sportsim.sports.basketball import BASKETBALL
from sportsim.sports.registry import SPORTS, get_sport
from sportsim.sports.soccer import SOCCER
from sportsim.sports.sport import BALL, DEFENSE, GROUPS, OFFENSE, BallRules, Sport

__all__ = [
    "BALL",
    "BASKETBALL",
    "DEFENSE",
    "GROUPS",
    "OFFENSE",
    "SOCCER",
    "SPORTS",
    "BallRules",
    "Sport",
    "get_sport",
]
