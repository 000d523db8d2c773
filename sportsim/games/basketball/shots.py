"""What a shot is worth, from its place, the nearest defender, and how long the shooter has had the ball."""

import torch
from torch import Tensor

from sportsim.games.basketball.fitted import SHIPPED, FittedRules, logistic
from sportsim.sports import BASKETBALL

_ARC, _CORNER, _CORNER_DEPTH = 23.75, 22.0, 14.0
_WIDE_OPEN, _LANE = 8.0, 8.0
_TOUCH = (0.8, 6.0)  # seconds. Anything quicker is a tip, which the game does not have.
TYPICAL_TOUCH = 2.0


def shot_features(distance: Tensor, defender: Tensor, touch: Tensor) -> dict[str, Tensor]:
    """What the log-odds of scoring are linear in. Room matters most near the rim, and so does a quick shot."""
    room, near = defender.clamp(max=_WIDE_OPEN), torch.exp(distance.square() / -36)
    held, in_the_lane = torch.log1p(touch.clamp(*_TOUCH)), distance.clamp(max=_LANE)
    return {
        "distance": distance,
        "distance_in_the_lane": in_the_lane,
        "distance_past_the_arc": (distance - 25).relu(),
        "room": room,
        "room_near_the_rim": room * near,
        "open_at_the_rim": (room - 3).relu() * (_LANE - in_the_lane),
        "smothered_outside": (4 - room).relu() * distance.clamp(max=24),
        "touch": held,
        "touch_near_the_rim": held * near,
    }


def and_one_features(distance: Tensor) -> dict[str, Tensor]:
    return {"distance": distance, "distance_in_the_lane": distance.clamp(max=_LANE)}


def hoop_distance(place: Tensor) -> Tensor:
    return torch.hypot(place[..., 0] - BASKETBALL.target[0], place[..., 1] - BASKETBALL.target[1])


def is_three(place: Tensor, distance: Tensor) -> Tensor:
    across = (place[..., 1] - BASKETBALL.target[1]).abs()
    return torch.where(place[..., 0] < _CORNER_DEPTH, across > _CORNER, distance > _ARC)


def chance_of_scoring(
    distance: Tensor, defender: Tensor, touch: Tensor | None = None, fitted: FittedRules = SHIPPED
) -> Tensor:
    touch = torch.full_like(distance, TYPICAL_TOUCH) if touch is None else touch
    return logistic(fitted.made, shot_features(distance, defender, touch))


def expected_points(
    place: Tensor, defender: Tensor, touch: Tensor | None = None, fitted: FittedRules = SHIPPED
) -> Tensor:
    """(...) for shots from (..., 2) places, free throws included."""
    distance = hoop_distance(place)
    three = is_three(place, distance)
    made, worth = chance_of_scoring(distance, defender, touch, fitted), 2.0 + three
    and_ones = made * logistic(fitted.and_one, and_one_features(distance))
    # Logs leave out a miss that was fouled, so these come on top of each logged shot.
    fouled = and_ones * torch.where(three, fitted.fouled_misses[1], fitted.fouled_misses[0])
    shot = (made * worth + (and_ones + fouled * worth) * fitted.free_throw) / (1 + fouled)
    # The game has no other fouls, so their free throws are shared among the possessions that reach a shot.
    return shot * (1 - fitted.bonus) + fitted.bonus * 2 * fitted.free_throw
