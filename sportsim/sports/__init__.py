"""What a sport is, and the sports that are registered."""

from sportsim.sports.basketball import BASKETBALL
from sportsim.sports.registry import SPORTS, check_definition, get_sport, register_sport
from sportsim.sports.soccer import SOCCER
from sportsim.sports.sport import BALL, DEFENSE, GROUPS, OFFENSE, BallRules, Hoop, Sport
